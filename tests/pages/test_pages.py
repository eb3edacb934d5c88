"""The pages, run without a browser."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from headscope import core
from headscope.core.analysis.maps import Maps
from headscope.core.figures.tables import spreadsheet
from headscope.core.making.jobs import Job
from headscope.core.making.requests import HeadsRequest
from headscope.core.studies.library import Library
from headscope.pages.widgets import text, topics

from .. import tiny
from ..conftest import ROOT
from .visiting import charts, visit, words

PAPER = "bert-paper"

CLUSTER_CHARTS = {"map": 1, "inspect": 1, "similarity": 1, "k": 2, "test": 1, "compare": 1}
CLUSTER_VIEWS = list(CLUSTER_CHARTS)
ERASURE_VIEWS = ["losses", "probes", "flipped", "subcases", "paper"]


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"paradigm": "binding", "map": "special", "more": "method"},
        {"compare": "wh_island", "head": "8.10", "more": "accuracy"},
        {"study": "roberta-paper", "side": "reliance"},
    ],
    ids=str,
)
def test_heads_needs_no_corpus(no_blimp, parameters):
    app = visit("Heads", **{"study": PAPER} | parameters)
    assert charts(app) == (5 if "compare" in parameters else 2)
    assert not app.toast
    assert "hs-notice" not in words(app)


def test_home_states_the_stored_lesion_and_each_link_names_its_study(no_blimp):
    app = visit()
    lesion = core.export("gpt2", "lesions").set_index("name").loc["subject_verb_agreement"]
    assert f"Switch off {lesion['size']} of its 36,864 neurons, and that falls to {lesion['pruned']:.0%}" in words(app)
    links = {link.proto.label: link.proto.query_string for link in app.get("page_link")}
    assert links["**The paper's experiment**"] == "study=bert-paper"
    assert re.fullmatch("study=gpt2&.*lesion=subject_verb_agreement", links["**Remove one piece of grammar**"])
    assert "@inproceedings{fekete-bjerva-2025" in app.code[0].value


def test_pages_open_on_gpt2_and_the_picker_groups_studies_in_words(own_study):
    picker = visit("Heads").selectbox("url-study")
    assert (picker.value, picker.options[0], picker.options[-1]) == (
        "gpt2",
        "Untouched models: GPT-2",
        "Your studies: mine",
    )
    assert "The paper's experiment: BERT" in picker.options


@pytest.mark.parametrize(("name", "unit"), [("gpt2", "Margin added (nats)"), (PAPER, "Smoothed accuracy added")])
def test_maps_and_bars_name_their_unit(name, unit):
    assert all(unit in chart.proto.spec for chart in visit("Heads", study=name).get("plotly_chart"))


def test_heads_that_survive_retraining_are_ringed_by_default():
    assert "(bert-paper-seed2)" in words(visit("Heads", study=PAPER))
    assert "(bert-paper-seed2)" not in words(visit("Heads", study=PAPER, held=0))


def test_examples_say_when_they_are_not_from_blimp(no_blimp):
    assert "starter suite, as BLiMP is not on this machine" in words(visit("Heads"))


@pytest.mark.parametrize("k", [1, 10, 67])
@pytest.mark.parametrize("view", CLUSTER_VIEWS)
def test_every_view_of_clusters_at_every_extreme_of_k(no_blimp, view, k):
    app = visit("Clusters", study=PAPER, view=view, k=k)
    untestable = view == "test" and k != 10
    assert ("No cluster can be tested" in words(app)) == untestable
    assert charts(app) == (0 if untestable else CLUSTER_CHARTS[view])


@pytest.mark.parametrize("size", [1, 2, 3])
def test_studies_of_a_few_paradigms_get_a_view_or_a_message(study, size):
    tiny.attribute("few", None, adapter_from="tiny", paradigms=tiny.PARADIGMS[:size])
    for view in CLUSTER_VIEWS:
        app = visit("Clusters", study="few", view=view, k=size)
        assert ("clusters need at least two" in words(app)) == (size == 1)
        assert ("No cluster can be tested" in words(app)) == (size > 1 and view == "test")
        assert charts(app) == (0 if size == 1 or view == "test" else CLUSTER_CHARTS[view])
    assert len(visit("Heads", study="few", map="special").toast) == (size == 1)


def test_clusters_are_checked_against_a_sibling_run_and_against_words(study, tiny_model):
    tiny.attribute("retrained", tiny_model, seed=1)
    shown = words(visit("Clusters", study="tiny", k=2))
    assert "Overlap after retraining" in shown
    assert "Likeness in words" in shown


def test_a_stale_link_falls_back_with_a_note():
    app = visit("Clusters", study="gone", k="many", scaling="odd")
    assert len(app.toast) == 3
    assert (app.selectbox[0].value, app.slider[0].value) == ("gpt2", 10)


def test_a_damaged_study_is_a_sentence_and_not_a_traceback(study):
    (study.folder / "values.parquet").write_bytes(b"")
    assert "is damaged" in words(visit("Heads", study="tiny"))


def test_a_value_that_the_readers_own_choice_outdates_is_dropped_with_no_note(own_study):
    app = visit("Heads", paradigm="wh_island", head="8.10", side="reliance")
    app.selectbox("url-study").set_value("mine").run()
    assert (charts(app), len(app.toast), "paradigm" in app.query_params) == (2, 0, False)


def test_back_is_followed_at_once():
    app = visit("Clusters", study=PAPER, view="k")
    app.slider[0].set_value(7).run()
    del app.query_params["k"]
    assert app.run().slider[0].value == 10


def test_the_open_cluster_is_followed_when_k_changes():
    app = visit("Clusters", study=PAPER, view="inspect", k=10, cluster=5)
    clusters = {k: core.export(PAPER, "clusters", k=k).set_index("paradigm")["cluster"] for k in (10, 3)}
    heirs = clusters[3][clusters[10] == 5]
    app.slider[0].set_value(3).run()
    assert app.selectbox("url-cluster").value == str(heirs.mode()[0])
    assert f"holds {heirs.value_counts().max()} of the {len(heirs)} paradigms" in words(app)


@pytest.mark.parametrize(("other", "maps"), [("bert-paper-seed2", 3), ("roberta-paper", 3), ("gpt2", 2)])
def test_two_studies_are_subtracted_only_in_the_same_units(other, maps):
    app = visit("Heads", study=PAPER, paradigm="wh_island", other=other)
    assert charts(app) == maps
    assert ("different models" in words(app)) == (other == "roberta-paper")
    if maps == 3:
        drawn = np.array(json.loads(app.get("plotly_chart")[2].proto.spec)["data"][0]["z"]).ravel()
        first, second = (core.export(name, "values").query("paradigm == 'wh_island'") for name in (PAPER, other))
        expected = first["value"].to_numpy() - second["value"].to_numpy()
        assert drawn.any()
        assert drawn[drawn != 0] == pytest.approx(expected[drawn != 0], abs=1e-6)


def test_a_paradigm_may_have_any_name():
    phenomena = {"nothing": "case", "case": "case", "binding": "other"}
    found = topics.of(Maps(core.open_study(PAPER).grid, phenomena, np.zeros((3, 144)), np.zeros((3, 144))))
    assert [found[name].members for name in phenomena] == [[name] for name in phenomena]
    assert found["phenomenon:case"].members == ["nothing", "case"]


def test_a_paradigm_called_nothing_can_be_compared_with(tiny_gpt2, home, tmp_path):
    pairs = pd.read_csv(file := tiny.own_pairs(tmp_path / "pairs.csv", tiny.PARADIGMS[:2], pairs=4))
    pairs.assign(paradigm=["first"] * 4 + ["nothing"] * 4).to_csv(file, index=False)
    core.attribute("mine", model=tiny_gpt2, suite=file, method=core.Fast(least=40, most=40, flips=20), progress=False)
    assert charts(visit("Heads", study="mine", compare="nothing")) == 3


def test_a_typed_pair_outlives_a_change_of_paradigm(study):
    app = visit("Pruning", study="tiny", view="pair")
    bad = app.text_input("url-bad").value
    app.text_input("url-good").set_value("The cat runs.").run()
    app.query_params["paradigm"] = tiny.PARADIGMS[1]
    assert [box.value for box in app.run().text_input] == ["The cat runs.", bad]


def test_a_handout_outlives_a_change_of_view_and_start_waits_for_a_sound_form(home, tiny_gpt2, tmp_path, monkeypatch):
    monkeypatch.setattr("headscope.pages.views.studies.forms.MODELS", {str(tiny_gpt2): "Tiny"})

    def start():
        return next(button for button in app.button if button.label == "Start")

    app = visit("Studies", view="heads")
    app.segmented_control("way True").set_value("paste").run()
    app.text_area[0].set_value(handout := "The cat runs.\n*The cat run.").run()
    for view in ("list", "heads"):
        app.segmented_control("url-view").set_value(view).run()
    assert app.text_area[0].value == handout
    next(box for box in app.selectbox if box.label.startswith("Model")).set_value("").run()
    for model, name, disabled in ((tmp_path, "new", True), (tiny_gpt2, "new", False), (tiny_gpt2, "bert", True)):
        next(box for box in app.text_input if box.label.startswith("Its name on")).set_value(str(model)).run()
        next(box for box in app.text_input if box.label == "Name of the study").set_value(name).run()
        assert start().disabled == disabled


@pytest.mark.parametrize(("change", "said"), [(-0.01, "−1 point"), (0.012, "+1 point"), (-0.001, "0 points")])
def test_one_point_is_singular(change, said):
    assert text.points(change) == said


@pytest.mark.parametrize("view", ERASURE_VIEWS)
def test_erasure_needs_no_corpus(no_blimp, view):
    app = visit("Erasure", view=view)
    assert charts(app) == {"losses": 4, "probes": 4, "subcases": 1}.get(view, 0)
    assert ("needs the MNLI corpus" in words(app)) == (view == "flipped")
    assert ("Holds" in words(app)) == (view == "paper")


def test_erasers_on_smaller_samples_are_compared_on_the_same_pairs(no_blimp):
    app = visit("Erasure", erasers="inlp,rlace")
    assert "passives: 400 pairs" in app.get("plotly_chart")[0].proto.spec
    assert "Fewer pairs were scored under R-LACE" in words(app)


def test_the_conclusion_waits_for_the_controls(no_blimp):
    assert "hs-finding" not in words(visit("Erasure", erasers="inlp"))
    assert "hs-finding" in words(visit("Erasure"))


def test_pairs_that_turned_right_can_be_read(nli_corpora):
    shown = words(visit("Erasure", view="flipped", pairs="gained"))
    assert ("hs-cool" in shown, "hs-warm" in shown) == (True, False)


@pytest.mark.parametrize("family", ["distilbert", "llama"])
def test_every_page_works_for_own_pairs_and_any_shape_of_model(family, home, tmp_path):
    model = tiny.save_model(tmp_path / "model", family, layers=3, heads=6)
    file = tiny.own_pairs(tmp_path / "<b>.csv", pairs=4)
    core.attribute("mine", model=model, suite=file, method=core.Fast(least=40, most=40, flips=20), progress=False)
    views = [("Heads", {"more": more}) for more in ("examples", "accuracy", "method")]
    views += [("Clusters", {"view": view}) for view in [*CLUSTER_VIEWS, "place"]]
    views += [("Pruning", {"view": view, "off": "2.5"}) for view in ("sentences", "lesion", "others", "pair", "curve")]
    for page, state in [*views, ("Pruning", {"view": "pair", "detail": "attention"}), ("Studies", {})]:
        shown = words(visit(page, study="mine", **state))
        assert "too few to say anything" in shown
        assert "<b>.csv" not in shown
        assert ("hs-notice" in shown) == (page == "Clusters")  # It warns that three paradigms are few.


def test_a_missing_part_is_offered(own_study, study):
    assert "Compute cross-pruning" in [button.label for button in visit("Clusters", study="mine", view="test").button]
    assert "Retrain with another seed" in [button.label for button in visit("Heads", study="tiny").button]


def test_pasted_pairs_are_placed(own_study):
    app = visit("Clusters", study="mine", view="place")
    app.segmented_control[-1].set_value("paste").run()
    app.text_area[0].set_value("The cat runs.\nThe cat run.").run()
    assert "which sentence of each pair" in words(app)
    next(box for box in app.selectbox if box.key and box.key.startswith("order")).set_value("good-first").run()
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
import importlib, pkgutil, sys
from headscope.pages import views
for module in pkgutil.walk_packages(views.__path__, "headscope.pages.views."):
    importlib.import_module(module.name)
from tests.pages.test_pages import CLUSTER_VIEWS, ERASURE_VIEWS, charts, visit
assert charts(visit()) and charts(visit("Heads"))
for view in [*CLUSTER_VIEWS, "paper"]:
    visit("Clusters", study="bert-paper", view=view)
for view in ERASURE_VIEWS:
    visit("Erasure", view=view)
assert charts(visit("Studies")) and charts(visit("Learn", step="lesions")) and charts(visit("Learn", step="nullspace"))
print(sorted({"torch", "transformers", "umap", "numba", "core"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "[]\n"


def test_the_studies_page_keeps_to_a_job_that_has_no_study_yet(home, monkeypatch):
    monkeypatch.setattr("subprocess.Popen", lambda *_, **__: None)
    Job(Library.usual(), "soon").start(HeadsRequest("soon"))
    assert visit("Studies", study="soon").selectbox[0].value == "soon"
