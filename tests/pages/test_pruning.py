"""The Pruning page's result, its controls and its lesions, on tiny models."""

import shutil
import time
from threading import Semaphore

import pytest

from headscope import core
from headscope.core.serving.questions import LATER, NOW, ControlsOf
from headscope.core.serving.worker import MOST_INTERRUPTIONS, Resumable, Worker, shared_worker
from headscope.pages.widgets import access, text

from .. import tiny
from .visiting import buttons, charts, read, visit

PARADIGM = tiny.PARADIGMS[0]
EVERY_HEAD = "0.0,0.1,0.2,0.3,1.0,1.1,1.2,1.3"


def margins(row):
    return f"{row['margin_before']:z.2f} → {row['margin_after']:z.2f}"


def top(study, paradigm, n):
    return ",".join(core.choose_heads(study, paradigm, "top", n))


@pytest.mark.parametrize("view", ["sentences", "lesion", "others", "pair", "curve"])
@pytest.mark.parametrize("off", ["", "0.0,0.1,0.2,0.3", EVERY_HEAD])
def test_no_heads_a_layer_and_all_heads_off(study, off, view):
    shown = read(visit("Pruning", study="tiny", off=off, view=view))
    assert "Live, on toy" in shown
    assert "hs-notice" not in shown


def test_a_classifiers_result_is_fair_with_its_one_order_figure_and_its_controls(study):
    shown = read(visit("Pruning", study="tiny", off="0.1,1.2,1.3"))
    row = core.prune(study, heads="0.1,1.2,1.3", paradigms=[PARADIGM], controls=True).iloc[0]
    for label, prefix in [
        ("Accuracy", ""),
        ("One-order accuracy", "one_order_"),
        ("Random heads, same layers", "random_"),
        ("Unrelated top heads", "unrelated_"),
        ("Cost to other phenomena", "others_"),
    ]:
        assert f"{label}<b>{row[prefix + 'baseline']:.0%} → {row[prefix + 'pruned']:.0%}</b>" in shown
    assert margins(row) in shown
    assert f"hs-finding'>{row['verdict'].capitalize()}:" in shown
    assert f"Word bigrams alone<b>{study.accuracy()['bigram_accuracy'][0]:.0%}" in shown
    assert "recorded" not in shown


def test_with_every_head_off_each_pair_is_a_coin_toss(study):
    shown = read(visit("Pruning", study="tiny", off=EVERY_HEAD))
    assert "→ 50%</b>" in shown
    assert f"count as half right: {study.accuracy()['pairs'][0]} here" in shown


@pytest.mark.parametrize(("state", "way"), [({}, "mean"), ({"by": "zero"}, "zero")])
def test_stored_controls_serve_only_the_studys_own_way_of_switching_off(study, state, way):
    shown = read(visit("Pruning", study="tiny", off=top(study, PARADIGM, 2), **state))
    assert margins(core.prune(study, top=2, paradigms=[PARADIGM], off=way).iloc[0]) in shown
    assert ("controls were recorded earlier" in shown) == (way == "mean")
    assert ("off give zero" in shown) == (way == "zero")


def test_stored_controls_never_stand_beside_a_live_result_on_other_sentences(study):
    shown = read(visit("Pruning", study="tiny", off=top(study, PARADIGM, 2), suite="starter"))
    assert "Live, on the starter suite" in shown
    assert "recorded" not in shown


def test_a_preset_on_a_small_paradigm_leads_with_the_cross_fitted_figure(own_study):
    paradigm, n, crossed = next(
        (row["paradigm"], n, row)
        for n in range(1, 6)
        for row in core.prune(own_study, top=n).to_dict("records")
        if row["heads"].count("[") > 1
    )
    heads = top(own_study, paradigm, n)
    plain = core.prune(own_study, heads=heads, paradigms=[paradigm]).iloc[0]
    shown = read(visit("Pruning", study="mine", paradigm=paradigm, off=heads))
    assert margins(crossed) != margins(plain)
    assert f"Mean margin<b>{margins(crossed)}" in shown
    assert f"pairs chose, give {plain['pruned']:.0%} and a margin of {plain['margin_after']:z.2f}" in shown
    assert "surprise at ordinary text" in shown
    assert "One-order" not in shown


@pytest.mark.parametrize("suite", ["toy", "starter"])
def test_with_no_model_the_top_heads_show_recorded_results(study, tiny_model, tmp_path, suite):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    gone = tiny.attribute("gone", folder, seed=3)
    shutil.rmtree(folder)
    shown = read(visit("Pruning", study=gone.name, off=top(gone, PARADIGM, 2), suite=suite))
    assert "Live results are not available" in shown
    assert "Recorded earlier on toy, not live" in shown
    assert "controls were recorded earlier" in shown


