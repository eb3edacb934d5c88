"""From what a user asks for to the settings of an erasure study. Everything is checked before anything is written."""

import re
from collections.abc import Sequence
from dataclasses import asdict

from ..checks import check_count
from ..data import nli
from ..data.treebank import Concept, balanced, open_treebank
from ..erasure.erasers import ERASERS, check_strength
from ..erasure.probes import PENALTY
from ..errors import HeadscopeError, unknown
from ..models import checkpoints
from ..models.spec import ModelSpec
from ..progress import Progress, note
from ..store.manifest import Manifest
from ..studies.settings import ErasureSettings
from .requests import ErasureRequest, Sweep
lazy from ..models.preflight import examine


def plan(request: ErasureRequest, progress: Progress = True) -> Manifest:
    sweeps = [*(Sweep(task, request.limit, request.erasers) for task in sorted(set(request.tasks))), *request.extra]
    for sweep in sweeps:
        _check(sweep)
    check_strength(request.strength)
    check_count("The seed", request.seed, least=0)
    concept, bank = Concept.named(request.concept), open_treebank(request.treebank)
    balanced(bank.nouns(concept), concept, request.seed)
    for warning in examine(request.model, erasure=True).warnings:
        note(warning)
    checkpoint = checkpoints.find(request.model, progress)
    order, depth = nli.label_order(checkpoint.config, checkpoint.name, request.labels), checkpoint.shape[0]
    probed = _layers(request.layers, range(depth))
    most = checkpoint.config.get("hidden_size", checkpoint.config.get("dim", 768)) // 2
    if not 1 <= request.classifiers <= most:
        raise HeadscopeError(
            f"The number of classifiers must be from 1 to {most} for this model, not {request.classifiers}."
        )
    model = ModelSpec.of(checkpoint)
    settings = ErasureSettings(
        model=model.name,
        revision=None,
        weights_sha256=model.weights_sha256,
        files_sha256=model.files_sha256,
        layers=depth,
        seed=request.seed,
        labels=order,
        treebank=bank.name,
        treebank_hash=bank.hash,
        concept=concept.name,
        probed=probed,
        classifiers=request.classifiers,
        penalty=PENALTY,
        strength=float(request.strength),
        sweeps=[
            asdict(sweep)
            | {
                "pairs": min(sweep.pairs, len(nli.pairs(sweep.task))),
                "erasers": [name for name in ERASERS if name in sweep.erasers],
                "layers": _layers(sweep.layers, probed),
            }
            for sweep in sweeps
        ],
    )
    return Manifest("erasure", asdict(settings), model.commit)


def parse_layers(text: str) -> list[int]:
    ranges = [re.fullmatch(r"(\d{1,3})(?:-(\d{1,3}))?", part.strip()) for part in text.split(",")]
    layers = [range(int(each[1]), int(each[2] or each[1]) + 1) if each else range(0) for each in ranges]
    if not all(layers):
        raise HeadscopeError(f"{text[:40]!r} is not a list of layers such as 9,12 or 8-15.")
    return [*each for each in layers]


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
