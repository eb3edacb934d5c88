"""Erasure against the plain ways: a sweep over layers, fitting INLP, and memory."""

from itertools import islice
from typing import Any

import numpy as np
import torch
import transformers
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from headscope.core.data import nli
from headscope.core.erasure import probes
from headscope.core.erasure.erasers import Eraser
from headscope.core.live.lab import shared_lab
from headscope.core.making.erasure import Erasing
from headscope.core.models.hardware import Hardware
from headscope.core.models.nli import Nli
from headscope.core.studies.library import Library

from .common import command_line, precisions, show, timed

STUDY = Library.usual().erasure("subjecthood")
PAIRS = 24
LAYER = 3


def plain_sweep(pairs: list[tuple[str, str]], edits: list[tuple[int, Eraser]]) -> tuple[float, Any]:
    """A full fp32 pass over one padded batch for each layer, with a hook. Every pass costs the same, so
    three are timed.
    """
    folder = STUDY.model.find().folder
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder, dtype="float32")
    batch = transformers.AutoTokenizer.from_pretrained(folder)(
        *zip(*pairs, strict=True), padding=True, return_tensors="pt"
    )
    runs = []
    for layer, eraser in edits[3::8]:
        hook = model.base_model.encoder.layer[layer].register_forward_hook
        with torch.inference_mode(), hook(lambda *x, edit=eraser: torch.tensor(edit(x[2].numpy()))):
            runs.append(timed(lambda: model(**batch).logits.argmax(1).numpy()))
    return min(seconds for seconds, _ in runs) * (len(edits) + 1), np.array([labels for _, labels in runs])


def sweeps() -> list[dict[str, object]]:
    edits = [(layer, STUDY.directions(layer).eraser("inlp")) for layer in STUDY.settings.probed]
    rows = []
    for task in ("hans-passive", "mnli"):
        pairs = [tuple(pair) for pair in nli.pairs(task)[["premise", "hypothesis"]].to_numpy()[-PAIRS:]]
        plain, expected = plain_sweep(pairs, edits)
        for precision in precisions():
            model = Nli(STUDY.model.find(), Hardware(shared_lab().hardware.device, precision))
            seconds, found = timed(lambda: model.sweep(pairs, edits))  # noqa: B023 (called at once)
            row = {
                "task": task,
                "precision": precision,
                "plain s": plain,
                "s": seconds,
                "times faster": plain / seconds,
            }
            rows.append(row | {"% same answers": 100 * (found[1:][3::8].argmax(-1) == expected).mean()})
    return rows


def fitting() -> list[dict[str, object]]:
    work = Erasing(STUDY, STUDY.manifest, False)
    nouns, sequences = work.nouns()
    labels, held_out = np.array([(noun.label, noun.held_out) for noun in nouns]).T
    data, count = (
        probes.Data(work.model.activations(sequences, [LAYER])[0], labels, held_out),
        STUDY.settings.classifiers,
    )

    def ours() -> list[float]:
        return [data.accuracy(probe) for probe in islice(probes.nullspace_probes(*data.training), count)]

    def plain() -> list[float]:
        """On centred data, without which it stops far from the best probe."""
        left, accuracies = data.through(lambda x: x - data.training[0].mean(0)), []
        for _ in range(count):
            probe = LogisticRegression(alpha=strength, max_iter=1000).fit(*left.training)
            accuracies.append(left.accuracy(probe.predict))
            direction = probe.coef_[0] / np.linalg.norm(probe.coef_)
            left = probes.Data(left.x - np.outer(left.x @ direction, direction), labels, held_out)
        return accuracies

    strength, rows = probes.PENALTY * float(data.training[0].var(0).mean()), list[dict[str, object]]()
    for threads in (None, 1):
        with threadpool_limits(threads):
            (fast, own), (slow, theirs) = timed(ours), timed(plain)
        row = {"threads": threads or "default", "s": fast, "plain s": slow, "times faster": slow / fast}
        rows.append(row | {"first, last": f"{own[0]:.3f} {own[-1]:.3f}", "plain": f"{theirs[0]:.3f} {theirs[-1]:.3f}"})
    return rows


if __name__ == "__main__":
    flags = ["erase", "timed", "--layers", "1", "--eraser", "inlp", "--task", "mnli", "--limit"]
    show("headscope erase, one layer", [{"pairs": n} | command_line(*flags, str(n)) for n in (50, 500)])
    show(f"INLP at every layer, on {PAIRS} pairs", sweeps())
    show(f"Fitting INLP at layer {LAYER}", fitting())
