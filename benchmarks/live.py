"""Live work on GPT-2 with the model loaded: a click, a move of the dose, writing, who takes over, and a profile."""

import statistics
import time
from functools import partial

from headscope.core.ablation import Ablation
from headscope.core.data.treebank import EWT
from headscope.core.live import generate, prune, takeover
from headscope.core.live.lab import Lab
from headscope.core.making.tables.profile import profile
from headscope.core.studies.lesions import find_lesion
from headscope.core.studies.library import Library

from .common import GPT2, empty_home, plain_seconds, show, timed
from .toggles import ours

PARADIGM = "regular_plural_subject_verb_agreement_1"
LESION = "subject_verb_agreement"
PROMPTS = ("The books on the table", "The author of these letters", "Many dogs in the park")


def first_word_seconds(lab: Lab, prompt: str, ablation: Ablation) -> float:
    """Until both the whole and the pruned model have written a token."""
    heard: list[float] = []
    lab.tell = lambda step: heard.append(time.perf_counter())
    start = time.perf_counter()
    generate.speak(lab, GPT2, prompt, ablation, 2)
    return heard[0] - start


def measure() -> dict[str, list[float]]:
    lab, lesion = Lab(), find_lesion(Library.usual(), GPT2, LESION)
    items = tuple(GPT2.suite().paradigm(PARADIGM).items("development"))
    doses = [prune.Trial(items, lesion.ablation(dose, ())) for dose in range(lesion.size, 0, -20)]
    return {
        "A click on a head": [seconds for seconds, _ in ours(lab, GPT2, PARADIGM, "mean")],
        "A move of the dose": [timed(partial(prune.score, lab, GPT2, each, keep_states=True))[0] for each in doses],
        "The first word": [first_word_seconds(lab, prompt, doses[0].ablation) for prompt in PROMPTS],
        "Who takes over": [timed(partial(takeover.contributions, lab, GPT2, each))[0] for each in doses[:3]],
        "A profile from English EWT": [timed(partial(profile, lab, GPT2, EWT, False))[0]],
        "A plain evaluation": [plain_seconds(GPT2, items)],
    }


if __name__ == "__main__":
    with empty_home():
        times = measure()
    show(f"{PARADIGM} (medians)", [{"what": what, "s": statistics.median(each)} for what, each in times.items()])
