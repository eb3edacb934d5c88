"""Parts of a page that fill in as the live worker answers.

The page draws everything else first and then waits here. Streamlit ends a waiting script as soon as the reader does
anything, and an answer is drawn the moment it exists, which polling on a timer could not do.
"""

from collections.abc import Callable, Sequence
from typing import Any
from uuid import uuid4

import streamlit as st

from headscope.core.errors import HeadscopeError, explained
from headscope.core.serving.worker import Answer, Question, shared_worker

from . import text

TICK_SECONDS = 0.1
BUSY = 3
"""With so many visitors ahead, the page says so."""


class Live:
    def __init__(self) -> None:
        self.worker = shared_worker()
        self._parts: list[tuple[Any, Sequence[Question[Any]], Callable[[], None]]] = []
        self._failed = False
        self._drawn: dict[int, object] = {}
        self._answers: dict[Question[Any], Answer[Any]] = {}
        """What parts are drawn from. An answer that comes during a drawing waits for the next one."""

    def answered(self, question: Question[Any]) -> bool:
        return question in self._answers

    def value[T](self, question: Question[T]) -> T | None:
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

    def show[T](self, question: Question[T], draw: Callable[[T], None], doing: str, *, quiet: bool = False) -> None:
        """A part for one answer. A `quiet` one leaves errors and loading to another to report."""

        def either() -> None:
            if (value := self.value(question)) is not None:
                draw(value)
            elif not quiet:
                self.status([question], doing)
            elif not self.error(question):
                text.caption(doing)

        self.part([question], either)

    def needed[T](self, question: Question[T], doing: str) -> T | None:
        """An answer that controls are made from. Until it is there this gives None, and then the page runs again."""
        if (answer := self.worker.answer(question)) and answer.value is not None:
            return answer.value
        self.show(question, lambda _: st.rerun(), doing)
        return None

    def status(self, questions: Sequence[Question[Any]], doing: str) -> None:
        """Why some answers are not here: an error, a model that is loading, a queue, or just the work."""
        if error := self.error(*questions):
            text.notice(explained(error).on_page)
            self._failed = True
        elif not all(map(self.answered, questions)):
            if loading := self.worker.loading:
                text.progress(loading[1], loading[0])
            elif step := next(filter(None, map(self.worker.step, questions)), None):
                text.progress(step.done / max(step.total, 1), f"{step.title}: {step.done} of {step.total} {step.unit}")
            else:
                text.caption(self.queue() or doing)

    def queue(self) -> str:
        ahead = self.worker.ahead(self._visitor)
        return f"The server is busy: {ahead} ahead of you. Your answer will come." if ahead >= BUSY else ""

    def finish(self) -> None:
        while waiting := self._refresh():
            self._ask()
            self.worker.wait(waiting, TICK_SECONDS)
        self._ask()
        if self._failed:
            st.button("Try again", on_click=self.worker.forget_errors)

    def leave(self) -> None:
        """Stop the work at once, and not only when the page is found to be gone."""
        self.worker.want(self._visitor, [])

    @property
    def _visitor(self) -> str:
        # Touching the session's state is also where Streamlit stops a script that has been replaced.
        return str(st.session_state.setdefault("visitor", uuid4().hex))

    def _ask(self) -> None:
        self.worker.want(self._visitor, [*questions for _, questions, _ in self._parts])

    def _refresh(self) -> list[Question[Any]]:
        waiting = []
        for index, (place, questions, draw) in enumerate(self._parts):
            self._answers |= {question: answer for question in questions if (answer := self.worker.answer(question))}
            unanswered = [question for question in questions if not self.answered(question)]
            doing = unanswered and (self.worker.loading, *map(self.worker.step, unanswered))
            state = (len(unanswered), doing, unanswered and unanswered == [*questions] and self.queue())
            if self._drawn.get(index) != state:
                self._drawn[index] = state
                # A container keeps the children of the one it replaces, which would leave an old answer on show.
                with place.empty().container():
                    draw()
            waiting += unanswered
        return waiting
