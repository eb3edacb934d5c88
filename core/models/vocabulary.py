"""From a language model's last features to the log-probabilities of tokens."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from ..arrays import Bools
from . import linear
from .hardware import Hardware

CACHED_LOGITS = 1 << 18
EXACT_LOGITS = 64


class Vocabulary(ABC):
    """Features are `[rows, width]`. Logits are made a few rows at a time, and never kept for a backward pass."""

    @abstractmethod
    def scores(self, features: Tensor, tokens: Tensor, normalised: Bools) -> Tensor:
        """`[rows]`: each row's log-probability of its token.

        Where it need not be `normalised`, it may be off by a number that depends only on the row's features.
        """

    @abstractmethod
    def every_logit(self, features: Tensor) -> Tensor:
        """`[rows, tokens]`, in fp32. Each row may be off by a constant."""


class OwnVocabulary(Vocabulary):
    """For a model that does more to its logits after the output embeddings, such as capping or scaling them."""

    def __init__(self, finish: Callable[[Tensor], Tensor], hardware: Hardware) -> None:
        self.finish, self.rows = finish, hardware.batch_tokens // 16

    def every_logit(self, features: Tensor) -> Tensor:
        return self.finish(features)

    def scores(self, features: Tensor, tokens: Tensor, normalised: Bools) -> Tensor:
        chunks = zip(features.split(self.rows), tokens.split(self.rows), strict=True)
        return torch.cat([self._chunk(*chunk) for chunk in chunks])

    def _chunk(self, features: Tensor, tokens: Tensor) -> Tensor:
        fixed = features.detach().requires_grad_() if features.requires_grad else features
        result = self.finish(fixed).log_softmax(1).gather(1, tokens[:, None])[:, 0]
        if not features.requires_grad:
            return result
        # Taking the slope now frees the logits. The term that is added is zero and has that slope.
        (slope,) = torch.autograd.grad(result.sum(), fixed)
        return result.detach() + ((features - features.detach()) * slope).sum(1)


class LinearVocabulary(Vocabulary):
    """For a model whose logits are just what its output embeddings give."""

    def __init__(self, embeddings: nn.Linear, hardware: Hardware, onednn: bool) -> None:
        self.weight, self.dtype, self.rows = embeddings.weight, hardware.dtype, hardware.batch_tokens // 8
        self.bias = self.weight.new_zeros(len(self.weight)) if embeddings.bias is None else embeddings.bias
        # A softmax ignores what all logits share. GPT-2's share about -100, where half precision has steps of 0.5.
        self.centre = self.weight.mean(0)
        centred = torch.empty_like(self.weight, dtype=self.dtype)
        # A few rows at a time, as a second copy in fp32 is slow to make and can take most of a gigabyte.
        for rows, into in zip(self.weight.split(512), centred.split(512), strict=True):
            into.copy_(rows - self.centre)
        whole = linear.frozen(centred)
        self.whole = linear.PackedLinear(whole) if onednn else whole
        self.biased = embeddings.bias is not None
        # A product wants many rows. A softmax on a CPU wants no more than stay in its cache.
        self.softmax_rows = max(CACHED_LOGITS // len(self.weight), 2) if hardware.device == "cpu" else self.rows

    def every_logit(self, features: Tensor) -> Tensor:
        logits: Tensor = self.whole(features.to(self.dtype)).float() + self.bias
        # The likeliest tokens are worth full precision.
        best = logits.topk(min(EXACT_LOGITS, logits.shape[1])).indices
        exact = self._logits(features.repeat_interleave(best.shape[1], 0), best.flatten())
        return logits.scatter_(1, best, exact.view(best.shape))

    def scores(self, features: Tensor, tokens: Tensor, normalised: Bools) -> Tensor:
        scores = self._logits(features, tokens)
        if not normalised.any():
            return scores
        rows = torch.as_tensor(np.flatnonzero(normalised), device=features.device)
        return scores.index_copy(0, rows, self._log_probabilities(features[rows], tokens[rows]))

    def _logits(self, features: Tensor, tokens: Tensor) -> Tensor:
        """`[rows]`: each row's logit for its token, less a constant of the row."""
        return (features * (self.weight[tokens] - self.centre)).sum(1) + self.bias[tokens]

    def _log_probabilities(self, features: Tensor, tokens: Tensor) -> Tensor:
        """`[rows]`: each row's for its token."""
        chunks = zip(features.split(self.rows), tokens.split(self.rows), strict=True)
        return torch.cat([self._chunk(*chunk) for chunk in chunks])

    def _chunk(self, features: Tensor, tokens: Tensor) -> Tensor:
        fixed, own = features.detach(), self.weight[tokens] - self.centre
        rough = self.whole(fixed.to(self.dtype))
        # The logit that matters most is worth full precision.
        exact, parts = self._logits(fixed, tokens), []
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
