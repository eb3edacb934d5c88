"""A judge that knows no grammar: a logistic regression on which words stand next to which."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy from scipy.sparse import diags
lazy from sklearn.feature_extraction.text import CountVectorizer
lazy from sklearn.linear_model import LogisticRegression

from ..arrays import Floats

type Pairs = Sequence[tuple[str, str]]


def bigram_margins(training: Pairs, tested: Pairs) -> Floats:
    """Each tested pair's margin, from how its sentences differ in their words and bigrams."""
    counter = CountVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", dtype=np.float64)
    counter.fit([*pair for pair in training])

    def differences(pairs: Pairs) -> Any:
        return counter.transform([good for good, _ in pairs]) - counter.transform([bad for _, bad in pairs])

    signs = np.resize([1.0, -1.0], len(training))
    model = LogisticRegression(fit_intercept=False, solver="newton-cg", tol=1e-7)
    return np.asarray(model.fit(diags(signs) @ differences(training), signs).decision_function(differences(tested)))
