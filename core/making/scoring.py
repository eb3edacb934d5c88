"""Score a suite with no study: check that the model can read it, and then load the model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..analysis.surprisals import Surprisals
from ..data.suites import Suite
from ..live import score
from ..live.lab import Lab
from ..models import checkpoints
from ..progress import Step
from .readable import check_scorable


@dataclass(frozen=True)
class Scored:
    surprisals: Surprisals
    notes: Sequence[str]
    """What a reader must know before trusting the numbers."""


def score_suite(
    lab: Lab, suite: Suite, paradigms: Sequence[str], model: str, revision: str | None, report: Callable[[Step], None]
) -> Scored:
    items = score.named_items(suite, suite.select(paradigms))
    notes = check_scorable(checkpoints.outline(model, revision), suite, paradigms)
    judge = lab.untouched(model, revision)
    if not judge.causal:
        notes.append(
            "This is a masked model, so each word is scored from the words on both sides of it (pseudo-surprisal). "
            "For surprisal from left to right, choose a model such as GPT-2."
        )
    if judge.network.hardware.precision != "fp32":
        notes.append(
            "This machine computes in half precision, which can move a word's surprisal by about 0.2 bits. For "
            "figures to publish, start Headscope with HEADSCOPE_PRECISION=fp32."
        )
    surprisals = score.read(judge, items, None, lab.between, report)
    return Scored(surprisals, [*notes, *surprisals.caveats()])
