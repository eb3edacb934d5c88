"""The classifier judge: the model, fine-tuned to say which of two sentences is grammatical."""

from pathlib import Path

from torch import Tensor

from ..arrays import Ints
from ..data.task import Item
from .architectures import Encoder
from .checkpoints import Checkpoint
from .hardware import Hardware
from .judge import Judge
from .loading import load_pair_model, load_tokenizer, merge_adapter
from .network import Network, State
from .packing import Tokens
from .tokenizing import encode_pairs, words_of


class Classifier(Judge):
    network: Network[Encoder]

    def __init__(self, checkpoint: Checkpoint, adapter: Path, hardware: Hardware) -> None:
        parts, _ = load_pair_model(checkpoint)
        merge_adapter(parts.model, adapter)
        self.network = Network(parts, hardware)
        self.tokenizer, _ = load_tokenizer(checkpoint)

    def encode(self, item: Item) -> list[Tokens]:
        return encode_pairs(self.tokenizer, [item.shown], self.network.parts.max_tokens)

    def sign(self, item: Item) -> int:
        return super().sign(item) * (1 if item.good_first else -1)

    def score(self, state: State) -> Tensor:
        logits = self.network.parts.classify(state.hidden.float())
        return logits[:, 0] - logits[:, 1]

    def reading(self, item: Item) -> tuple[Tokens, list[str], Ints]:
        return self.encode(item)[0], *words_of(self.tokenizer.encode(*item.shown), item.shown)
