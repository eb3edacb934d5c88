"""The loaded models, their hidden states, and the answers given before."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from threading import RLock
from typing import Any, cast

import numpy as np
from cachetools import LRUCache

from ..ablation import HEADS, Ablation
from ..arrays import Floats
from ..data.task import Item
from ..errors import HeadscopeError
from ..models import checkpoints
from ..models.checkpoints import Checkpoint
from ..models.spec import JudgeSpec, ModelSpec
from ..progress import Progress, Step
from ..seeds import digest
from ..store import answers
from ..studies.erasure import ErasureStudy
from ..studies.heads import HeadStudy
from ..studies.tables import MEANS
lazy from ..models.gates import Means
lazy from ..models.hardware import Hardware, detect
lazy from ..models.judges.base import Judge
lazy from ..models.judges.likelihood import Likelihood
lazy from ..models.network import Memo
lazy from ..models.nli import Nli
lazy from ..models.packing import Tokens
lazy from ..models.scorer import ItemScorer

ALGORITHM = 3
"""Part of every answer's key. Raise it when a change to the model code moves a margin."""
MODEL_BYTES = 2 << 30
"""The models kept loaded, by the size of their weight files. One is kept however large."""
HIDDEN_STATE_BYTES = 384 << 20
"""For each loaded judge."""
ITEMS_FOR_MEANS = 500

type Report = Callable[[str, float], None]
"""Is told what loading is doing, and roughly what share of it is done."""
type Finder = Callable[[ModelSpec, Progress], Checkpoint]


