"""The Pruning page's view of a design: surprisal by region, before and after."""

import pandas as pd

from headscope.core.live.score import BeforeAndAfter
from headscope.core.serving.questions import Regions, Score
from headscope.pages.widgets import downloads, surprisals, text
from headscope.pages.widgets.live import Live


def regions(live: Live, score: Score) -> None:
    def draw(found: BeforeAndAfter) -> None:
        surprisals.by_region(score.paradigm, found.before, found.after, text.parts(score.ablation))
        if score.cross_fitted():
            text.caption("These items made the map, so each half of them is scored under the other half's heads.")
        models = {"whole": found.before} | ({"pruned": found.after} if found.after else {})
        summaries = [each.summary().set_index("formula").to_dict("index") for each in models.values()]
        rows = [
            (formula, *(surprisals.holds(each[formula]) for each in summaries), surprisals.chance(row))
            for formula, row in summaries[0].items()
        ]
        text.table(["Formula", *(f"Holds in the {name} model" for name in models), "Chance"], rows)
        text.caption(f"{surprisals.CHANCE} The mean margin at the top is the sum of the effects, in nats.")
        downloads.save("words", pd.concat([each.words().assign(model=name) for name, each in models.items()]))

    live.show(Regions(score), draw, "Scoring each region…")
