"""Seeded dialogues that give the real command the sizes of the Topic Drifter's paper: 30,000 words and all.

They are the rows of reference/workload.py, spelt as words.

usage: python benches/dialogues.py > dialogues.jsonl
"""

import itertools
import json

from reference.workload import examples

SEPARATOR = 4
COUNT = 5000


def spell(ids: list[int]) -> str:
    return " ".join("w" + "".join("bcdfghjklm"[int(digit)] for digit in str(number)) for number in ids)


def context(row: dict) -> list[str]:
    turns = itertools.groupby(row["context"], lambda word: word == SEPARATOR)
    return [spell(list(turn)) for is_separator, turn in turns if not is_separator]


def dialogue(row: dict) -> dict:
    """Its only reply to learn is the last turn."""
    turns = context(row)
    roles = itertools.cycle(["user", "assistant"] if len(turns) % 2 else ["assistant", "user"])
    messages = [{"role": role, "content": turn, "weight": 0} for role, turn in zip(roles, turns)]
    messages.append({"role": "assistant", "content": spell(row["response"])})
    return {"messages": messages, "facts": list(map(spell, row["facts"]))}


def corpus() -> str:
    return "".join(json.dumps(dialogue(row)) + "\n" for row in examples(COUNT, 0, 34000))


def prompt() -> str:
    """A line for `wadai reply`."""
    row = examples(1, 1, 30000)[0]
    return json.dumps({"turns": context(row), "facts": list(map(spell, row["facts"]))}) + "\n"


if __name__ == "__main__":
    print(corpus(), end="")
