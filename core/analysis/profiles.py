"""Which dependency relations a head's attention follows, against a head that always looks the same distance away."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..data.treebank import Sentence

FEWEST_CASES = 30
TO_GOVERNOR, TO_DEPENDENT = "dependent-to-head", "head-to-dependent"
STRICT_Z = 4.0
"""A head is compared on some sixty relations and directions, and a model has hundreds of heads."""
type Link = tuple[str, str]
"""A relation and a direction."""


def profile(sentences: Sequence[Sentence], attentions: Iterable[Floats]) -> pd.DataFrame:
    """From each sentence's attention `[layers, heads, from word, to word]`.

    `accuracy` is how often the other word of the relation gets the most attention of all words but the word itself.
    `baseline` is how often it stands at the commonest `offset`.
    """
    hits: dict[Link, Ints] = {}
    offsets: dict[Link, Counter[int]] = defaultdict(Counter)
    for sentence, weights in zip(sentences, attentions, strict=True):
        to_others = weights * ~np.eye(weights.shape[-1], dtype=bool)
        # The first word of a causal model sees no other, and so points nowhere.
        looked_at = np.where(to_others.max(-1) > 0, to_others.argmax(-1), -1)
        for place, word in enumerate(sentence.words):
            ends = {TO_GOVERNOR: (place, word.head - 1), TO_DEPENDENT: (word.head - 1, place)} if word.head else {}
            for direction, (source, target) in ends.items():
                link = word.relation, direction
                hits[link] = (looked_at[:, :, source] == target).astype(int) + hits.get(link, 0)
                offsets[link][target - source] += 1
    parts = [_rows(link, hits[link], offsets[link]) for link in sorted(hits) if offsets[link].total() >= FEWEST_CASES]
    return (
        pd.concat(parts).sort_values(["layer", "head"], kind="stable", ignore_index=True) if parts else pd.DataFrame()
    )


def _rows(link: Link, hits: Ints, offsets: Counter[int]) -> pd.DataFrame:
    layer, head = np.divmod(np.arange(hits.size), hits.shape[1])
    (offset, at_offset), cases = offsets.most_common(1)[0], offsets.total()
    table = {"layer": layer, "head": head, "relation": link[0], "direction": link[1], "accuracy": hits.ravel() / cases}
    return pd.DataFrame(table | {"baseline": at_offset / cases, "offset": offset, "cases": cases})


def beats_baseline(rows: pd.DataFrame) -> pd.Series[bool]:
    """Whether a head does clearly better than the best fixed offset."""
    accuracy, baseline = rows["accuracy"], rows["baseline"]
    error = ((accuracy * (1 - accuracy) + baseline * (1 - baseline)) / rows["cases"]) ** 0.5
    return accuracy - baseline > STRICT_Z * error
