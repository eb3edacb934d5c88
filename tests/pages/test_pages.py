"""The pages, run without a browser."""

import shutil
import subprocess
import sys

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from headscope import core
from headscope.core.figures.tables import spreadsheet
from headscope.core.pipelines.jobs import job_named
from headscope.pages.widgets import frame, text

from .. import tiny
from ..conftest import ROOT

CLUSTER_VIEWS = ["map", "inspect", "similarity", "k", "test", "compare"]
ERASURE_VIEWS = ["losses", "probes", "flipped", "subcases", "paper"]


def visit(page=None, **parameters):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120)
    if page:
        app.switch_page(frame.PAGES[page])
    app.query_params.update({name: str(value) for name, value in parameters.items()})
    app.run()
    assert not app.exception
    return app


def words(app):
    return " ".join(element.proto.body for element in app.get("html") if "<style>" not in element.proto.body)


def charts(app):
    return len(app.get("plotly_chart"))


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"paradigm": "binding", "map": "special", "more": "method"},
        {"compare": "wh_island", "head": "8.10", "more": "accuracy"},
        {"study": "roberta", "side": "reliance"},
    ],
    ids=str,
)
def test_heads_needs_no_corpus(no_blimp, parameters):
    app = visit("Heads", **parameters)
    assert charts(app) >= 2
    assert not app.toast
    assert "hs-notice" not in words(app)


def test_heads_that_survive_retraining_are_ringed_by_default():
    assert "(bert-seed2)" in words(visit("Heads"))
    assert "(bert-seed2)" not in words(visit("Heads", held=0))


def test_examples_say_when_they_are_not_from_blimp(no_blimp):
    assert "starter suite, as BLiMP is not on this machine" in words(visit("Heads"))


@pytest.mark.parametrize("k", [1, 10, 67])
@pytest.mark.parametrize("view", CLUSTER_VIEWS)
def test_every_view_of_clusters_at_every_extreme_of_k(no_blimp, view, k):
    app = visit("Clusters", view=view, k=k)
    assert "No cluster can be tested" in words(app) if view == "test" and k != 10 else charts(app)


@pytest.mark.parametrize("size", [1, 2, 3])
def test_studies_of_a_few_paradigms_get_a_view_or_a_message(study, size):
    tiny.attribute("few", None, adapter_from="tiny", paradigms=tiny.PARADIGMS[:size])
    for view in CLUSTER_VIEWS:
        app = visit("Clusters", study="few", view=view, k=size)
        assert charts(app) or "clusters need at least two" in words(app) or "No cluster can be tested" in words(app)
    assert len(visit("Heads", study="few", map="special").toast) == (size == 1)


def test_clusters_are_checked_against_a_sibling_run_and_against_words(study, tiny_model):
    tiny.attribute("retrained", tiny_model, seed=1)
    shown = words(visit("Clusters", study="tiny", k=2))
    assert "Overlap after retraining" in shown
    assert "Likeness in words" in shown


def test_a_stale_link_falls_back_with_a_note():
    app = visit("Clusters", study="gone", k="many", scaling="odd")
    assert len(app.toast) == 3
    assert (app.selectbox[0].value, app.slider[0].value) == ("bert", 10)


def test_a_damaged_study_is_a_sentence_and_not_a_traceback(study):
    (study.folder / "values.parquet").write_bytes(b"")
    assert "is damaged" in words(visit("Heads", study="tiny"))


def test_presets_undo_and_reset_change_the_mask_in_the_url(study):
    app = visit("Pruning", study="tiny", n=2)

    def press(label):
        next(button for button in app.button if button.label == label).click().run()
        assert not app.exception
        return app.text_input("typed").value

    top = press("Top 2")
    assert "2 heads off" in words(app)
    assert len({top, press("Bottom 2"), press("Reset")}) == 3
    press("Undo")
    assert press("Undo") == top
    app.text_input("typed").set_value("9.9").run()
    assert "There is no head" in words(app)
    assert app.query_params["off"] in (top.replace(" ", ""), [top.replace(" ", "")])


@pytest.mark.parametrize("view", ["sentences", "others", "pair", "curve"])
@pytest.mark.parametrize("off", ["", "0.0,0.1,0.2,0.3", "0.0,0.1,0.2,0.3,1.0,1.1,1.2,1.3"])
def test_no_heads_a_layer_and_all_heads_off(study, off, view):
    shown = words(visit("Pruning", study="tiny", off=off, view=view, band=1))
    assert "Live, on toy" in shown
    assert "hs-notice" not in shown


