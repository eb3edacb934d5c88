"""What a report, and a page, say in words about a study's lesions."""

from collections.abc import Iterable

import pandas as pd

from ..data.catalogue import title
from ..lesions.lesion import Lesion
from ..lesions.measure import RANDOM_DRAWS
from ..lesions.verdict import Verdict

AIMED_FOR = (
    "The search aimed for this pattern: it was told to lower its target and to spare the other phenomena. So the "
    "figure shows that the model's parts can be divided in this way, not that they divide so by themselves."
)
METHOD = (
    "Each lesion was found by a greedy search on first-order forecasts of the margins, which were measured again after "
    "every round. It chose the part that lowered the target most for the harm that it was forecast to do to other "
    "phenomena and to fluency, and stopped at chance or at its size. All figures are of pairs and text that the search "
    "never saw. The contrast is the sum of two margins, with the same two forms after both contexts of a model-written "
    f"probe. The random control is the mean over {RANDOM_DRAWS} draws of as many parts from the same layers."
)
VERDICTS = " ".join(f"“{verdict.value.capitalize()}”: {verdict.meaning}" for verdict in Verdict)


def overview(lesions: Iterable[Lesion]) -> pd.DataFrame:
    """A row of text for each lesion, with its controls beside it. A dash marks what could not be measured."""
    rows = []
    for lesion in lesions:
        others, perplexity, contrast = lesion.change("others"), lesion.change("perplexity"), lesion.change("contrast")
        starter = lesion.starter
        rows.append(
            {
                "Lesion": title(lesion.name),
                "Off": f"{lesion.size} {lesion.kind if lesion.size != 1 else lesion.kind.removesuffix('s')}",
                "Target": f"{lesion.accuracy.before:.3f} → {lesion.accuracy.after:.3f}",
                "Points lost elsewhere": f"{100 * others.loss:.1f}" if others else "–",
                "Perplexity": f"{perplexity.ratio - 1:+.1%}" if perplexity else "–",
                "Contrast": f"{contrast.before:.1f} → {contrast.after:.1f}" if contrast else "–",
                "Verdict": lesion.verdict.value,
                "Points lost to random parts": f"{100 * (lesion.accuracy.before - lesion.random.target):.1f}",
                "Starter suite": f"{starter.baseline:.2f} → {starter.pruned:.2f}" if starter else "–",
            }
        )
    return pd.DataFrame(rows)
