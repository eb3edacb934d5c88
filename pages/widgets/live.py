"""Parts of a page that fill in as the live worker answers.

The page draws everything else first and then waits here. Streamlit ends a waiting script as soon as the reader does
anything, and an answer is drawn the moment it exists, which polling on a timer could not do.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from uuid import uuid4

import streamlit as st

from headscope.core.errors import HeadscopeError
from headscope.core.pipelines.live import Question, shared_worker

T = TypeVar("T")
TICK_SECONDS = 0.1


class Live:
    def __init__(self) -> None:
        self.worker = shared_worker()
        self._parts: list[tuple[Any, Sequence[Question[Any]], Callable[[], None]]] = []
        self._drawn: dict[int, object] = {}

    def value(self, question: Question[T]) -> T | None:
        answer = self.worker.answer(question)
        return answer.value if answer else None

    def error(self, *questions: Question[Any]) -> HeadscopeError | None:
        return next((answer.error for answer in map(self.worker.answer, questions) if answer and answer.error), None)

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
            unanswered = [question for question in questions if self.worker.answer(question) is None]
            state = (len(unanswered), self.worker.loading if unanswered else None)
            if self._drawn.get(index) != state:
                self._drawn[index] = state
                # A container keeps the children of the one it replaces, which would leave an old answer on show.
                with place.empty().container():
                    draw()
            waiting += unanswered
        return waiting
