"""Word-by-word surprisal of pairs and designs: in any language model, or in a study's with some parts off."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from ..analysis.surprisals import Reading, Surprisals
from ..data.design import DesignItem
from ..data.suites import Suite
from ..progress import Step
from ..studies.heads import HeadStudy
from .lab import Lab
from .prune import Trial
lazy from ..models.gates import Gates
lazy from ..models.judges.likelihood import Likelihood
lazy from ..models.scorer import gates_for
lazy from ..models.surprisal import token_scores

WORDS_TO_A_TREE = 400
"""Items are read together until they have so many distinct beginnings. Attention grows with the square of this."""
type Named = tuple[str, DesignItem]
"""An item, after the name of its paradigm."""


def named_items(suite: Suite, paradigms: Sequence[str]) -> list[Named]:
    return [(name, item) for name in paradigms for item in suite.design(name)]


def read(
    judge: Likelihood,
    items: Sequence[Named],
    gates: Gates | None = None,
    between: Callable[[], None] = lambda: None,
    report: Callable[[Step], None] = lambda step: None,
) -> Surprisals:
    readings: dict[int, Reading] = {}
    for group in _groups([[each.sentence for each in item.conditions] for _, item in items]):
        report(Step("Scoring", "items", len(readings), len(items), None))
        sentences = list(dict.fromkeys(each.sentence for at in group for each in items[at][1].conditions))
        scores = zip(sentences, token_scores(judge, sentences, gates, between), strict=True)
        pieces = {sentence: [(token.start, token.bits) for token in tokens] for sentence, tokens in scores}
        readings |= {at: Reading(*items[at], pieces) for at in group}
    return Surprisals([readings[at] for at in range(len(items))])


def _groups(items: Sequence[Sequence[str]]) -> Iterator[list[int]]:
    """The places of items that begin alike, from their sentences.

    An item is never divided, so that what its conditions share has exactly the same surprisal in each.
    """
    group: list[int] = []
    beginnings: set[str] = set()
    for at in sorted(range(len(items)), key=lambda at: min(items[at])):
        group.append(at)
        beginnings.update(start for sentence in items[at] for start in accumulate(_chunks(sentence)))
        if len(beginnings) >= WORDS_TO_A_TREE:
            yield group
            group, beginnings = [], set()
    if group:
        yield group


def _chunks(sentence: str) -> list[str]:
    """About a token each: words, or the characters of a script that has no spaces."""
    return sentence.split() if " " in sentence else list(sentence)


@dataclass(frozen=True)
class BeforeAndAfter:
    before: Surprisals
    after: Surprisals | None
    """None if nothing is off."""


def under(lab: Lab, study: HeadStudy, suite: Suite, paradigm: str, trial: Trial) -> BeforeAndAfter:
    """The items of a trial, with every part on and then each under its own mask."""
    judge = lab.language_model(study)
    designs = zip(suite.paradigm(paradigm).listed, suite.design(paradigm), strict=True)
    by_terms = {item.terms: design for item, design in designs}
    items = [(paradigm, by_terms[item.terms]) for item in trial.items]
    before = read(judge, items, None, lab.between)
    if trial.is_whole:
        return BeforeAndAfter(before, None)
    means, after = lab.means(study, trial.ablation.off), list[Reading]()
    for mask in dict.fromkeys(trial.masks):
        gates = gates_for(judge.network, replace(trial.ablation, heads=mask), means)
        own = [item for item, its in zip(items, trial.masks, strict=True) if its == mask]
        after += read(judge, own, gates, lab.between).readings
    return BeforeAndAfter(before, Surprisals(after))
