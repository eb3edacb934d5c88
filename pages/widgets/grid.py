"""The grid of heads to click, with the lesion and its dose, the presets, the typed list, Undo and Reset.

The browser's address owns the mask. These controls change it there (address.js), and Python only reads it, so no
click can be lost or overtaken, and a new session or server knows all that the old one did.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol
from uuid import uuid4

import numpy as np
import streamlit as st

from headscope.core.ablation import Ablation
from headscope.core.analysis.maps import TOP, HeadMap
from headscope.core.data.catalogue import title
from headscope.core.figures.style import diverging_colours
from headscope.core.heads import Mask
from headscope.core.lesions.lesion import Lesion
from headscope.core.lesions.verdict import Verdict
from headscope.core.serving import lesson
from headscope.core.studies.heads import HeadStudy
from headscope.core.studies.lesions import Shelf

from . import url
from .assets import asset

MASK_PARAMETERS = ("off", "lesion", "dose")
"""The parts of the address that say what is switched off. Undo restores them together, and Reset clears them."""
PRESETS = {
    "top": "The paradigm's most valuable heads",
    "bottom": "Its least valuable heads",
    "special": "The heads that matter more here than in other paradigms",
    "random": "As many random heads from the layers of the top ones, new on each click",
}


_ADOPTED = "adopted lesion"


@dataclass(frozen=True)
class Chosen:
    """What the address says is off."""

    heads: Mask
    lesion: Lesion | None
    dose: int
    """How many of the lesion's parts."""

    def ablation(self, off: str) -> Ablation:
        return (
            replace(self.lesion.ablation(self.dose, self.heads), off=off)
            if self.lesion
            else Ablation(self.heads, off=off)
        )


class Read(Protocol):
    def __call__[T](self, name: str, default: T, parse: Callable[[str], T]) -> T: ...


def current(shelf: Shelf, read: Read = url.read) -> Chosen:
    names = shelf.names()
    name = read("lesion", None, lambda text: names[names.index(text)])
    lesion = shelf.get(name) if name else None
    size = lesion.size if lesion else 0
    dose = read("dose", size, lambda text: range(size + 1).index(int(text)))
    return Chosen(read("off", (), shelf.study.grid.parse), lesion, dose)


def adopt(lesion: Lesion) -> None:
    """Have the browser apply this lesion, when the grid is next drawn."""
    st.session_state[_ADOPTED] = lesion.name


def _lesions(shelf: Shelf, paradigm: str) -> list[dict[str, object]]:
    maps = shelf.study.maps()
    found: list[dict[str, object]] = []
    for lesion in sorted(shelf.readable(), key=lambda each: list(Verdict).index(each.verdict)):
        targets = [each.name for each in lesion.paradigms]
        found.append(
            {
                "name": lesion.name,
                "label": f"Lesion: {title(lesion.name)}",
                "group": f"Verdict: {lesion.verdict}",
                "kind": lesion.kind,
                "parts": lesion.parts,
                "perLayer": lesion.shape[1],
                # A lesion of some other piece of grammar would seem to do nothing.
                "paradigm": None if paradigm in targets else lesson.showcase(lesion, maps),
            }
        )
    return found


def preset_orders(study: HeadStudy, paradigm: str) -> dict[str, list[int]]:
    """For each preset that the study allows, all heads in the order in which it takes them."""
    maps = study.maps()
    ranking = maps.mean([paradigm]).ranking
    orders = {"top": ranking.tolist(), "bottom": ranking[::-1].tolist()}
    if len(maps.paradigms) > 1:
        orders["special"] = maps.special([paradigm]).ranking.tolist()
    return orders


def head_grid(shelf: Shelf, paradigm: str, colouring: HeadMap, label: str, ahead: str | None = None) -> None:
    """`colouring` gives the cells their colours, and `label` names its unit. It may change from run to run.

    `ahead` is where the browser can ask for a mask's result. The page's own must have been drawn before this grid.
    """
    study = shelf.study
    grid, parameters = study.grid, [*MASK_PARAMETERS, "n"]
    names = grid.names(range(grid.size))
    shown = np.where(colouring.clear, colouring.values, 0)
    data = {
        "study": study.name,
        "layers": grid.layers,
        "heads": grid.heads,
        "names": names,
        "colours": diverging_colours(shown / (np.abs(shown).max() or 1)),
        "titles": [f"Head {name}. {label}: {value:+.4f}" for name, value in zip(names, colouring.values, strict=True)],
        "presets": [{"rule": rule, "label": rule.title(), "help": words} for rule, words in PRESETS.items()],
        "orders": preset_orders(study, paradigm),
        "count": min(TOP, grid.size),
        "mistyped": f"One of those is not a head. Write layer.head, from {names[0]} to {names[-1]}.",
        "lesions": _lesions(shelf, paradigm),
        "adopted": st.session_state.pop(_ADOPTED, None),
        "ahead": ahead,
        "mask": MASK_PARAMETERS,
        "parameters": parameters,
        "seen": {name: st.query_params.get(name, "") for name in parameters},
        # The browser hears of a run only if something here differs from the last one.
        "run": uuid4().hex,
    }
    script = "".join(asset(f"{name}.js") for name in ("ahead", "address", "lesion", "grid"))
    component = st.components.v2.component("headscope_grid", html=asset("grid.html"), js=script, css=asset("grid.css"))
    component(key="grid", data=data)
