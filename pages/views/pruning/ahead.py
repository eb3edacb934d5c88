"""The Pruning page's result ahead of the page: for a click, and for a head on which the pointer rests."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import streamlit as st

from headscope.core.serving.questions import SOON, Model, Score
from headscope.core.serving.worker import shared_worker
from headscope.core.studies.lesions import Shelf
from headscope.pages.widgets import access, grid, shortcut, text

from .readout import tiles

LONGEST_WAIT_SECONDS = 1.5
"""After that the page runs, and says what is taking so long."""
_SETTINGS = ("paradigm", "by", "suite")
"""The parts of the address that decide the result, besides the study and the mask."""


def offer(shelf: Shelf, drawn: Score) -> str | None:
    """The address that scores the page's items under any other mask."""
    study, worker = drawn.study, shared_worker()
    context = {"study": study.name} | {name: st.query_params.get(name, "") for name in _SETTINGS}
    is_owner, in_classroom = access.owner_check(), access.in_classroom()

    def reply(ticket: str, address: Mapping[str, str]) -> str | None:
        if any(address.get(name, "") != value for name, value in context.items()):
            return None
        if not (study.is_shared or is_owner()) or not worker.answer(Model(study)):
            return None
        if (resting := "resting" in address) and in_classroom:  # A class has no time to spare for guesses.
            return None

        def read[T](name: str, default: T, parse: Callable[[str], T]) -> T:
            return parse(address[name]) if name in address else default

        mask = grid.current(shelf, read)
        score = replace(drawn, ablation=mask.ablation(drawn.ablation.off), lesioned=bool(mask.lesion))
        leading = score.leading()
        if resting:
            worker.want(f"{ticket} resting", [replace(leading, priority=SOON)])
            return None
        worker.want(ticket, [leading])
        worker.wait([leading], LONGEST_WAIT_SECONDS)
        if (answer := worker.answer(leading)) is None or answer.value is None:
            return None
        return text.cells(tiles(answer.value.summary.iloc[0].to_dict(), score))

    return shortcut.offer(reply)
