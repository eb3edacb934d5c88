"""Live work on a study's model: the loaded judges, their hidden states, and the answers given before."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache, partial
from hashlib import sha256
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from cachetools import LRUCache

from ..arrays import Bools, Floats
from ..data.task import Item
from ..errors import HeadscopeError, unknown
from ..models import checkpoints
from ..progress import Progress, Step
from ..seeds import digest
from ..store import answers
from ..store.study import Study

if TYPE_CHECKING:
    from ..models.hardware import Hardware
    from ..models.judge import ItemGame, Judge
    from ..models.network import Memo
    from ..models.nli import Nli

MEANS = "means.safetensors"
_ADAPTER = f"adapter/{checkpoints.ADAPTER_WEIGHTS}"
WAYS_OFF = ("zero", "mean")
ALGORITHM = 2
"""Part of every answer's key. Raise it when a change to the model code moves a margin."""
MODEL_BYTES = 2 << 30
"""The models kept loaded, by the size of their weight files. One is kept however large."""
HIDDEN_STATE_BYTES = 256 << 20
"""For each loaded judge."""

T = TypeVar("T")
Report = Callable[[str, float], None]
"""Is told what loading is doing, and roughly what share of it is done."""


def checkpoint_of(study: Study, progress: Progress = True) -> checkpoints.Checkpoint:
    """The study's model, if its weights are those that the study was made with."""
    settings, revision = study.manifest.settings, study.manifest.revision
    if revision is None and not Path(settings.model).is_dir():
        raise HeadscopeError(
            f"The model of the study {study.name!r} is not at {settings.model}. Put it there, or export the study and "
            "import it with the model's folder (`headscope import-study FILE --model FOLDER`)."
        )
    checkpoint = checkpoints.find(settings.model, progress)
    found = weights_hash(checkpoint)
    # Some mirrors serve only a model's main branch, so the stored revision is asked for only once that has moved on.
    if found != settings.weights_sha256 and revision != checkpoint.revision:
        checkpoint = checkpoints.find(settings.model, progress, revision)
        found = weights_hash(checkpoint)
    if found != settings.weights_sha256:
        raise HeadscopeError(
            f"The weights in {checkpoint.folder} are not those that the study {study.name!r} was made with. "
            "Restore them, or make a new study."
        )
    return checkpoint


def weights_hash(checkpoint: checkpoints.Checkpoint) -> str:
    """Hashing takes as long as loading, so it is done again only when a file has been touched."""
    if known := answers.recall(key := digest("weights", checkpoint.stamp)):
        return known.decode(errors="replace")
    answers.remember(key, (found := checkpoint.hash_weights()).encode())
    return found


def fill_of(study: Study, off: str) -> Floats | None:
    """What a head gives when it is off."""
    if off not in WAYS_OFF:
        raise unknown("way to switch heads off", off, WAYS_OFF)
    if off == "zero":
        return None
    if not study.version(MEANS):
        raise HeadscopeError(f"The study {study.name!r} has no mean outputs yet. Let it finish, or switch off by zero.")
    return _means(study, study.version(MEANS))


@lru_cache(maxsize=8)
def _means(study: Study, version: object) -> Floats:
    try:
        return study.arrays(MEANS)["means"]
    except KeyError as error:
        raise study.damaged(MEANS) from error


def stamp(study: Study) -> object:
    """Changes when a study is made again under the same name, or gains a part that live work reads."""
    files = [_ADAPTER, MEANS, "probes.parquet", "pairs.parquet"]
    return study.manifest.settings.weights_sha256, *map(study.version, files)


def has_adapter(study: Study) -> bool:
    return study.version(_ADAPTER) is not None


def load_judge(study: Study, checkpoint: checkpoints.Checkpoint, hardware: Hardware) -> Judge:
    from ..models.classifier import Classifier
    from ..models.likelihood import Likelihood

    if study.settings.judge == "likelihood":
        return Likelihood(checkpoint, hardware)
    return Classifier(checkpoint, study.adapter, hardware)


