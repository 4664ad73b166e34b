"""Generation by pretrained models, beside transformers and CTranslate2. Prints the tables of docs/pretrained.md.

    python benches/pretrained.py parity [--keep FOLDER]
    python benches/pretrained.py speed [--keep FOLDER] [--rounds N]

It needs transformers and torch, and for `speed` ctranslate2. The models are downloaded. --keep stores
transformers' tokens and CTranslate2's converted model for the next run.
"""

import argparse
import hashlib
import json
import random
import tempfile
from pathlib import Path

from huggingface_hub import snapshot_download

from timing import HERE, output, print_header, print_row, ratio, spread

GPT2, LLAMA = "distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
NEW_TOKENS = 32

# Model-written, to reach what dialogues do not.
ODD_PROMPTS = [
    "def fibonacci(n):\n    if n < 2:", "SELECT name, COUNT(*) FROM", "#include <stdio.h>\n\nint main(",
    '{"name": "Ada", "born":', "<html><head><title>", "1, 1, 2, 3, 5, 8, 13,", "The year was 1969, and",
    "Q: What is 12 times 12?\nA:", "Dear Sir or Madam,\n\nI am writing to", "BREAKING NEWS:", "the the the the",
    "Il était une fois un roi qui", "Die Würde des Menschen ist", "¿Dónde está la biblioteca?", "今日は天気が",
    "Привет, как дела?", "I love it 😍😍", "A", " ", "\n\n", "Ends with a space ", "https://www.", "Chapter 1\n\n",
    "The end.<|endoftext|>", "Preheat the oven to 180°C, then", "Roses are red,\nviolets are blue,",
    "In mathematics, a group is", "The court held that the defendant", "Shares fell 3.2% on Tuesday after",
    '"Where were you?" she asked.', "Terms and conditions:\n1.", "lol idk tbh", "Thanks for reading!",
    "Mitochondria are", "He shoots, he scores! The", "WARNING: do not", "To be, or not to be,",
    "Monday\tTuesday\t", "Once upon a time", "Copyright (c) 2019",
]

# Each search as transformers' generate takes it.
SEARCHES = {
    "greedy": {},
    "greedy, no bigram twice, repetition penalty 1.3": {"no_repeat_ngram_size": 2, "repetition_penalty": 1.3},
    "beam 4, no bigram twice": {"num_beams": 4, "no_repeat_ngram_size": 2},
    "beam 3, no trigram twice, repetition penalty 1.2, length penalty 2, at least 5 tokens": {
        "num_beams": 3, "no_repeat_ngram_size": 3, "repetition_penalty": 1.2, "length_penalty": 2.0, "min_new_tokens": 5,
    },
}


def folder_of(model: str) -> str:
    return snapshot_download(model, allow_patterns=["*.json", "*.txt", "model.safetensors"], ignore_patterns=["*/*"])


def dialogues() -> list[list[str]]:
    lines = (HERE.parent / "fixtures/dialogues.jsonl").read_text().splitlines()
    turns = [[turn["text"] if isinstance(turn, dict) else turn for turn in json.loads(line)["turns"]] for line in lines]
    return random.Random(0).sample(turns, len(turns))


def varied_prompts() -> list[str]:
    """Whole turns, turns cut short and several turns, after the odd prompts."""
    rng, prompts = random.Random(0), dict.fromkeys(ODD_PROMPTS)
    for turns in dialogues() * 9:
        words = rng.choice(turns).split()
        prompts[rng.choice([" ".join(words), " ".join(words[: len(words) // 2 + 1]), "\n".join(turns[:3])])] = None
    return list(prompts)[:200]


def conversations() -> list[list[dict]]:
    roles = ["user", "assistant", "user"]
    chats = [[{"role": role, "content": turn} for role, turn in zip(roles, turns)] for turns in dialogues()[:8]]
    return chats[:4] + [[{"role": "system", "content": "Answer briefly."}, chat[0]] for chat in chats[4:]]


def in_wadai(folder: str, jobs: list[tuple[list, dict]], rounds: int = 1) -> list[dict]:
    """For each job of prompts and transformers' options, the tokens and each round's seconds."""

    def settings(options: dict) -> dict:
        beam = {"width": options.get("num_beams", 1), "length_penalty": options.get("length_penalty", 1)}
        return {
            "method": {"beam": beam} if beam["width"] > 1 else "greedy",
            "min_length": options.get("min_new_tokens", 0),
            "max_length": options["max_new_tokens"],
            "no_repeat_ngram": options.get("no_repeat_ngram_size"),
            "repetition_penalty": options.get("repetition_penalty", 1),
        }

    with tempfile.NamedTemporaryFile("w") as file:
        json.dump([{"prompts": prompts, "settings": settings(options)} for prompts, options in jobs], file)
        file.flush()
        bench = ["cargo", "bench", "-q", "-p", "wadai-benches", "--bench", "generate", "--"]
        return json.loads(output([*bench, folder, file.name, "--rounds", str(rounds)]))


def parity(keep: Path) -> None:
    from reference.generation import Transformers

    print_header("Model", "Search", "Prompts", "Same tokens")
    for model, prompts in [(GPT2, varied_prompts()), (LLAMA, conversations() + ODD_PROMPTS[:8])]:
        folder, jobs = folder_of(model), [(prompts, {"max_new_tokens": 20} | search) for search in SEARCHES.values()]
        kept = keep / (hashlib.sha256(json.dumps([model, jobs]).encode()).hexdigest()[:16] + ".json")
        if not kept.exists():
            peer = Transformers(folder)
            kept.write_text(json.dumps([peer.generate(*job) for job in jobs]))
        for name, expected, found in zip(SEARCHES, json.loads(kept.read_text()), in_wadai(folder, jobs)):
            same = sum(theirs == ours for theirs, ours in zip(expected, found["tokens"], strict=True))
            print_row(model, name, str(len(prompts)), str(same))


def speed(keep: Path, rounds: int) -> None:
    from reference.generation import CTranslate2, Transformers, seconds

    folder = folder_of(GPT2)
    peers = [Transformers(folder), CTranslate2(folder, keep / "ctranslate2")]
    text = peers[0].encode(" ".join(turn for turns in dialogues()[:99] for turn in turns))
    cases = [(beams, batch, length) for beams in [1, 4] for batch in [1, 8] for length in [16, 256]]
    print_header("Beams", "Prompts", "Prompt tokens", "wadai, ms", "transformers, ms", "CTranslate2, ms",
                 "Against transformers", "Against CTranslate2")
    for peer in peers:
        peer.generate([text[:16]], {"num_beams": 2, "min_new_tokens": 4, "max_new_tokens": 4})
    for beams, batch, length in cases:
        prompts = [text[start * length :][:length] for start in range(batch)]
        job = prompts, {"num_beams": beams, "min_new_tokens": NEW_TOKENS, "max_new_tokens": NEW_TOKENS}
        # The peers have warmed up, and wadai starts afresh.
        times = [in_wadai(folder, [job], rounds + 1)[0]["seconds"][1:]]
        times += [[seconds(peer.generate, *job) for _ in range(rounds)] for peer in peers]
        ours, *theirs = [[1000 * time for time in times] for times in times]
        print_row(*map(str, [beams, batch, length]), *map(spread, [ours, *theirs]), *(ratio(t, ours) for t in theirs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["parity", "speed"])
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        keep = arguments.keep or Path(scratch)
        keep.mkdir(parents=True, exist_ok=True)
        parity(keep) if arguments.part == "parity" else speed(keep, arguments.rounds)
