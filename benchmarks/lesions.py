"""Lesions: the time that a search takes, and what happens to phenomena that it was not told to spare."""

import argparse
import time
from collections.abc import Callable, Hashable

import numpy as np

from headscope import core
from headscope.core.data import catalogue
from headscope.core.data.topics import Topic
from headscope.core.lesions.find import find
from headscope.core.lesions.plan import plan
from headscope.core.lesions.subject import Subject
from headscope.core.live.lab import shared_lab
from headscope.core.live.lesion_model import JudgedModel
from headscope.core.progress import Step
from headscope.core.studies.library import Library

from .common import Rows, command_line, empty_home, show

TARGETS = ("subject_verb_agreement", "determiner_noun_agreement", "anaphor_agreement", "npi_licensing")


def search(study: str, targets: list[str], size: int) -> Rows:
    """With the model loaded. Searching and scoring the result are timed apart."""
    shared_lab().judge(Library.usual().heads(study))
    rows: Rows = []
    for target in targets:
        began: dict[str, float] = {}

        def clock(step: Step, began: dict[str, float] = began) -> None:
            began.setdefault(step.title, time.perf_counter())

        with empty_home():
            start = time.perf_counter()
            found = core.lesion(study, target, size=size, name="timed", progress=clock).iloc[0]
        scoring = began["Scoring the lesion"]
        seconds = {"search s": scoring - start, "scoring s": time.perf_counter() - scoring}
        rows.append({"target": target, "size": found["size"], "pruned": found["pruned"]} | seconds)
    return rows


def cold(study: str, targets: list[str], size: int) -> Rows:
    return [command_line("lesion", study, targets[0], "--size", str(size), "--name", "timed")]


def unspared(study: str, targets: list[str], size: int) -> Rows:
    """Every second one of the other phenomena is left out of the search. This needs no clock."""
    opened, lab = Library.usual().heads(study), shared_lab()
    remembered: dict[Hashable, object] = {}
    subject = Subject(JudgedModel(lab.judge(opened), lab.means(opened, "mean")), "neurons", remembered)
    rows: Rows = []
    for target in targets:
        planned = plan(opened.suite(), Topic("phenomenon", target))
        left_out = list(planned.others)[::2]
        lesion = find(subject, planned, 2 * size, unspared=left_out)
        lost = {score.name: 100 * (score.baseline - score.pruned) for score in lesion.phenomena}
        worst = max(left_out, key=lost.__getitem__)
        rows.append(
            {
                "target": target,
                "size": lesion.size,
                "pruned": lesion.accuracy.after,
                "spared lose": np.mean([lost[name] for name in lesion.spared]),
                "unspared lose": np.mean([lost[name] for name in left_out]),
                "most of all": f"{catalogue.title(worst)}, {lost[worst]:.0f}",
            }
        )
    return rows


PARTS: dict[str, tuple[str, Callable[[str, list[str], int], Rows]]] = {
    "search": ("A search for a lesion", search),
    "cold": ("The whole command, from a cold start", cold),
    "unspared": ("Points lost by phenomena that the search was and was not told to spare", unspared),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"{', '.join(PARTS)}; default: all")
    parser.add_argument("--study", default="gpt2")
    parser.add_argument("--target", action="append", help="repeatable; default: four phenomena")
    parser.add_argument("--size", type=int, default=100, help="neurons; unspared is allowed twice as many")
    given = parser.parse_args()
    for part in given.parts or PARTS:
        show(PARTS[part][0], PARTS[part][1](given.study, given.target or list(TARGETS), given.size))
