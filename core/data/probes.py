"""Model-written probes, which tell a lost distinction from a bias. No search ever sees them.

A line such as `The {book|books} {is|are} heavy.` has two contexts and two forms. The first form fits the first context
and the second fits the second, so it gives two pairs. A liking for one form raises one pair's margin as much as it
lowers the other's. Their sum, the contrast, is what the model knows about which form goes with which context.

Ellipsis and islands have no probe: their bad sentences have no second context that makes the same words good.
"""

import json
import re
from functools import cache
from pathlib import Path

from .task import Item

_LINE = re.compile(r"(.*)\{(.*)\|(.*)\}(.*)\{(.*)\|(.*)\}(.*)")


@cache
def _probes() -> dict[str, list[dict[str, list[str]]]]:
    return dict(json.loads(Path(__file__).with_name("probes.json").read_text(encoding="utf-8")))


def lines(target: str) -> list[str]:
    """The probe of one of BLiMP's phenomena or paradigms. It is empty where there is none."""
    return [
        line
        for phenomenon, groups in _probes().items()
        for group in groups
        if target == phenomenon or target in group["paradigms"]
        for line in group["sentences"]
    ]


def pairs(target: str) -> list[Item]:
    """Two for each line of the probe, one after the other."""
    found = []
    for line in lines(target):
        _, start, first, second, middle, fits_first, fits_second, end, _ = _LINE.split(line)
        for context, good, bad in ((first, fits_first, fits_second), (second, fits_second, fits_first)):
            found.append(Item.pair(f"{start}{context}{middle}{good}{end}", f"{start}{context}{middle}{bad}{end}"))
    return found
