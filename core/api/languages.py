"""Studies of several languages."""

lazy import pandas as pd

from ..progress import Progress, following
from ..studies.library import Library
from ..studies.study import Study
lazy from ..lesions.find import Wish
lazy from ..live import transfer as live
lazy from ..live.lab import shared_lab


def transfer(
    study: str | Study,
    language: str,
    *,
    target: str | None = None,
    parts: str = "neurons",
    size: int | None = None,
    progress: Progress = True,
) -> pd.DataFrame:
    """Find a lesion in one language, and score what it costs each of the others. The lesion is not stored.

    It is of all the constructions that the language shares with another, or of one `target` among them, which is a
    construction or a phenomenon. `parts` and `size` are as for `lesion`.
    """
    opened, wish = Library.usual().heads(study), Wish(parts, size)
    with following(progress) as report:
        return live.transfer(shared_lab(), opened, language, target, wish, report)
