"""Which items a search may see, and which others its lesion is scored on. Neither depends on the model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from ..data import fluency, probes
from ..data.suites import Suite, open_suite
from ..data.task import Item, Paradigm
from ..data.topics import Topic
from ..errors import HeadscopeError
from ..seeds import fixed_order

FEWEST_PAIRS = 20
MOST_SEARCHED = 1200
"""Items of one phenomenon. The longest search uses no more."""
MOST_OTHERS = 48
"""Phenomena. Of a suite that has more, a fixed sample is spared and scored."""
STARTER = "starter"


@dataclass(frozen=True)
class Sample:
    """Items that take turns among their paradigms, so that any run of them is a fair sample."""

    items: tuple[Item, ...]
    paradigms: tuple[str, ...]
    """Of each item."""

    @classmethod
    def of(cls, by_paradigm: dict[str, list[Item]]) -> Sample:
        turns = zip_longest(*([(item, name) for item in items] for name, items in by_paradigm.items()))
        rows = [row for turn in turns for row in turn if row]
        return cls(tuple(item for item, _ in rows), tuple(name for _, name in rows))

    def first(self, count: int) -> Sample:
        return Sample(self.items[:count], self.paradigms[:count])


@dataclass(frozen=True)
class Divided:
    """The items of some paradigms. No item is on both sides."""

    searched: Sample
    scored: Sample

    @classmethod
    def of(cls, suite: Suite, names: Sequence[str]) -> Divided:
        sides = {name: _sides(suite.paradigm(name)) for name in names}
        scored = Sample.of({name: scored for name, (_, scored) in sides.items()})
        # Generated suites repeat themselves, so a held-out pair may be listed a second time.
        held_out = {item.terms for item in scored.items}
        unseen = {name: [item for item in items if item.terms not in held_out] for name, (items, _) in sides.items()}
        return cls(Sample.of(unseen).first(MOST_SEARCHED), scored)


def _sides(paradigm: Paradigm) -> tuple[list[Item], list[Item]]:
    items = paradigm.items("attribution")
    if paradigm.is_split:
        return items + paradigm.items("training"), paradigm.items("development")
    first, second = ([item for item, half in zip(items, paradigm.halves, strict=True) if half == at] for at in (0, 1))
    return first, second


def held_out(paradigm: Paradigm) -> list[Item]:
    """The items of a study's paradigm that no search sees: its development items or, of a small one, a half."""
    return _sides(paradigm)[1]


def grammatical(item: Item) -> str:
    """The sentence that grammar favours."""
    return max(item.terms, key=lambda term: term.weight).sentence


@dataclass(frozen=True)
class Plan:
    topic: Topic
    phenomenon: str
    """The target itself, or the phenomenon of the paradigm that is the target."""
    target: Divided
    relatives: Sample
    """The other paradigms of the target's phenomenon. They are scored, but it would be unfair to ask to spare them."""
    others: dict[str, Divided]
    others_are_borrowed: bool
    """The suite has no other phenomenon, so these are the starter suite's. Some of them may be like the target."""
    searched_text: tuple[str, ...]
    scored_text: tuple[str, ...]
    text_is_own: bool
    """The suite is not English, so fluency is that of its own grammatical sentences."""
    probe: tuple[Item, ...]
    starter: Sample
    """The target's pairs in the starter suite, to see whether the lesion carries over to other sentences."""


def plan(suite: Suite, topic: Topic, between: Callable[[], None] = lambda: None) -> Plan:
    """`between` is called before each other phenomenon, which may be a download. It may raise to cancel."""
    names, starter, english = topic.paradigms(suite.phenomena), open_suite(STARTER), suite.looks_english
    if (pairs := sum(map(suite.size, names))) < FEWEST_PAIRS:
        raise HeadscopeError(
            f"A lesion needs at least {FEWEST_PAIRS} pairs, half to search on and half to be scored on, and "
            f"{topic.name} has {pairs}.",
            "Choose a whole phenomenon, or add pairs to the suite.",
        )
    target, phenomenon = Divided.of(suite, names), suite.phenomena[names[0]]
    if not target.searched.items or not target.scored.items:
        raise HeadscopeError(
            f"The pairs of {topic.name} cannot be divided into some to search on and others to be scored on.",
            "Give its paradigms more pairs that differ from each other.",
        )
    family = Topic("phenomenon", phenomenon).paradigms(suite.phenomena)
    borrowed = english and len(family) == len(suite.phenomena)
    others = _other_phenomena(starter if borrowed else suite, phenomenon, between)
    texts = (
        (fluency.searching_text(), fluency.measuring_text()) if english else _own_text([*others.values()] or [target])
    )
    carried = [name for name in topic.paradigms(starter.phenomena) if name in starter.phenomena]
    if not english or suite.name == STARTER:
        carried = []
    return Plan(
        topic=topic,
        phenomenon=phenomenon,
        target=target,
        relatives=Divided.of(suite, [name for name in family if name not in names]).scored,
        others=others,
        others_are_borrowed=borrowed,
        searched_text=tuple(texts[0]),
        scored_text=tuple(texts[1]),
        text_is_own=not english,
        probe=tuple(probes.pairs(topic.name)) if english else (),
        starter=Sample.of({name: starter.paradigm(name).items("all") for name in carried}),
    )


def _other_phenomena(suite: Suite, own: str, between: Callable[[], None]) -> dict[str, Divided]:
    names = [name for name in dict.fromkeys(suite.phenomena.values()) if name != own]
    kept = [names[place] for place in sorted(fixed_order(len(names), "spared")[:MOST_OTHERS])]
    found = {}
    for name in kept:
        between()
        found[name] = Divided.of(suite, Topic("phenomenon", name).paradigms(suite.phenomena))
    return {name: each for name, each in found.items() if each.searched.items and each.scored.items}


def _own_text(sources: Sequence[Divided]) -> tuple[list[str], list[str]]:
    """As many sentences as the English text has, taken in turn from the sources."""

    def sentences(samples: list[Sample]) -> list[str]:
        items = Sample.of({str(place): list(sample.items) for place, sample in enumerate(samples)}).items
        return list(dict.fromkeys(grammatical(item) for item in items))

    scored = sentences([each.scored for each in sources])[: len(fluency.measuring_text())]
    searched = [sentence for sentence in sentences([each.searched for each in sources]) if sentence not in scored]
    return searched[: len(fluency.searching_text())], scored
