"""The one thread that runs models for the dashboard.

A page says what it wants and reads answers by question, so it can never be handed the answer to an older one. A
visitor's newest wishes replace their older ones, and work that nobody wants any more stops at the next layer.
"""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Condition, Thread
from typing import Any, Protocol

from cachetools import LRUCache, cached

from ..errors import HeadscopeError
from ..live.lab import Lab
from ..progress import Step

PATIENCE_SECONDS = 10
"""Wishes that are not renewed for this long are those of a closed tab."""
DRAWING_SECONDS = 0.25
"""After an answer, less urgent work waits so long. It would take the cores from the browser that draws that answer."""
ANSWERS_KEPT = 2000
MOST_INTERRUPTIONS = 2
"""After so many fresh starts a question runs to its end, or a busy class would never let it finish."""


class Question[T](Protocol):
    """A hashable value. Equal questions are computed once."""

    @property
    def priority(self) -> int:
        """Lower goes first, and interrupts higher."""
        ...

    def answer(self, lab: Lab) -> T: ...


class Resumable:
    """A question whose steps are remembered. It loses little by a fresh start, so urgent work always interrupts it."""


class Pausable:
    """A long question that would lose all by a fresh start. At each step that it tells of, it lets others go first."""


@dataclass(frozen=True)
class Answer[T]:
    value: T | None = None
    error: HeadscopeError | None = None


@dataclass
class _Wishes:
    questions: Sequence[Question[Any]] = ()
    renewed: float = 0
    served: float = field(default_factory=time.monotonic)


class _InterruptedError(Exception):
    pass


class Worker:
    def __init__(self) -> None:
        self.loading: tuple[str, float] | None = None
        """What model loading is doing, and its share done; None when nothing is loading."""
        self.lab = Lab(self._report, self._between, tell=self._tell)
        self._steps: dict[Question[Any] | None, Step] = {}
        self._changed = Condition()
        self._wishes: dict[str, _Wishes] = {}
        self._answers: LRUCache[Question[Any], Answer[Any]] = LRUCache(ANSWERS_KEPT)
        self._interruptions: LRUCache[Question[Any], int] = LRUCache(100)
        self._current: Question[Any] | None = None
        self._last = math.inf, 0.0
        """The priority of the last answer, and when it was given."""
        Thread(target=self._serve, name="headscope-live", daemon=True).start()

    def want(self, visitor: str, questions: Sequence[Question[Any]], *, standing: bool = False) -> None:
        """Replace the visitor's wishes. At each priority, whoever was served longest ago goes first.

        `standing` wishes need no renewal.
        """
        with self._changed:
            wishes = self._wishes.setdefault(visitor, _Wishes())
            wishes.questions, wishes.renewed = questions, math.inf if standing else time.monotonic()
            self._changed.notify_all()

    def answer[T](self, question: Question[T]) -> Answer[T] | None:
        with self._changed:
            return self._answers.get(question)

    def step(self, question: Question[Any]) -> Step | None:
        """How far a long question has got, if it is being answered now and has said."""
        return self._steps.get(question)

    def ahead(self, visitor: str) -> int:
        """How many other visitors will be served before this one."""
        with self._changed:
            order = list({id(wishes): wishes for _, wishes in self._queue()}.values())
            return next((place for place, wishes in enumerate(order) if wishes is self._wishes.get(visitor)), 0)

    def wait(self, questions: Sequence[Question[Any]], seconds: float) -> None:
        """Return when one of these questions has an answer, or after this long."""
        with self._changed:
            self._changed.wait_for(lambda: any(question in self._answers for question in questions), seconds)

    def forget_errors(self) -> None:
        """Let failed questions be asked again, say once the network is back."""
        with self._changed:
            for question in [question for question, answer in self._answers.items() if answer.error]:
                del self._answers[question]
            self._changed.notify_all()

    def _open(self, wishes: _Wishes) -> list[Question[Any]]:
        return [question for question in wishes.questions if question not in self._answers]

    def _queue(self) -> list[tuple[Question[Any], _Wishes]]:
        now = time.monotonic()
        self._wishes = {name: each for name, each in self._wishes.items() if now - each.renewed < PATIENCE_SECONDS}
        waiting = [(question, wishes) for wishes in self._wishes.values() for question in self._open(wishes)]
        return sorted(waiting, key=lambda entry: (entry[0].priority, entry[1].served))

    def _next(self) -> tuple[Question[Any], _Wishes]:
        with self._changed:
            while True:
                question, wishes = self._changed.wait_for(self._queue)[0]
                priority, answered = self._last
                if question.priority <= priority or (pause := answered + DRAWING_SECONDS - time.monotonic()) <= 0:
                    return question, wishes
                self._changed.wait(pause)

    def _serve(self) -> None:
        while True:
            self._work_on(*self._next())

    def _work_on(self, question: Question[Any], wishes: _Wishes) -> None:
        paused, self._current = self._current, question
        try:
            answer = Answer(question.answer(self.lab))
        except _InterruptedError:
            self._interruptions[question] = self._interruptions.get(question, 0) + 1
            return
        except HeadscopeError as error:
            answer = Answer(error=error)
        except Exception as error:  # One failed question must not end live work for everybody.
            logging.getLogger(__name__).exception("Live work failed")
            answer = Answer(error=HeadscopeError(f"The model failed ({type(error).__name__}: {error})."))
        finally:
            self.loading, self._current = None, paused
            self._steps.pop(question, None)
        with self._changed:
            self._answers[question] = answer
            wishes.served = time.monotonic()
            self._last = question.priority, wishes.served
            self._changed.notify_all()

    def _report(self, doing: str, share: float) -> None:
        self.loading = doing, share

    def _tell(self, step: Step) -> None:
        self._steps[self._current] = step
        if self._current and isinstance(self._current, Pausable):
            self._give_way(self._current.priority)

    def _give_way(self, priority: int) -> None:
        """Only to those that wait now, so that a busy class cannot keep the paused question from its end."""
        with self._changed:
            waiting = self._queue()
        for question, wishes in waiting:
            if question.priority <= priority and not isinstance(question, Pausable) and not self.answer(question):
                self._work_on(question, wishes)

    def _between(self) -> None:
        self.loading = None
        with self._changed:
            wanted = [question for question, _ in self._queue()]
            if self._current is None or self._current not in wanted:
                raise _InterruptedError
            patient = self._interruptions.get(self._current, 0) < MOST_INTERRUPTIONS
            # A question that was asked on a guess may since have become urgent itself.
            overtaken = wanted[0].priority < self._current.priority and wanted[0] != self._current
            if overtaken and (patient or isinstance(self._current, Resumable)):
                raise _InterruptedError


@cached({}, condition=Condition())
def shared_worker() -> Worker:
    """The server's one worker, however many sessions ask for it at once."""
    return Worker()
