"""A wadai run's weights, in the networks of model.py."""

import torch
from safetensors import safe_open
from safetensors.torch import load_file

from model import Seq2Seq, TopicDrifter

GRU_DIRECTIONS = {"encoder": ["", "_reverse"], "decoder": [""]}


def load_wadai_weights(model: Seq2Seq, path: str) -> Seq2Seq:
    """Gives `model` the weights in `path`, a run's weights.safetensors, on the CPU. The sizes must match.

    The file's tensors replace the model's, so that it may be built on the meta device, with none of its own.
    """
    weights = load_file(path)
    for gru, directions in GRU_DIRECTIONS.items():
        # wadai joins a GRU's directions, and holds each recurrent matrix transposed, with its bias as a last row.
        parts = [weights.pop(f"{gru}.input.{part}").chunk(len(directions)) for part in ["weight", "bias"]]
        for direction, weight, bias, recurrent in zip(directions, *parts, weights.pop(f"{gru}.recurrent")):
            named = {"weight_ih": weight, "bias_ih": bias, "weight_hh": recurrent[:-1].T, "bias_hh": recurrent[-1]}
            weights |= {f"{gru}.{name}_l0{direction}": tensor.contiguous() for name, tensor in named.items()}
    for name in [name for name in weights if name.endswith(".score")]:
        weights[f"{name}.weight"] = weights.pop(name).unsqueeze(0)
    model.load_state_dict(weights, assign=True)
    return model


def open_wadai_model(path: str) -> Seq2Seq:
    """The network whose weights are in `path`. No time is spent on drawing weights that would be replaced."""
    with safe_open(path, "pt") as file:
        network = TopicDrifter if "mixture.weight" in file.keys() else Seq2Seq
        vocab, embed = file.get_slice("embedding.weight").get_shape()
        hidden = file.get_slice("encoder.recurrent").get_shape()[1] - 1
    with torch.device("meta"):
        model = network(vocab, embed, hidden)
    return load_wadai_weights(model, path)
