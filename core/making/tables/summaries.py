"""What is computed once for a whole study, with no model: two controls that see only words, and the flat map."""

import pandas as pd

from ...analysis import scaling
from ...analysis.bigrams import bigram_margins
from ...analysis.pruning import credit
from ...live.lab import Lab
from ...studies.heads import HeadStudy


def words(_: Lab, study: HeadStudy) -> pd.DataFrame:
    suite, names, sides = study.suite(), list(study.settings.paradigms), []
    for name in names:
        terms = [*item.terms for item in suite.paradigm(name).items("attribution")]
        sides.append(([t.sentence for t in terms if t.weight > 0], [t.sentence for t in terms if t.weight < 0]))
    return pd.DataFrame({"paradigm": names, "point": list(scaling.word_points(sides).astype("float32"))})


def bigrams(_: Lab, study: HeadStudy) -> pd.DataFrame:
    """What a model of word bigrams gets, when it is trained on the classifier's pairs and tested on the same."""
    suite = study.suite()
    training = [*suite.paradigm(name).items("training", permuted=True) for name in suite.select()]
    tested = [(name, item) for name in study.settings.paradigms for item in suite.paradigm(name).items("development")]
    margins = bigram_margins([(i.good, i.bad) for i in training], [(i.good, i.bad) for _, i in tested])
    ties = pd.Series([item.good == item.bad for _, item in tested]).to_numpy()
    rows = pd.DataFrame({"paradigm": [name for name, _ in tested], "accuracy": credit(margins, ties)})
    return rows.groupby("paradigm", sort=False).mean().reset_index()


def umap(_: Lab, study: HeadStudy) -> pd.DataFrame:
    maps, planes = study.maps(), []
    for name in scaling.SCALINGS:
        x, y = scaling.umap_plane(scaling.scale(maps.values, name)).T
        planes.append(pd.DataFrame({"paradigm": maps.paradigms, "scaling": name, "x": x, "y": y}))
    return pd.concat(planes)
