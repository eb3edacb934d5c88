"""A new judge and a new table, each as docs/development.md says to write one."""

from dataclasses import replace

import pandas as pd

from headscope.core.models.judges.likelihood import Likelihood


class PerToken(Likelihood):
    """Log-probability for each token, so that the shorter sentence has no advantage."""

    def scored(self, item):
        return [replace(term, weight=term.weight / len(term.places)) for term in super().scored(item)]


def lengths(lab, study, paradigm):
    tokens = [len(lab.judge(study).tokenizer.encode(sentence)) for sentence in paradigm.good]
    return {"lengths": pd.DataFrame({"longest": [max(tokens)]})}
