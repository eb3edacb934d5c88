"""A study as one web page that needs nothing else."""

from collections.abc import Iterator
from html import escape

import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from ..analysis import pruning
from ..data.catalogue import title
from ..data.nli import TASKS
from ..erasure.erasers import usual
from ..figures import clusters, erasure, heads
from ..figures import pruning as pruning_figures
from ..pipelines import clustering, erasure_results, results
from ..store.study import Study
from . import methods

MOST_MAPS = 24
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #111; background: white; max-width: 62rem; margin: 2rem auto;
padding: 0 1rem } figure { display: inline-block; margin: 0 0 1rem; width: min(100%, 30rem); break-inside: avoid }
figure.wide { width: 100% } table { border-collapse: collapse } td, th { text-align: left; padding: .2rem 1rem .2rem 0;
border-bottom: 1px solid #ddd }"""


def page(study: Study) -> str:
    body = list(_heads(study) if study.manifest.kind == "heads" else _erasure(study))
    unfinished = "" if study.status == "complete" else " The study is not finished, so some results are missing."
    listed = "".join(f"<li>{escape(reference)}</li>" for reference in methods.references(study))
    return (
        f"<!doctype html><html lang='en'><meta charset='utf-8'><meta name='viewport' content='width=device-width'>"
        f"<title>{escape(study.name)} · Headscope</title><style>{_STYLE}</style><script>{get_plotlyjs()}</script>"
        "<h1>Headscope study "
        f"{escape(study.name)}</h1>{_text(f'{methods.judged_by(study)}.{unfinished}')}{''.join(body)}<h2>Methods</h2>{_text(methods.paragraph(study))}<h2>References</h2><ul>{listed}</ul></html>"
    )


def _text(words: str) -> str:
    return f"<p>{escape(words)}</p>"


def _figure(figure: go.Figure, wide: bool = False) -> str:
    config = {"displaylogo": False, "modeBarButtons": [["toImage"]], "toImageButtonOptions": {"format": "svg"}}
    drawn = figure.update_layout(template="plotly_white").to_html(config, include_plotlyjs=False, full_html=False)
    return f"<figure class='{'wide' * wide}'>{drawn}</figure>"


def _table(rows: pd.DataFrame) -> str:
    return rows.to_html(index=False, border=0, float_format="{:.3g}".format, na_rep="–")


def _heads(study: Study) -> Iterator[str]:
    maps, accuracy = results.maps(study), results.accuracy(study)
    yield "<h2>Head values</h2>" + _text("Orange heads help, and blue ones hurt. A dot cannot be told from zero.")
    yield from (_text(warning) for warning in results.warnings(study, maps.paradigms))
    topics = maps.paradigms if len(maps.paradigms) <= MOST_MAPS else list(dict.fromkeys(maps.phenomena.values()))
    for topic in topics[:MOST_MAPS]:
        yield _figure(heads.heatmap(maps.mean(maps.members(topic)), title(topic), height=360))
    if len(topics) > MOST_MAPS:
        yield _text(f"These are the first {MOST_MAPS} of {len(topics)} phenomena.")
    yield "<h2>Accuracy</h2>" + _figure(heads.accuracy(accuracy), wide=True)
    if study.has("curves"):
        curve = pruning.curve(results.curves(study))
        yield "<h2>Pruning</h2>" + _figure(pruning_figures.curve(curve, "Mean over paradigms"), wide=True)
    if len(maps.paradigms) > 3:
        grouping = clustering.group(study)
        points, method = grouping.plane()
        yield f"<h2>Clusters (k = {grouping.k})</h2>"
        yield _figure(clusters.plane(grouping.table().assign(x=points[:, 0], y=points[:, 1]), "cluster", method), True)
        members = ["; ".join(map(title, grouping.members(cluster))) for cluster in grouping.groups]
        table = grouping.overview()[["cluster", "name", "firmness"]].assign(members=members)
        if set(maps.paradigms) <= study.finished("cross-pruning"):
            table.insert(3, "p of sharing heads (Holm)", grouping.tests()["p_adjusted"])
        yield _table(table)


def _erasure(study: Study) -> Iterator[str]:
    probes = erasure_results.probes(study)
    yield "<h2>Probes</h2>" + _text("Held-out accuracy of each classifier, and of a second series after the first.")
    yield _figure(erasure.probes(probes, "accuracy", "While directions are removed"))
    yield _figure(erasure.probes(probes, "after_null", "After all are removed"))
    if study.has("items"):
        yield "<h2>What the model loses</h2>" + _text(erasure_results.conclusion(study))
        for task, scored in erasure_results.scored(study).items():
            yield _figure(erasure.accuracy(erasure_results.compared(study, task, usual(scored)), TASKS[task]))
        yield _text("The dotted line is the unedited model, and bands are paired 95% intervals.")
