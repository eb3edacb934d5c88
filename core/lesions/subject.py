"""The model that is lesioned, as the search and the measurements see it."""

from collections.abc import Callable, Hashable, MutableMapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import Bools, Floats
from ..data.task import Item
from .plan import Sample
from .slopes import Scorer, Slopes, for_each

USUAL_TOKENS = 20
"""About what a causal model reads for one of BLiMP's longer pairs."""


class Model(Protocol):
    @property
    def layers(self) -> int: ...

    @property
    def is_language_model(self) -> bool: ...

    @property
    def off(self) -> str:
        """What a part gives when it is off: `mean` or `zero`."""
        ...

    def per_layer(self, kind: str) -> int: ...

    def tokens(self, item: Item) -> int:
        """How many the judge reads to score the item."""
        ...

    def scorer(self, items: Sequence[Item], kind: str) -> Scorer: ...

    def text_scorer(self, sentences: Sequence[str], kind: str) -> tuple[Scorer, int]:
        """A scorer whose margins are the sentences' log-probabilities, and how many tokens those are of."""
        ...


@dataclass(frozen=True)
class Subject:
    """A model, and the kind of part that may go off in it."""

    model: Model
    kind: str
    remembered: MutableMapping[Hashable, object]
    """What was measured in the whole model, which other searches of the same model need again."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.model.layers, self.model.per_layer(self.kind)

    @property
    def parts(self) -> int:
        return self.shape[0] * self.shape[1]

    def on(self, off: Sequence[int] = ()) -> Bools:
        on = np.ones(self.parts, bool)
        on[list(off)] = False
        return on

    def thrift(self, sample: Sample) -> float:
        """The share of the usual number of items to use, from a third to all. Some judges read ten times as much."""
        tokens = float(np.mean([self.model.tokens(item) for item in sample.items[:48]]))
        return float(np.clip(USUAL_TOKENS / max(tokens, 1), 1 / 3, 1))

    def affordable(self, sample: Sample, usual: int) -> Sample:
        return sample.first(round(usual * self.thrift(sample))) if sample.items else sample

    def margins(self, items: Sequence[Item], on: Bools) -> Floats:
        """`[items]`, where those that may be rounding are zero. `on` is `[parts]`, or `[items, parts]`."""
        rows = np.arange(len(items))

        def score() -> Floats:
            return self.model.scorer(items, self.kind).verdicts(rows, for_each(rows, on))[0]  # type: ignore[no-any-return]

        return self._once(("margins", tuple(items)), score) if on.all() else score()

    def perplexity(self, sentences: Sequence[str], on: Bools) -> float:
        scorer, tokens = self.model.text_scorer(sentences, self.kind)
        rows = np.arange(len(sentences))
        return float(np.exp(-scorer.margins(rows, for_each(rows, on)).sum() / tokens))

    def slopes(self, items: Sequence[Item]) -> Slopes:
        """In the whole model."""
        rows = np.arange(len(items))
        return self._once(
            ("slopes", tuple(items)), lambda: Slopes.of(self.model.scorer(items, self.kind), rows, self.on())
        )

    def text_slopes(self, sentences: Sequence[str]) -> tuple[Slopes, int]:
        scorer, tokens = self.model.text_scorer(sentences, self.kind)
        rows = np.arange(len(sentences))
        return self._once(("text", tuple(sentences)), lambda: Slopes.of(scorer, rows, self.on())), tokens

    def _once[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        if (found := self.remembered.get((self.kind, key))) is None:
            found = self.remembered[self.kind, key] = compute()
        return found  # type: ignore[return-value]