@pytest.mark.parametrize(("measure", "axis"), [("margin", "Mean margin"), ("one_order", "One-order accuracy")])
def test_curves_come_by_each_measure_with_their_controls(study, measure, axis):
    for chart in (drawn := visit("Pruning", study="tiny", view="curve", measure=measure).get("plotly_chart")):
        assert all(each in chart.proto.spec for each in (axis, "Random heads"))
        assert ("Unrelated top heads" in chart.proto.spec) == (measure == "margin")
    assert len(drawn) == 2


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [(2, 1, "50% lost"), (2, 3, "50% gained"), (2, -0.01, "100% lost"), (2, -1, "reversed"), (-1, 1, "none to lose")],
)
def test_a_change_of_margin_in_words(before, after, said):
    assert text.margin_lost(before, after) == said


@pytest.mark.parametrize("parts", ["neurons", "heads"])
def test_a_lesion_its_dose_and_clicked_heads_combine_in_every_view(study, parts):
    found = core.lesion(study, PARADIGM, parts=parts, size=4, name="cut", progress=False).iloc[0]
    dose = max(found["size"] - 1, 1)
    state, mask = {"study": "tiny", "lesion": "cut", "dose": dose, "off": "0.1"}, {"lesion": "cut", "dose": dose}
    rows = core.prune(study, heads="0.1", **mask).set_index("paradigm")
    app = visit("Pruning", **state)
    assert margins(rows.loc[PARADIGM]) in read(app)
    assert f"verdict is “{found['verdict']}”" in read(app)
    assert (charts(app), len(app.toast)) == (1, 0)
    assert margins(rows.iloc[-1]).replace(" ", "\u00a0") in read(visit("Pruning", **state, view="others"))
    pair = {"good": "the cat saw it .", "bad": "the cat saw who ."}
    margin = core.judge_pair(study, *pair.values(), heads="0.1", **mask)["margin_after"].iloc[0]
    assert f"<td>{margin:z.2f} (" in read(visit("Pruning", **state, view="pair", **pair))
    assert "What each lesion costs" in read(visit("Pruning", **state, about="all"))
    assert ("Where it is most active" in read(visit("Pruning", **state, about="neurons"))) == (parts == "neurons")


@pytest.mark.parametrize("state", [{"lesion": "none-such"}, {"dose": 3}], ids=str)
def test_a_link_to_a_lesion_that_is_not_there_falls_back_with_a_note(study, state):
    app = visit("Pruning", study="tiny", **state)
    assert len(app.toast) == 1
    assert "0 heads off" in read(app)


def test_controls_give_way_to_every_click_however_often_they_have_started_again():
    started = Semaphore(0)

    class Slow(Resumable):
        priority = LATER

        def answer(self, lab):
            started.release()
            while True:
                lab.between()
                time.sleep(0.005)

    class Click:
        priority = NOW

        def answer(self, lab):
            return True

    worker = Worker()
    worker.want("one", [Slow()], standing=True)
    try:
        for _ in range(MOST_INTERRUPTIONS + 2):
            assert started.acquire(timeout=30)
            worker.want("other", [click := Click()])
            worker.wait([click], 30)
            assert worker.answer(click)
    finally:
        worker.want("one", [])
    assert issubclass(ControlsOf, Resumable)


def search(app, size):
    app.session_state["lesion-form"] = True
    app.run().number_input[0].set_value(size)
    app.session_state["lesion-form"] = True
    buttons(app)["Search"].click()


def test_the_owner_searches_for_a_lesion_and_the_grid_is_told_to_apply_it(study):
    search(app := visit("Pruning", study="tiny"), 3)
    assert not app.run().exception
    (found,) = core.export(study, "lesions").to_dict("records")
    assert found["target"] == PARADIGM
    assert found["size"] <= 3
    assert any(f'"adopted": "{PARADIGM}"' in each.proto.json for each in app.get("bidi_component"))
    assert "Cancel" not in buttons(app)


def test_a_refused_search_says_why(own_study):
    search(app := visit("Pruning", study="mine"), 3)
    assert "A lesion needs at least 20 pairs" in read(app.run())


def test_a_visitor_cannot_search_even_with_the_owners_form_on_screen(study, monkeypatch):
    core.share(study)
    search(app := visit("Pruning", study="tiny"), 3)
    monkeypatch.setattr(access, "owner_check", lambda: lambda: False)
    asked, want = [], shared_worker().want
    monkeypatch.setattr(shared_worker(), "want", lambda who, questions: (asked.extend(questions), want(who, questions)))
    assert "Search" not in buttons(app.run())
    assert "FindLesion" not in {type(question).__name__ for question in asked}
    assert core.export(study, "lesions").empty
