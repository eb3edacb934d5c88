"""Parts of a page that fill in as the live worker answers.

The page draws everything else first and then waits here. Streamlit ends a waiting script as soon as the reader does
anything, and an answer is drawn the moment it exists, which polling on a timer could not do.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from uuid import uuid4

import streamlit as st

from headscope.core.errors import HeadscopeError
from headscope.core.pipelines.live import Answer, Question, shared_worker

T = TypeVar("T")
TICK_SECONDS = 0.1


class Live:
    def __init__(self) -> None:
        self.worker = shared_worker()
        self._parts: list[tuple[Any, Sequence[Question[Any]], Callable[[], None]]] = []
        self._drawn: dict[int, object] = {}
        self._answers: dict[Question[Any], Answer[Any]] = {}
        """What parts are drawn from. An answer that comes during a drawing waits for the next one."""

    def answered(self, question: Question[Any]) -> bool:
        return question in self._answers

    def value(self, question: Question[T]) -> T | None:
        return self._answers.get(question, Answer()).value

    def error(self, *questions: Question[Any]) -> HeadscopeError | None:
        """The first error among these questions, or among all if none is named."""
        answers = (self._answers.get(question, Answer()) for question in questions or self._answers)
        return next((answer.error for answer in answers if answer.error), None)

    def part(self, questions: Sequence[Question[Any]], draw: Callable[[], None]) -> None:
        """Call `draw` here now, and again in the same place whenever one of the questions is answered."""
        self._parts.append((st.empty(), questions, draw))
        self._ask()
        self._refresh()

    def finish(self) -> None:
        while waiting := self._refresh():
            self._ask()
            self.worker.wait(waiting, TICK_SECONDS)
        self._ask()

    def _ask(self) -> None:
        # Touching the session's state is also where Streamlit stops a script that has been replaced.
        visitor = st.session_state.setdefault("visitor", uuid4().hex)
        self.worker.want(visitor, [question for _, questions, _ in self._parts for question in questions])

    def _refresh(self) -> list[Question[Any]]:
        waiting = []
        for index, (place, questions, draw) in enumerate(self._parts):
            self._answers |= {question: answer for question in questions if (answer := self.worker.answer(question))}
            unanswered = [question for question in questions if not self.answered(question)]
            state = (len(unanswered), self.worker.loading if unanswered else None)
            if self._drawn.get(index) != state:
                self._drawn[index] = state
                # A container keeps the children of the one it replaces, which would leave an old answer on show.
                with place.empty().container():
                    draw()
            waiting += unanswered
        return waiting
