"""The CUDA path: against the CPU, and its time for 67 paradigms.

It needs no network. Models have the real shapes and random weights, which cost what trained ones do, and the pairs are
the starter suite's, 100 to a paradigm. Sampling would stop differently on random weights, so every paradigm is made to
take the cap.
"""

import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
import transformers

from headscope.core import Fast, Recipe, pairs
from headscope.core.ablation import HEADS, NEURONS
from headscope.core.analysis.maps import correlations
from headscope.core.arrays import Floats
from headscope.core.data.suites import open_suite
from headscope.core.data.task import Item
from headscope.core.models import checkpoints
from headscope.core.models.checkpoints import Checkpoint
from headscope.core.models.gates import Means
from headscope.core.models.hardware import Hardware
from headscope.core.models.judges.base import Judge
from headscope.core.models.judges.classifier import Classifier
from headscope.core.models.judges.cloze import Cloze
from headscope.core.models.judges.likelihood import Likelihood
from headscope.core.models.scorer import ItemScorer
from headscope.core.models.training import Trainer
from headscope.core.shapley.game import random_sets

GPU = Hardware("cuda", "bf16")
STEPS = 50


def random_model(folder: Path, config: Any, kind: Any) -> Checkpoint:
    empty: Any = transformers.RobertaTokenizer({"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3, "<mask>": 4}, [])
    sentences = pairs("starter")[["good", "bad"]].to_numpy().ravel().tolist()
    empty.train_new_from_iterator([sentences], 3000, show_progress=False).save_pretrained(folder)
    kind.from_config(config).save_pretrained(folder)
    return checkpoints.find(str(folder))


def paradigms() -> list[list[Item]]:
    """Each item gets a number of its own, so that none shares another's work."""
    suite = open_suite("starter")
    return [
        [Item.pair(f"{n} {item.good}", f"{n} {item.bad}", item.good_first) for n, item in enumerate((items * 8)[:100])]
        for items in (suite.paradigm(name).items("all") for name in suite.select())
    ]


def train(checkpoint: Checkpoint, adapter: Path) -> float:
    """Seconds a step."""
    items = [*each for each in paradigms()]
    labels = [int(not item.good_first) for item in items]
    trainer = Trainer(checkpoint, GPU, [item.shown for item in items], labels, Recipe(steps=2 * STEPS), 0)
    for _ in range(STEPS):
        trainer.advance()
    start = time.perf_counter()
    for _ in range(STEPS):
        trainer.advance()
    seconds = (time.perf_counter() - start) / STEPS
    adapter.mkdir()
    for name, content in trainer.adapter().items():
        (adapter / name).write_bytes(content)
    return seconds


def scorer(judge: Judge, items: list[Item], kind: str = HEADS) -> ItemScorer:
    means = Means(judge.mean_outputs(items[:10]))
    return ItemScorer(judge, [judge.encode(item) for item in items], kind=kind, means=means)


def neuron_slopes(judge: Judge, items: list[Item]) -> Floats:
    """What a lesion's search goes by."""
    game = scorer(judge, items, NEURONS)
    return game.gradients(np.arange(len(items)), np.ones((len(items), game.n_heads), bool))[1].ravel()


def measure(name: str, load: partial[Judge]) -> dict[str, object]:
    every, rng, judge = paradigms(), np.random.default_rng(0), load(GPU)
    rows, on = np.arange(100), random_sets(rng.integers(72, 145, 100), 144, rng)
    cpu = load(Hardware("cpu", "fp32"))
    (margins, slopes), exact, half = (
        scorer(each, every[0]).gradients(rows, on) for each in (cpu, load(Hardware("cuda", "fp32")), judge)
    )
    neurons = float(correlations(neuron_slopes(cpu, every[0]), neuron_slopes(judge, every[0])))
    torch.cuda.reset_peak_memory_stats()
    capped, start = Fast(least=Fast().most), time.perf_counter()
    values = [capped.estimate(scorer(judge, items), None, np.random.default_rng(0)).values for items in every]
    row = {
        "model": name,
        # The check on loading moves a model off a device or a precision that fails it.
        "ran": f"{judge.network.runner} runner, {judge.network.hardware.describe()}",
        "67 paradigms, s": time.perf_counter() - start,
        "peak GB": torch.cuda.max_memory_allocated() / 1e9,
    }
    row["same again"] = np.array_equal(
        capped.estimate(scorer(judge, every[0]), None, np.random.default_rng(0)).values, values[0]
    )

    # With too little memory for the usual batch, the answer must be the same.
    many, masks = np.tile(rows, 30), random_sets(rng.integers(72, 145, 3000), 144, rng)
    roomy, game = scorer(judge, every[0]).gradients(many, masks)[1], scorer(judge, every[0])
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(2.5e9 / torch.cuda.get_device_properties().total_memory)
    cramped = game.gradients(many, masks)[1]
    torch.cuda.set_per_process_memory_fraction(1.0)
    return row | {
        "fp32: largest miss / sd": np.abs(exact[0] - margins).max() / margins.std(),
        "bf16: r of margins": float(correlations(half[0], margins)),
        "bf16: r of slopes": float(correlations(half[1].ravel(), slopes.ravel())),
        "bf16: r of neurons' slopes": neurons,
        "in 2.5 GB: batch": f"{GPU.batch_tokens} to {game.batch_tokens}",
        "in 2.5 GB: r": float(correlations(cramped.ravel(), roomy.ravel())),
    }


def main(folder: Path) -> None:
    bert = random_model(folder / "bert", transformers.BertConfig(), transformers.AutoModelForMaskedLM)
    gpt2 = random_model(folder / "gpt2", transformers.GPT2Config(), transformers.AutoModelForCausalLM)
    opt = random_model(folder / "opt", transformers.OPTConfig(), transformers.AutoModelForCausalLM)
    print(f"{GPU.describe()}. Training BERT: {1000 * train(bert, folder / 'adapter'):.0f} ms a step", flush=True)
    for case in (
        ("BERT, classifier", partial(Classifier, bert, adapter=folder / "adapter")),
        ("BERT, cloze", partial(Cloze, bert)),
        ("GPT-2, likelihood", partial(Likelihood, gpt2)),
        ("OPT, likelihood", partial(Likelihood, opt)),
    ):
        print(pd.Series(measure(*case)).to_string(), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
