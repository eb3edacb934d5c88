"""A judge, as the search for a lesion sees it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..data.task import Item
from ..models.gates import Means
from ..models.judges.base import Judge
from ..models.judges.likelihood import Likelihood
from ..models.packing import Tokens
from ..models.scorer import ItemScorer


@dataclass(frozen=True)
class JudgedModel:
    judge: Judge
    means: Means | None
    between: Callable[[], None] = lambda: None
    """Called at each layer. It may raise to abandon the work."""
    _encoded: dict[Item, list[Tokens]] = field(default_factory=dict)

    @property
    def layers(self) -> int:
        return self.judge.network.shape[0]

    @property
    def is_language_model(self) -> bool:
        return isinstance(self.judge, Likelihood)

    @property
    def off(self) -> str:
        return "zero" if self.means is None else "mean"

    def per_layer(self, kind: str) -> int:
        return self.judge.network.counts[kind]

    def tokens(self, item: Item) -> int:
        return sum(len(sequence.ids) for sequence in self._encode(item))

    def scorer(self, items: Sequence[Item], kind: str) -> ItemScorer:
        return self._scorer([self._encode(item) for item in items], kind)

    def text_scorer(self, sentences: Sequence[str], kind: str) -> tuple[ItemScorer, int]:
        assert isinstance(self.judge, Likelihood)
        encoded = [self.judge.encode_text(sentence) for sentence in sentences]
        return self._scorer(encoded, kind), sum(len(each.targets) for sequences in encoded for each in sequences)

    def _encode(self, item: Item) -> list[Tokens]:
        if item not in self._encoded:
            self._encoded[item] = self.judge.encode(item)
        return self._encoded[item]

    def _scorer(self, encoded: list[list[Tokens]], kind: str) -> ItemScorer:
        return ItemScorer(self.judge, encoded, kind=kind, means=self.means, between=self.between)
