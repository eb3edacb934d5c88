"""Would 8-bit integers do for the frozen layers? They must decide 99.5% of pairs as fp32 does.

The rounding is simulated in fp32, at its finest usual grain: a scale for each token, and one for each row of weights.
"""

import numpy as np
from torch import Tensor, nn

from headscope.core.models import linear
from headscope.core.models.fast import FastNetwork
from headscope.core.models.hardware import Hardware
from headscope.core.studies.heads import HeadStudy

from .common import BERT_MLM, GPT2, Rows, show
from .scoring import margins, sample


def rounded(rows: Tensor) -> Tensor:
    step = rows.abs().amax(-1, keepdim=True).clamp(min=1e-12) / 127
    return (rows / step).round() * step


def round_layers(network: FastNetwork) -> None:
    for module in network.parts.layers.modules():
        if isinstance(module, linear.PackedLinear):
            plain = linear.frozen(rounded(module.packed.to_dense()), module.bias)
            module.packed = linear.PackedLinear(plain).packed
        elif isinstance(module, nn.Linear):
            module.weight.data = rounded(module.weight.data)
        else:
            continue
        module.register_forward_pre_hook(lambda _, inputs: (rounded(inputs[0]),))


def measure(study: HeadStudy) -> Rows:
    items, found = sample(6), {}
    for way in ("fp32", "bf16", "int8"):
        judge = study.judge.load(Hardware("cpu", "bf16" if way == "bf16" else "fp32"))
        if way == "int8" and isinstance(judge.network, FastNetwork):
            round_layers(judge.network)
        found[way] = margins(judge, items)
    exact = found.pop("fp32")
    return [
        {"study": study.name, "precision": way, "pairs": len(items)}
        | {"% decided as in fp32": 100 * np.mean(np.sign(rough) == np.sign(exact))}
        | {"RMS error of a margin": np.sqrt(np.mean((rough - exact) ** 2))}
        for way, rough in found.items()
    ]


if __name__ == "__main__":
    show("Six pairs of every paradigm, with every head on", measure(GPT2) + measure(BERT_MLM))
