"""Every head's attention over a treebank."""

from collections.abc import Iterator, Sequence

import pandas as pd

from ..analysis import profiles
from ..arrays import Floats
from ..data.treebank import EWT, Sentence, Treebank
from ..errors import HeadscopeError
from ..progress import Progress, bar
from ..seeds import digest
from ..studies.heads import HeadStudy
from .lab import Lab
lazy from ..models.attention import word_attention

WORDS = 20_000
"""A larger treebank is sampled."""
LENGTHS = range(3, 41)
"""Of the sentences that are read, in words."""


def profile(lab: Lab, study: HeadStudy, treebank: Treebank, progress: Progress = False) -> pd.DataFrame:
    """A row for each head, relation and direction. Only a user's own treebank gives its sentences as examples."""
    judge = lab.judge(study)
    sample, words = [], 0
    for sentence in sorted(treebank.sentences(), key=lambda each: digest("profile", each.text)):
        if words >= WORDS:
            break
        if len(sentence.words) in LENGTHS and len(judge.tokenizer.encode(sentence.text)) < judge.network.max_tokens:
            sample.append(sentence)
            words += len(sentence.words)

    def attentions() -> Iterator[Floats]:
        spans = [(sentence.text, [word.span for word in sentence.words]) for sentence in sample]
        with bar(progress, "Reading the treebank", "sentence", 0, len(sample)) as shown:
            for weights in word_attention(judge, spans, between=lab.between) if sample else ():
                yield weights
                shown.update()

    rows = profiles.profile(sample, attentions())
    if rows.empty:
        raise HeadscopeError(
            f"No relation occurs {profiles.FEWEST_CASES} times in this treebank's sentences of {LENGTHS[0]} to "
            f"{LENGTHS[-1]} words.",
            "Choose a larger treebank.",
        )
    return rows if treebank.name == EWT else rows.merge(_examples(sample), on="relation", how="left")


def _examples(sample: Sequence[Sentence]) -> pd.DataFrame:
    """For each relation, the shortest sentence that has it, and where its two words are."""
    rows = [
        (word.relation, sentence.text, *word.span, *sentence.words[word.head - 1].span)
        for sentence in sorted(sample, key=lambda each: len(each.text))
        for word in sentence.words
        if word.head
    ]
    columns = ["relation", "example", "dependent_start", "dependent_end", "governor_start", "governor_end"]
    return pd.DataFrame(rows, columns=columns).drop_duplicates("relation")
