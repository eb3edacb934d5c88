"""The user's own pairs: time to a heatmap, placement, and reading at scale."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from headscope import core
from headscope.core.data.reading import OWN_COLUMNS
from headscope.core.data.suites import OwnSuite, open_suite
from headscope.core.seeds import generator

from .common import Rows, command_line, show, timed

TRIALS = 10


def heatmap() -> Rows:
    """From a cold start to a finished study, pruning curves and all."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "mine.csv"
        core.pairs("blimp", ["coordinate_structure_constraint_object_extraction"])[:40].to_csv(file)
        return [command_line("attribute", "timed", "--model", "openai-community/gpt2", "--suite", str(file))]


def placement() -> Rows:
    """Thirty development pairs, which made no map, of seeded random paradigms."""
    blimp, rows = open_suite("blimp"), []
    for name in generator("placement trials").choice(blimp.select(), TRIALS, replace=False).tolist():
        items = blimp.paradigm(name).items("development")[:30]
        table = pd.DataFrame([("mine", "mine", item.good, item.bad, "") for item in items], columns=OWN_COLUMNS)
        seconds, near = timed(lambda: core.place(OwnSuite("mine", table), "gpt2").iloc[0])  # noqa: B023 (called at once)
        found = {"itself": near["neighbour"] == name, "its phenomenon": near["phenomenon"] == blimp.phenomena[name]}
        rows.append({"paradigm": name} | found | {"verdict": near["verdict"], "s": seconds})
    return rows


def scale() -> Rows:
    pairs, rows = core.pairs("blimp"), []
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 10):
            table = pd.concat([pairs.assign(paradigm=pairs["paradigm"] + f" {n}") for n in range(copies)])
            table.to_csv(file := Path(folder) / "suite.csv", index=False)
            rows.append({"what": "pairs", "pairs": len(table)} | command_line("pairs", str(file)))
            one = ["--paradigm", "anaphor_gender_agreement 0", "--adapter-from", "bert", "--suite", str(file)]
            rows.append({"what": "attribute, one paradigm", "pairs": len(table)} | command_line("attribute", "t", *one))
    return rows


PARTS: dict[str, tuple[str, Callable[[], Rows]]] = {
    "heatmap": ("40 pairs on GPT-2", heatmap),
    "scale": ("BLiMP as one CSV file, and ten times that", scale),
    "placement": ("Placing 30 unseen pairs among gpt2's paradigms", placement),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"{', '.join(PARTS)}; default: all")
    for part in parser.parse_args().parts or PARTS:
        show(PARTS[part][0], PARTS[part][1]())