def test_with_no_model_the_top_heads_show_recorded_results(study, tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    gone = tiny.attribute("gone", folder, seed=3)
    shutil.rmtree(folder)
    app = visit("Pruning", study=gone.name, n=2)
    app.button("top").click().run()
    assert "Live results are not available" in words(app)
    assert "Recorded earlier on toy, not live" in words(app)


@pytest.mark.parametrize("view", ERASURE_VIEWS)
def test_erasure_needs_no_corpus(no_blimp, view):
    app = visit("Erasure", view=view)
    assert charts(app) or {"flipped": "needs the MNLI corpus", "paper": "Holds"}[view] in words(app)


def test_erasers_on_smaller_samples_are_compared_on_the_same_pairs(no_blimp):
    app = visit("Erasure", erasers="inlp,rlace")
    assert "passives: 400 pairs" in app.get("plotly_chart")[0].proto.spec


@pytest.mark.parametrize("step", ["head", "shapley", "sampling", "predict", "clusters", "nullspace", "controls"])
def test_each_step_of_learn_has_a_figure_or_table_an_answer_and_a_link(no_blimp, step):
    app = visit("Learn", step=step, reveal=1, paradigm="wh_island")
    assert charts(app) or "all 16 coalitions" in words(app)
    assert "Show the answer" in words(app) or "you said 90%" in words(app)
    assert len(app.get("page_link")) > len(frame.PAGES)
    assert "hs-notice" not in words(app)


@pytest.mark.parametrize("family", ["distilbert", "llama"])
def test_every_page_works_for_own_pairs_and_any_shape_of_model(family, home, tmp_path):
    model = tiny.save_model(tmp_path / "model", family, layers=3, heads=6)
    file = tiny.own_pairs(tmp_path / "<b>.csv", pairs=4)
    core.attribute("mine", model=model, suite=file, method=core.Fast(least=40, most=40, flips=20), progress=False)
    views = [("Heads", {"more": more}) for more in ("examples", "accuracy", "method")]
    views += [("Clusters", {"view": view}) for view in [*CLUSTER_VIEWS, "place"]]
    views += [("Pruning", {"view": view, "off": "2.5"}) for view in ("sentences", "others", "pair", "curve")]
    for page, state in [*views, ("Pruning", {"view": "pair", "detail": "attention"}), ("Studies", {})]:
        shown = words(visit(page, study="mine", **state))
        assert "too few to say anything" in shown
        assert "<b>.csv" not in shown
        assert page == "Clusters" or "hs-notice" not in shown


def test_a_missing_part_is_offered(own_study, study):
    assert "Compute cross-pruning" in [button.label for button in visit("Clusters", study="mine", view="test").button]
    assert "Retrain with another seed" in [button.label for button in visit("Heads", study="tiny").button]


def test_pasted_pairs_are_placed(own_study):
    app = visit("Clusters", study="mine", view="place")
    app.segmented_control[-1].set_value("paste").run()
    app.text_area[0].set_value("The cat runs.\nThe cat run.").run()
    assert "which sentence of each pair" in words(app)
    app.radio[0].set_value("good-first").run()
    next(button for button in app.button if button.label == "Place my pairs").click().run()
    assert not app.exception
    assert "Cannot tell: there are fewer than 10 pairs" in words(app)
    assert charts(app) == 1


def test_a_spreadsheet_keeps_formulas_as_text():
    saved = spreadsheet(pd.DataFrame({"=name": ["=1+1", "+so"], "n": [-1, 2]}))
    assert saved == "\ufeff'=name,n\n'=1+1,-1\n'+so,2\n"


def test_markup_in_a_sentence_stays_text():
    marked = text.pair("<b>a</b> *cat* sleeps", "<b>a</b> *cat* sleep")
    assert "&lt;b&gt;a&lt;/b&gt; *cat* <mark>sleeps</mark>" in marked
    assert "*&lt;b&gt;a&lt;/b&gt; *cat* <mark>sleep</mark>" in marked


def test_browsing_imports_no_model_library(no_blimp):
    script = """
import sys
from tests.pages.test_pages import CLUSTER_VIEWS, ERASURE_VIEWS, charts, visit
assert charts(visit()) and charts(visit("Heads"))
for view in [*CLUSTER_VIEWS, "paper"]:
    visit("Clusters", view=view)
for view in ERASURE_VIEWS:
    visit("Erasure", view=view)
assert charts(visit("Studies")) and charts(visit("Learn", step="nullspace"))
print(sorted({"torch", "transformers", "umap", "numba", "core"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "[]\n"


def test_the_studies_page_keeps_to_a_job_that_has_no_study_yet(home, monkeypatch):
    monkeypatch.setattr("subprocess.Popen", lambda *_, **__: None)
    job_named("soon").start("attribute", {"name": "soon"})
    assert visit("Studies", study="soon").selectbox[0].value == "soon"
