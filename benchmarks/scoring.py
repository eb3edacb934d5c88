"""Scoring many pairs: against the CPU's rate of matrix products, and likelihoods against minicons."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from headscope.core.arrays import Floats
from headscope.core.data.suites import open_suite
from headscope.core.data.task import Item
from headscope.core.models import checkpoints, linear
from headscope.core.models.hardware import Hardware
from headscope.core.models.judges.base import Judge
from headscope.core.models.judges.likelihood import Likelihood
from headscope.core.models.scorer import ItemScorer

from .common import BERT, Rows, precisions, show, timed

GPT2 = "openai-community/gpt2"


def sample(each: int, step: int = 1) -> list[Item]:
    blimp = open_suite("blimp")
    return [*blimp.paradigm(name).items("development")[:each] for name in blimp.select()[::step]]


def margins(judge: Judge, items: Sequence[Item]) -> Floats:
    """From text, so tokenising counts."""
    scorer = ItemScorer(judge, [judge.encode(item) for item in items])
    return scorer.margins(np.arange(len(items)), np.ones((len(items), scorer.n_heads), bool))


@torch.inference_mode()
def product_rate(hardware: Hardware) -> float:
    """Operations a second: the best single product of any of these shapes, by torch's default or through oneDNN."""
    rates = []
    for rows, inputs, outputs in ((2048, 768, 3072), (2048, 3072, 768), (2048, 2048, 2048)):
        x, plain = torch.randn(rows, inputs).to(hardware.dtype), torch.randn(outputs, inputs).to(hardware.dtype)
        packed = [linear.PackedLinear(linear.frozen(plain))] if linear.usable(hardware) else []
        for layer in (linear.frozen(plain), *packed):
            rates += [2 * rows * inputs * outputs / timed(partial(layer, x))[0] for _ in range(6)]
    return max(rates)


def operations(judge: Judge, items: Sequence[Item]) -> int:
    """In the linear layers' products that are really made. Work that is shared or skipped earns nothing here."""
    counts = []

    def count(module: torch.nn.Module, inputs: Any, output: Any) -> None:
        if isinstance(module, torch.nn.Linear | linear.PackedLinear):
            counts.append(2 * inputs[0].shape[-1] * output.numel())

    with torch.nn.modules.module.register_module_forward_hook(count):
        margins(judge, items)
    return sum(counts)


def bulk(precision: str) -> Rows:
    hardware, items = Hardware("cpu", precision), sample(12)
    rows: Rows = []
    for name, judge in (
        ("BERT, classifier", BERT.judge.load(hardware)),
        ("GPT-2, likelihood", Likelihood(checkpoints.find(GPT2), hardware)),
    ):
        work, seconds, rate = operations(judge, items), timed(partial(margins, judge, items))[0], product_rate(hardware)
        row = {"judge": name, "precision": precision, "pairs a second": len(items) / seconds}
        rows.append(row | {"products' GFLOPS": rate / 1e9, "% of that": 100 * work / seconds / rate})
    return rows


def against_minicons() -> Rows:
    """minicons gets batches of 32 sentences in order of length, in each precision."""
    from minicons import scorer

    rows: Rows = []
    for model, peer, options, items in (
        (GPT2, scorer.IncrementalLMScorer, {"bos_token": True}, sample(2)),
        ("google-bert/bert-base-cased", scorer.MaskedLMScorer, {"PLL_metric": "within_word_l2r"}, sample(1, 3)),
    ):
        checkpoint = checkpoints.find(model)
        sentences = sorted({sentence for item in items for sentence in (item.good, item.bad)}, key=len)
        theirs, exact = peer(str(checkpoint.folder), "cpu"), list[tuple[float, list[float]]]()
        # minicons still calls this by the name that it had before transformers 5.
        theirs.tokenizer.batch_encode_plus = theirs.tokenizer.__call__
        score = partial(theirs.sequence_score, reduction=lambda x: x.sum(), **options)
        for hardware in (Hardware("cpu", precision) for precision in reversed(precisions())):
            theirs.model.to(hardware.dtype)
            batches = [timed(partial(score, sentences[start : start + 32])) for start in range(0, len(sentences), 32)]
            scores = dict(zip(sentences, [float(each) for _, batch in batches for each in batch], strict=True))
            exact.append((sum(seconds for seconds, _ in batches), [scores[i.good] - scores[i.bad] for i in items]))
            seconds, found = timed(partial(margins, Likelihood(checkpoint, hardware), items))
            rows.append(
                {"model": model, "precision": hardware.precision, "times its default": exact[0][0] / seconds}
                | {"times it in this precision": exact[-1][0] / seconds}
                | {"largest miss": np.abs(found - exact[0][1]).max()}
                | {"its own": np.abs(np.subtract(exact[-1][1], exact[0][1])).max()}
            )
    return rows


if __name__ == "__main__":
    show("Scoring 12 pairs of every paradigm", [*bulk(precision) for precision in precisions()])
    show("Margins against minicons; misses are from its fp32 ones", against_minicons())
