"""The Learn page. Its steps on heads read a tiny study, in the bundled one's place."""

import re

import pytest

from headscope import core
from headscope.core.analysis import coalitions
from headscope.core.making import run
from headscope.core.making.requests import HeadsRequest
from headscope.core.studies.bundled import LESSON, LESSON_PARADIGMS
from headscope.core.studies.library import Library
from headscope.core.studies.study import Study
from headscope.pages.widgets import access, frame

from .. import tiny
from .visiting import charts, read, visit


@pytest.fixture(scope="module")
def tiny_library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lesson")
    library, model = Library(folder / "home", folder / "cache"), tiny.save_model(folder / "model", "gpt2", layers=3)
    method = core.Fast(least=40, most=40, flips=20)
    request = HeadsRequest(LESSON, str(model), suite="starter", paradigms=LESSON_PARADIGMS, method=method)
    run.attribute(request, library, Study(LESSON, library.bundled / LESSON), False, optional=("coalitions",))
    return library


@pytest.fixture
def lesson(tiny_library, monkeypatch):
    monkeypatch.setattr(access, "library", lambda: tiny_library)
    return tiny_library.heads(LESSON)


@pytest.mark.parametrize(
    "step", ["head", "shapley", "sampling", "predict", "lesions", "clusters", "nullspace", "controls"]
)
def test_each_step_has_a_figure_or_table_an_answer_and_links_that_name_their_study(no_blimp, request, step):
    if step in ("shapley", "sampling", "predict"):
        request.getfixturevalue("lesson")
    app = visit("Learn", step=step, reveal=1)
    assert charts(app) == (0 if step == "shapley" else 1)
    assert ("all 16 coalitions" in read(app)) == (step == "shapley")
    assert ("you said 90%" if step == "predict" else "Show the answer") in read(app)
    assert {"study=" in link.proto.query_string for link in app.get("page_link")[len(frame.PAGES) :]} == {True}
    assert "hs-notice" not in read(app)


def test_values_match_the_definition():
    worth = {frozenset(on): each for on, each in [((), 0.5), (["0.1"], 0.8), (["0.10"], 0.6), (["0.1", "0.10"], 1.0)]}
    assert [coalitions.value(worth, name) for name in coalitions.team(worth)] == pytest.approx([0.35, 0.15])


@pytest.mark.parametrize("paradigm", LESSON_PARADIGMS[:2])
def test_the_worked_values_add_up_to_the_stored_margins(lesson, paradigm):
    margins = lesson.table("coalitions").query("paradigm == @paradigm")["margin"]
    gain, shown = margins.iloc[-1] - margins.iloc[0], read(visit("Learn", step="shapley", paradigm=paradigm))
    answer = re.search(r"To the difference, (\S+) nats. They are (.*?) Sw", shown)
    assert float(answer[1]) == pytest.approx(gain, abs=0.006)
    assert sum(map(float, re.findall(r"(\S+) for", answer[2]))) == pytest.approx(gain, abs=0.021)


def test_the_prediction_is_answered_from_the_stored_curve_with_its_controls(lesson):
    effect, _ = lesson.recorded_controls(LESSON_PARADIGMS[0], 10)
    shown = read(visit("Learn", step="predict", reveal=1, guess=70))
    assert f"It gets {effect.pruned:.0%}, and you said 70%" in shown
    assert f"goes from {effect.margin_before:z.2f} to {effect.margin_after:z.2f}" in shown
    assert re.search("Specific:|General damage:|Too small to tell:", shown)


def test_the_step_on_lesions_gives_each_lesions_own_verdict(no_blimp):
    for row in core.export(LESSON, "lesions").drop_duplicates("verdict").to_dict("records"):
        shown = read(visit("Learn", step="lesions", lesion=row["name"]))
        assert f"With {row['size']} neurons off" in shown
        assert f"The verdict is “{row['verdict']}”" in shown
