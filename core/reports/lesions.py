"""What a report, and a page, say in words about a study's lesions."""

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