class Lab:
    def __init__(
        self,
        report: Report | None = None,
        between: Callable[[], None] = lambda: None,
        progress: Progress = True,
        find: Finder = ModelSpec.find,
        tell: Callable[[Step], None] = lambda step: None,
    ) -> None:
        """`between` is called between layers, and may raise to abandon the work. Long work reports to `tell`."""
        self.tell = tell
        self._report, self.between, self._progress, self._find = report, between, progress, find
        self._loaded: LRUCache[str, tuple[Any, Memo, int]] = LRUCache(MODEL_BYTES, lambda entry: entry[2])
        self._means: LRUCache[str, Means] = LRUCache(8)
        self._lock = RLock()
        self._last_loaded: Hardware | None = None
        self._notes: dict[str, tuple[str, ...]] = {}

    def report(self, doing: str, share: float) -> None:
        if self._report:
            self._report(doing, share)

    @cached_property
    def hardware(self) -> Hardware:
        self.report("Starting PyTorch", 0.05)
        return detect()

    def _finding(self) -> Progress:
        """Say that a model is being looked for. Returns where its download reports to."""

        def downloading(step: Step) -> None:
            self.report(f"{step.title}: {step.done} of {step.total} MB", 0.2 + 0.5 * step.done / step.total)

        self.report("Finding the model", 0.2)
        return downloading if self._report else self._progress

    @property
    def last_used(self) -> Hardware:
        """The check on loading may have moved a model to another device or precision than the `hardware`'s."""
        return self._last_loaded or self.hardware

    def notes(self, study: HeadStudy) -> tuple[str, ...]:
        """What the check on loading had to change, if the study's model has been loaded."""
        return self._notes.get(study.judge.key, ())

    def checkpoint(self, model: ModelSpec) -> Checkpoint:
        return self._find(model, self._finding())

    def untouched(self, name: str, revision: str | None = None) -> Likelihood:
        """A language model by its name, with no study. A study of the same model shares it."""
        spec = JudgeSpec(ModelSpec.of(checkpoints.find(name, self._finding(), revision), revision), "likelihood")
        return cast("Likelihood", self._by_spec(spec)[0])

    def judge(self, study: HeadStudy) -> Judge:
        return self._judge(study)[0]

    def language_model(self, study: HeadStudy) -> Likelihood:
        if study.settings.judge_kind.trained:
            raise HeadscopeError(
                f"The model of the study {study.name!r} was fine-tuned into a classifier, so it gives no words.",
                "Choose a study of an untouched model, such as gpt2.",
            )
        return cast("Likelihood", self.judge(study))

    def _judge(self, study: HeadStudy) -> tuple[Judge, Memo]:
        return self._by_spec(study.judge)

    def _by_spec(self, spec: JudgeSpec) -> tuple[Judge, Memo]:
        return self._load(spec.key, spec.model, lambda checkpoint: spec.load(self.hardware, checkpoint))

    def nli(self, study: ErasureStudy) -> Nli:
        def load(checkpoint: Checkpoint) -> Nli:
            return Nli(checkpoint, self.hardware)

        return self._load(digest(study.model.key, "nli"), study.model, load)[0]

    def _load[T](self, key: str, model: ModelSpec, load: Callable[[Checkpoint], T]) -> tuple[T, Memo]:
        with self._lock:
            if key not in self._loaded:
                _ = self.hardware
                checkpoint = self.checkpoint(model)
                self.report("Loading the weights", 0.7)
                memo: Memo = LRUCache(HIDDEN_STATE_BYTES, lambda state: min(state.hidden.nbytes, HIDDEN_STATE_BYTES))
                self._loaded[key] = load(checkpoint), memo, min(checkpoint.size, MODEL_BYTES)
                self._last_loaded = self._loaded[key][0].network.hardware
                self._notes[key] = self._loaded[key][0].network.notes
            return self._loaded[key][:2]

    def measure_means(self, study: HeadStudy) -> dict[str, Floats]:
        """The mean outputs of all parts, over some attribution items of each of the study's paradigms."""
        suite, names = study.suite(), study.settings.paradigms
        each = -(-ITEMS_FOR_MEANS // (2 * len(names))) * 2
        items = [*suite.paradigm(name).items("attribution")[:each] for name in names]
        return self.judge(study).mean_outputs(items)

    def means(self, study: HeadStudy, off: str) -> Means | None:
        """What parts give when they are off. A study that has stored no means gets them measured."""
        if off == "zero":
            return None
        with self._lock:
            if (key := _means_key(study)) not in self._means:
                self._means[key] = Means(study.means() or self.measure_means(study))
            return self._means[key]

    def scorer(
        self,
        study: HeadStudy,
        encoded: Sequence[Item] | Sequence[Sequence[Tokens]],
        fixed: Ablation,
        *,
        kind: str = HEADS,
        keep_states: bool = False,
    ) -> ItemScorer:
        """For items, or for what the judge has encoded. The parts in `fixed` are always off, in its way.

        `keep_states` makes the next mask on these items cheap, at the cost of the states that were kept for others.
        """
        judge, memo = self._judge(study)
        sequences = [judge.encode(each) if isinstance(each, Item) else each for each in encoded]
        means, kept = self.means(study, fixed.off), memo if keep_states else None
        return ItemScorer(judge, sequences, kind=kind, fixed=fixed, means=means, memo=kept, between=self.between)

    def remembered(self, study: HeadStudy, question: object, off: str | None, compute: Callable[[], Floats]) -> Floats:
        """What `compute` gives, as a flat array. An answer given before needs no model.

        `question` must spell out all else that the answer depends on. `off` is None if no part is off.
        """
        if (answer := self.recall(study, question, off)) is None:
            with self._lock:
                answer = compute().astype(np.float32).ravel()
            answers.remember(self._key(study, question, off), answer.tobytes())
        return answer

    def recall(self, study: HeadStudy, question: object, off: str | None) -> Floats | None:
        stored = answers.recall(self._key(study, question, off))
        return np.frombuffer(stored, np.float32) if stored else None

    def _key(self, study: HeadStudy, question: object, off: str | None) -> str:
        return digest(ALGORITHM, study.judge.key, self.hardware, question, _means_key(study) if off == "mean" else off)


def _means_key(study: HeadStudy) -> str:
    if entry := study.store.entry(MEANS):
        return entry.sha256
    return digest(study.judge.key, study.settings.suite_hash, *study.settings.paradigms)


@cache
def shared_lab() -> Lab:
    """The lab of the command line and the Python API, so that a second call finds its model loaded."""
    return Lab()
