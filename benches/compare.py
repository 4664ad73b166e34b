"""Run wadai beside its peers, and print the tables of docs/performance.md.

Needs `pip install torch numpy scipy gensim safetensors`, and a C++ compiler for torch.compile. The parts `quality` and
`trained` need a --corpus: a path, with any options for `wadai train` after it in the same quotes.

usage: python benches/compare.py [PART ...] [--corpus 'DATA --max-steps 1000'] [--rounds N]
"""

import argparse
import shlex
import subprocess
import tempfile
from pathlib import Path

import lexical
import metrics
import networks
import quality
import startup
from timing import HERE


def trained(args: argparse.Namespace) -> None:
    """With the runs of the last corpus."""
    for model in quality.MODELS:
        quality.train(args, args.corpus[-1], model, "default")
    networks.trained(args, {model: quality.run_folder(args, args.corpus[-1], model, "default") for model in quality.MODELS})


PARTS = {"networks": networks.paper_size, "sizes": networks.other_sizes, "startup": startup.compare, "lexical": lexical.compare}
PARTS |= {"baselines": networks.baselines, "metrics": metrics.compare}
CORPUS_PARTS = {"quality": quality.quality, "trained": trained}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"{', '.join(PARTS | CORPUS_PARTS)}; by default, all")
    parser.add_argument("--corpus", type=shlex.split, action="append", default=[])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0, help="of the generated inputs")
    parser.add_argument("--jobs", nargs="+", choices=networks.JOBS, default=networks.JOBS)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--workload", help="the `workload` benchmark, already built; needed for a GPU")
    parser.add_argument("--folder", type=Path, help="where to keep the inputs and the runs; by default, nowhere")
    args = parser.parse_args()

    parts = PARTS | (CORPUS_PARTS if args.corpus else {})
    if unknown := set(args.parts) - set(parts):
        parser.error(f"{unknown.pop()} is no part, or needs a --corpus")
    if not args.workload:
        subprocess.run(["cargo", "build", "--quiet", "--release", "--bins"], cwd=HERE.parent, check=True)
    for corpus in args.corpus:
        corpus[0] = Path(corpus[0]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        args.folder = Path(args.folder or scratch).resolve()
        args.folder.mkdir(parents=True, exist_ok=True)
        for part in args.parts or parts:
            parts[part](args)


if __name__ == "__main__":
    main()
