"""Lesions: finding them, and looking at their neurons."""

from collections.abc import Sequence

lazy import pandas as pd

from ..errors import HeadscopeError
from ..progress import Progress, following, note
from ..studies.library import Library
from ..studies.study import Study
lazy from ..heads import listed
lazy from ..lesions import tables
lazy from ..lesions.find import Wish
lazy from ..live import lesion as live
lazy from ..live.lab import shared_lab
lazy from ..live.neurons import driving_words
lazy from ..studies.lesions import Shelf


def lesion(
    study: str | Study,
    target: str,
    *,
    parts: str = "neurons",
    size: int | None = None,
    name: str | None = None,
    progress: Progress = True,
) -> pd.DataFrame:
    """Find `parts` whose loss takes a paradigm or a phenomenon to chance and spares the rest. Gives one row.

    The search stops at chance, or at `size`: by default 200 neurons or 20 heads. The lesion is stored under `name`, by
    default the target's. If the same search was made before, its lesion is given.
    """
    library = Library.usual()
    shelf, wish = Shelf.of(library, library.heads(study)), Wish(parts, size, name)
    stored = live.found_before(shelf, target, wish)
    with following(progress) as report:
        found = stored or live.lesion(shared_lab(), shelf, target, wish, report)
    if progress is True:
        if stored:
            note(f"This search was made before, and gave the lesion {found.name}. A new name makes it run again.")
        note(f"{tables.what_was_spared(found)}\nVerdict: {found.verdict.value}. {found.verdict.meaning}")
    return tables.summary([found])


def neuron(study: str | Study, neurons: str | Sequence[str], *, words: int = 10) -> pd.DataFrame:
    """The words that drive some neurons most. A neuron is named by its layer and its number, as in `8:1532`."""
    if words < 1:
        raise HeadscopeError(f"The number of words to list must be 1 or more, not {words}.")
    if not (names := listed(neurons)):
        raise HeadscopeError("No neuron was named.", "Write layer:number, such as 8:1532.")
    table = driving_words(shared_lab(), Library.usual().heads(study), names, words)
    # The brackets keep a spreadsheet from reading 8:15 as a time.
    return table.assign(neuron="[" + table["neuron"] + "]")