def judge_key(study: Study) -> str:
    if study.settings.judge == "likelihood":
        return digest(study.settings.weights_sha256, "likelihood")
    if not has_adapter(study):
        raise HeadscopeError(f"The study {study.name!r} has not finished training. Resume it, or wait.")
    return digest(study.settings.weights_sha256, _file_hash(study.folder / _ADAPTER, study.version(_ADAPTER)))


@lru_cache(maxsize=64)
def _file_hash(path: Path, version: object) -> str:
    return sha256(path.read_bytes()).hexdigest()


class Lab:
    def __init__(self, report: Report | None = None, between: Callable[[], None] = lambda: None) -> None:
        self._report, self.between = report, between
        self._loaded: LRUCache[str, tuple[Any, Memo, int]] = LRUCache(MODEL_BYTES, lambda entry: entry[2])
        self._lock = RLock()

    def report(self, doing: str, share: float) -> None:
        if self._report:
            self._report(doing, share)

    @cached_property
    def hardware(self) -> Hardware:
        self.report("Starting PyTorch", 0.05)
        from ..models.hardware import detect

        return detect()

    def judge(self, study: Study) -> Judge:
        return self._judge(study)[0]

    def _judge(self, study: Study) -> tuple[Judge, Memo]:
        return self._load(judge_key(study), study, partial(load_judge, study))

    def nli(self, study: Study) -> Nli:
        def load(checkpoint: checkpoints.Checkpoint, hardware: Hardware) -> Nli:
            from ..models.nli import Nli

            return Nli(checkpoint, hardware)

        return self._load(digest(study.erasure.weights_sha256, "nli"), study, load)[0]

    def _load(self, key: str, study: Study, load: Callable[[checkpoints.Checkpoint, Hardware], T]) -> tuple[T, Memo]:
        def downloading(step: Step) -> None:
            self.report(f"{step.title}: {step.done} of {step.total} MB", 0.2 + 0.5 * step.done / step.total)

        with self._lock:
            if key not in self._loaded:
                hardware = self.hardware
                self.report("Finding the model", 0.2)
                checkpoint = checkpoint_of(study, downloading if self._report else True)
                self.report("Loading the weights", 0.7)
                memo: Memo = LRUCache(HIDDEN_STATE_BYTES, lambda state: state.hidden.nbytes)
                self._loaded[key] = load(checkpoint, hardware), memo, min(checkpoint.size, MODEL_BYTES)
            return self._loaded[key][:2]

    def game(self, study: Study, items: Sequence[Item], off: str, *, keep_states: bool = False) -> ItemGame:
        judge, memo = self._judge(study)
        from ..models.judge import ItemGame

        fill = fill_of(study, off)
        return ItemGame(judge, items, fill=fill, memo=memo if keep_states else None, between=self.between)

    def margins(self, study: Study, items: Sequence[Item], on: Bools, off: str, *, keep_states: bool = True) -> Floats:
        """Each item's margin with the heads in its row of `on`. An answer given before needs no model.

        `keep_states` makes the next mask on these items cheap, at the cost of the states that were kept for others.
        """
        if (margins := self.recall(study, items, on, off)) is None:
            with self._lock:
                margins = self.game(study, items, off, keep_states=keep_states).margins(np.arange(len(items)), on)
            answers.remember(self._key(study, items, on, off), margins.tobytes())
        return margins

    def recall(self, study: Study, items: Sequence[Item], on: Bools, off: str) -> Floats | None:
        stored = answers.recall(self._key(study, items, on, off))
        return np.frombuffer(stored, np.float32) if stored and len(stored) == 4 * len(items) else None

    def _key(self, study: Study, items: Sequence[Item], on: Bools, off: str) -> str:
        fill = fill_of(study, off)
        filling = None if fill is None or on.all() else sha256(fill.tobytes()).hexdigest()
        return digest(ALGORITHM, judge_key(study), self.hardware, items, np.packbits(on).tobytes().hex(), filling)


@cache
def shared_lab() -> Lab:
    """The lab of the command line and the Python API, so that a second call finds its model loaded."""
    return Lab()
