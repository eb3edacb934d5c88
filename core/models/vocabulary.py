"""From a language model's last features to the log-probabilities of tokens."""

import torch
from torch import Tensor, nn

from . import linear
from .hardware import Hardware

CACHED_LOGITS = 1 << 18


class Vocabulary:
    """The output embeddings. Logits are made a few rows at a time, and never kept for a backward pass."""

    def __init__(self, embeddings: nn.Linear, hardware: Hardware) -> None:
        self.weight, self.dtype, self.rows = embeddings.weight, hardware.dtype, hardware.batch_tokens // 8
        self.bias = self.weight.new_zeros(len(self.weight)) if embeddings.bias is None else embeddings.bias
        # A softmax ignores what all logits share. GPT-2's share about -100, where half precision has steps of 0.5.
        self.centre = self.weight.mean(0)
        self.whole = linear.packed(linear.frozen((self.weight - self.centre).to(self.dtype)), hardware.device)
        self.biased = embeddings.bias is not None
        # A product wants many rows. A softmax on a CPU wants no more than stay in its cache.
        self.softmax_rows = max(CACHED_LOGITS // len(self.weight), 2) if hardware.device == "cpu" else self.rows

    def logits(self, features: Tensor, tokens: Tensor) -> Tensor:
        """`[rows]`: each row's logit for its token, less a constant of the row."""
        return (features * (self.weight[tokens] - self.centre)).sum(1) + self.bias[tokens]

    def log_probabilities(self, features: Tensor, tokens: Tensor) -> Tensor:
        """`[rows]`: each row's for its token."""
        chunks = zip(features.split(self.rows), tokens.split(self.rows), strict=True)
        return torch.cat([self._chunk(*chunk) for chunk in chunks])

    def _chunk(self, features: Tensor, tokens: Tensor) -> Tensor:
        fixed, own = features.detach(), self.weight[tokens] - self.centre
        rough = self.whole(fixed.to(self.dtype))
        # The logit that matters most is worth full precision.
        exact, parts = self.logits(fixed, tokens), []
        for rows, token, logit in zip(
            *(each.split(self.softmax_rows) for each in (rough, tokens[:, None], exact[:, None])), strict=True
        ):
            logits = rows + self.bias if self.biased else rows.float()
            every = torch.log_softmax(logits.scatter_(1, token, logit), dim=1)
            parts.append(every.gather(1, token)[:, 0])
            if features.requires_grad:
                rows.copy_(every.exp_())
        result = torch.cat(parts)
        if features.requires_grad:
            # `rough` now holds probabilities. The slope is the token's embedding less the expected one, and this
            # term is zero and has that slope.
            result = result + ((features - fixed) * (own - linear.back(self.whole, rough))).sum(1)
        return result
