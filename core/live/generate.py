"""What the whole model and the pruned model write after the same prompt."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

import pandas as pd

from ..ablation import Ablation
from ..checks import check_count
from ..errors import HeadscopeError
from ..progress import Step
from ..studies.heads import HeadStudy
from .entail import typed
from .lab import Lab
lazy from ..models import generation
lazy from ..models.scorer import gates_for

MODELS = ("whole", "pruned")
USUAL_WORDS, MOST_WORDS = 12, 500
_TOKENS_PER_WORD = 8
"""At most, so that a model which never writes a space still stops."""


@dataclass(frozen=True)
class Utterance:
    before: str
    written: str
    after: str = ""
    """The rest of a sentence whose blank was filled."""
    likeliest: tuple[tuple[tuple[str, float], ...], ...] = ()
    """For each token that was written, the likeliest ones there and their probabilities. The first is that token."""

    @property
    def text(self) -> str:
        return self.before + self.written + self.after


def speak(lab: Lab, study: HeadStudy, prompt: str, ablation: Ablation, words: int) -> tuple[Utterance, Utterance]:
    """A causal model goes on for so many words, always with its likeliest token. A masked model fills one blank.

    The two models take turns, and `lab.tell` hears what they have written so far. The prompt is never stored.
    """
    prompt = typed(prompt, "prompt")
    check_count("The number of words", words)
    if words > MOST_WORDS:
        raise HeadscopeError(f"At most {MOST_WORDS} words can be written, not {words}.", "Ask for fewer.")
    asked = [Ablation(off="zero"), ablation][: 1 if ablation.is_empty else 2]
    latest = [Utterance(prompt, "")] * len(asked)
    for step, found in enumerate(zip_longest(*(_growing(lab, study, prompt, each, words) for each in asked))):
        latest = [new or old for new, old in zip(found, latest, strict=True)]
        lab.tell(Step("Writing", "tokens", step + 1, words, None, (latest[0].written, latest[-1].written)))
    return latest[0], latest[-1]


def _growing(lab: Lab, study: HeadStudy, prompt: str, ablation: Ablation, words: int) -> Iterator[Utterance]:
    judge = lab.language_model(study)
    gates = gates_for(judge.network, ablation, lab.means(study, ablation.off))
    if not judge.causal:
        fillers = tuple((each.text, each.probability) for each in generation.fillers(judge, prompt, gates))
        before, after = generation.BLANK.split(prompt)
        yield Utterance(before, fillers[0][0].strip(), after, (fillers,))
        return
    said = Utterance(prompt, "")
    for step in generation.continuation(judge, prompt, gates, tokens=words * _TOKENS_PER_WORD, between=lab.between):
        if len((said.written + step.text).split()) > words:
            return
        likeliest = tuple((each.text, each.probability) for each in step.likeliest)
        yield (said := Utterance(prompt, said.written + step.text, "", (*said.likeliest, likeliest)))


def parting(whole: Utterance, pruned: Utterance) -> int:
    """The first token that the two models write differently; the first of all if they never do."""
    pairs = enumerate(zip(whole.likeliest, pruned.likeliest, strict=False))
    return next((place for place, (one, other) in pairs if one[0][0] != other[0][0]), 0)


def likeliest_table(both: tuple[Utterance, Utterance]) -> pd.DataFrame:
    rows = [
        (model, step + 1, rank + 1, token, probability)
        for model, utterance in zip(MODELS, both, strict=True)
        for step, likeliest in enumerate(utterance.likeliest)
        for rank, (token, probability) in enumerate(likeliest)
    ]
    return pd.DataFrame(rows, columns=["model", "step", "rank", "token", "probability"])
