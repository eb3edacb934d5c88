"""From the tokens that an item scores to the fewest sequences that score them. Terms that cancel cost nothing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from .packing import Target, Tokens

type Ids = tuple[int, ...]
type Weights = Mapping[tuple[int, int], float]
"""By the position that is read, and the token that is scored there."""
NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Scored:
    """A sentence's tokens, and those of them whose log-probabilities count with some weight."""

    ids: Ids
    words: Sequence[int | None]
    """The word that each token is in; None for a special token."""
    places: Sequence[int]
    weight: float


def as_tree(terms: Iterable[Scored]) -> list[Tokens]:
    """For a causal model: one sequence that forks, so that a common beginning is computed once."""
    weights: dict[Ids, float] = defaultdict(float)
    for term in terms:
        for place in term.places:
            weights[term.ids[: place + 1]] += term.weight
    weights = {path: weight for path, weight in weights.items() if abs(weight) > NEGLIGIBLE}
    # A token that is scored needs those before it, and not itself. In sorted order, continuations follow their start.
    nodes = sorted({path[:length] for path in _longest(weights) for length in range(1, len(path))})
    ends: list[int] = [len(nodes)] * len(nodes)
    unfinished: list[int] = []
    for index, node in enumerate(nodes):
        while len(unfinished) >= len(node):
            ends[unfinished.pop()] = index
        unfinished.append(index)
    index_of = {node: index for index, node in enumerate(nodes)}
    read, targets = _targets({(index_of[path[:-1]], path[-1]): weight for path, weight in weights.items()})
    ids, depths = tuple(node[-1] for node in nodes), tuple(len(node) - 1 for node in nodes)
    return [Tokens(ids, (0,) * len(ids), read, targets, depths, tuple(ends))] if read else []


def _longest(paths: Iterable[Ids]) -> set[Ids]:
    """Without those that another continues by one token."""
    every = set(paths)
    return every - {path[:-1] for path in every}


def as_masked(terms: Iterable[Scored], mask: int) -> list[Tokens]:
    """For a masked model: a copy for each token, with it and the rest of its word masked.

    Later pieces of a word would give it away. Sentences that differ in one piece have the same copy, and share it.
    """
    copies: dict[Ids, dict[tuple[int, int], float]] = defaultdict(lambda: defaultdict(float))
    for term in terms:
        for place in term.places:
            copies[masked_copy(term, place, mask)][place, term.ids[place]] += term.weight
    sequences = [Tokens(ids, (0,) * len(ids), *_targets(weights)) for ids, weights in copies.items()]
    return [sequence for sequence in sequences if sequence.read]


def masked_copy(term: Scored, place: int, mask: int) -> Ids:
    """The sentence with one token and the rest of its word masked."""
    return _hide(term.ids, [at >= place and word == term.words[place] for at, word in enumerate(term.words)], mask)


def as_gapped(text: Scored, mask: int, period: int) -> list[Tokens]:
    """For a masked model's fluency: `period` copies, each with every so-manyth word masked, as in its training."""
    sequences = []
    for offset in range(period):
        hidden = [word is not None and word % period == offset for word in text.words]
        weights = {(place, token): text.weight for place, token in enumerate(text.ids) if hidden[place]}
        if weights:
            sequences.append(Tokens(_hide(text.ids, hidden, mask), (0,) * len(text.ids), *_targets(weights)))
    return sequences


def _hide(ids: Ids, hidden: Sequence[bool], mask: int) -> Ids:
    return tuple(mask if hide else token for token, hide in zip(ids, hidden, strict=True))


def _targets(weights: Weights) -> tuple[tuple[int, ...], tuple[Target, ...]]:
    kept = sorted((place, token, weight) for (place, token), weight in weights.items() if abs(weight) > NEGLIGIBLE)
    totals: dict[int, float] = defaultdict(float)
    for place, _, weight in kept:
        totals[place] += weight
    targets = tuple(Target(token, weight, abs(totals[place]) > NEGLIGIBLE) for place, token, weight in kept)
    return tuple(place for place, _, _ in kept), targets
