"""From what a user asks for to the settings of an erasure study. Everything is checked before anything is written."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ..data import nli
from ..data.treebank import EWT, Concept, balanced, open_treebank
from ..erasure.erasers import DEFAULT_ERASERS, ERASERS, check_strength
from ..erasure.probes import PENALTY
from ..errors import HeadscopeError, unknown
from ..models import checkpoints
from ..progress import Progress
from ..seeds import check_seed
from ..store.manifest import ErasureSettings, Manifest
from .lab import weights_hash

DEFAULT_MODEL = "FacebookAI/roberta-large-mnli"
DEFAULT_TASKS = ("hans-passive", "mnli")
DEFAULT_LIMIT = 2000


@dataclass(frozen=True)
class Sweep:
    """The first `pairs` of a task, under each of some erasers at each of some layers (default: all that are probed)."""

    task: str
    pairs: int
    erasers: Sequence[str]
    layers: Sequence[int] | None = None


def plan(
    *,
    model: str | Path = DEFAULT_MODEL,
    labels: Sequence[str] = (),
    treebank: str | Path = EWT,
    concept: str = "subjecthood",
    layers: Sequence[int] | None = None,
    erasers: Sequence[str] = DEFAULT_ERASERS,
    tasks: Sequence[str] = DEFAULT_TASKS,
    limit: int = DEFAULT_LIMIT,
    extra: Sequence[Sweep] = (),
    classifiers: int = 30,
    strength: float = 1.0,
    seed: int = 0,
    progress: Progress = True,
) -> Manifest:
    sweeps = [*(Sweep(task, limit, erasers) for task in sorted(set(tasks))), *extra]
    for sweep in sweeps:
        _check(sweep)
    check_strength(strength)
    check_seed(seed)
    chosen, bank = Concept.named(concept), open_treebank(treebank)
    balanced(bank.nouns(chosen), chosen, seed)
    checkpoint = checkpoints.find(str(model), progress)
    checkpoint.require_encoder()
    order, depth = nli.label_order(checkpoint.config, checkpoint.name, labels), checkpoint.shape[0]
    probed = _layers(layers, range(depth))
    most = checkpoint.config.get("hidden_size", checkpoint.config.get("dim", 768)) // 2
    if not 1 <= classifiers <= most:
        raise HeadscopeError(f"The number of classifiers must be from 1 to {most} for this model, not {classifiers}.")
    settings = ErasureSettings(
        model=checkpoint.name,
        weights_sha256=weights_hash(checkpoint),
        layers=depth,
        labels=order,
        treebank=bank.name,
        treebank_hash=bank.hash,
        concept=chosen.name,
        probed=probed,
        classifiers=classifiers,
        penalty=PENALTY,
        strength=float(strength),
        sweeps=[
            asdict(sweep)
            | {
                "pairs": min(sweep.pairs, len(nli.pairs(sweep.task))),
                "erasers": [name for name in ERASERS if name in sweep.erasers],
                "layers": _layers(sweep.layers, probed),
            }
            for sweep in sweeps
        ],
        seed=seed,
    )
    return Manifest(settings, checkpoint.revision, kind="erasure")


def parse_layers(text: str) -> list[int]:
    ranges = [re.fullmatch(r"(\d{1,3})(?:-(\d{1,3}))?", part.strip()) for part in text.split(",")]
    layers = [range(int(each[1]), int(each[2] or each[1]) + 1) if each else range(0) for each in ranges]
    if not all(layers):
        raise HeadscopeError(f"{text[:40]!r} is not a list of layers such as 9,12 or 8-15.")
    return [layer for each in layers for layer in each]


def _check(sweep: Sweep) -> None:
    if sweep.task not in nli.TASKS:
        raise unknown("task", sweep.task, nli.TASKS)
    for name in sweep.erasers or [""]:
        if name not in ERASERS:
            raise unknown("eraser", name, ERASERS)
    if sweep.pairs < 1:
        raise HeadscopeError(f"The limit is the number of pairs to score in each task: 1 or more, not {sweep.pairs}.")


def _layers(wanted: Sequence[int] | None, allowed: Sequence[int]) -> list[int]:
    if wanted is not None and (not wanted or not set(wanted) <= set(allowed)):
        raise HeadscopeError(
            f"Choose layers from {allowed[0]} to {allowed[-1]}, not {', '.join(map(str, wanted)) or 'none'}. "
            "Layers count from 0."
        )
    return sorted({int(layer) for layer in wanted or allowed})
