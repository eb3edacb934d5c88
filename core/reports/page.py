"""A study as one web page that needs nothing else."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import plotly.graph_objects as go
from jinja2 import Environment, FileSystemLoader
from plotly.offline import get_plotlyjs

from ..figures import saving
from ..lesions.lesion import Lesion
from ..studies.erasure import ErasureStudy
from ..studies.heads import HeadStudy
from ..studies.study import Status
from . import methods, references, sections


def page(study: HeadStudy | ErasureStudy, among: Iterable[HeadStudy] = (), lesions: Sequence[Lesion] = ()) -> str:
    """A sibling of the study is looked for `among` these."""
    if faults := study.store.faults():
        raise study.store.damaged(faults[0])
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)
    templates.filters["drawn"] = _drawn
    shown = (
        sections.of_heads(study, list(among), lesions) if isinstance(study, HeadStudy) else sections.of_erasure(study)
    )
    return templates.get_template("page.html").render(
        name=study.name,
        judged_by=methods.judged_by(study),
        credit=f"{methods.judged_by(study)}. Headscope study {study.name}.",
        complete=study.status is Status.COMPLETE,
        sections=shown,
        methods=methods.paragraph(study),
        references=references.references(study),
        bibtex=references.bibtex(),
        plotly=get_plotlyjs(),
        saving=saving.script(),
    )


def _drawn(figure: go.Figure) -> str:
    figure.update_layout(template="plotly_white")
    return str(figure.to_html({"displayModeBar": False}, include_plotlyjs=False, full_html=False))
