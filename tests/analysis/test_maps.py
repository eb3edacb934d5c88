import numpy as np
import pandas as pd
import pytest

from headscope.core.analysis import pruning
from headscope.core.analysis.maps import HeadMap, Maps, correlations, held_in_both
from headscope.core.figures import heads
from headscope.core.figures.pruning import curve
from headscope.core.figures.tables import spreadsheet
from headscope.core.heads import Grid

GRID = Grid(2, 12)


def test_what_is_special_leaves_out_the_heads_that_top_every_list():
    common = np.linspace(1, 0, 24)
    values = np.array([3 * common + 0.5 * np.eye(24)[20], common, 2 * common])
    maps = Maps(GRID, {"a": "x", "b": "y", "c": "y"}, values, np.full((3, 24), 0.02))
    assert maps.mean(["a"]).top(1) == (0,)
    assert np.flatnonzero(maps.special(["a"]).clear).tolist() == [20]
    np.testing.assert_allclose(maps.mean(maps.members("y")).se, 0.02 / np.sqrt(2))
    assert maps.reliance(20)["paradigm"].tolist() == ["a", "c", "b"]


def test_the_error_of_a_difference_leaves_out_what_both_sides_share():
    maps = Maps(GRID, {"a": "x", "b": "x"}, np.ones((2, 24)), np.array([[0.3], [0.4]]) * np.ones(24))
    np.testing.assert_allclose(maps.combined(maps.weights(["a", "b"]) - maps.weights(["a"])).se, 0.25)


def test_a_head_holds_only_if_both_runs_clearly_rank_it_high():
    se = np.where(np.arange(24) == 4, 99.0, 0.1)
    one = HeadMap(GRID, 24.0 - np.arange(24), se)
    assert held_in_both(one, HeadMap(GRID, np.roll(one.values, 3), se)) == (3, 5, 6, 7, 8, 9)


def test_correlations_are_pearsons():
    one, other = np.random.default_rng(0).normal(size=(2, 30))
    assert correlations(one, other) == pytest.approx(np.corrcoef(one, other)[0, 1])
    assert correlations(one, np.ones(30)) == 0


def test_an_outcome_counts_a_tie_as_wrong_and_a_coin_toss_as_half_right():
    ties = np.array([False, False, False, True, False])
    before, after = (pruning.Margins(np.array(each, float), ties) for each in ([1, 1, 1, 0, -1], [1, 0, -1, 0, 1]))
    row = pruning.with_accuracy(pd.DataFrame([pruning.outcome(before, after)])).iloc[0]
    assert row[["baseline", "pruned", "delta", "lost", "gained", "tosses"]].tolist() == [0.6, 0.5, -0.1, 1.5, 1, 1]


@pytest.mark.parametrize(("pairs", "lose", "gain"), [(100, 0.2, 0.01), (100, 0.02, 0.02), (14, 0.3, 0.05)])
def test_the_paired_interval_covers_the_true_change(pairs, lose, gain):
    lost, gained, _ = np.random.default_rng(0).multinomial(pairs, [lose, gain, 1 - lose - gain], 4000).T
    table = pruning.with_accuracy(pd.DataFrame({"pairs": pairs, "right_before": 0, "lost": lost, "gained": gained}))
    assert 0.93 < ((table["low"] <= gain - lose) & (gain - lose <= table["high"])).mean() < 0.995


def test_the_curve_starts_at_the_baseline_and_its_band_narrows_with_more_paradigms():
    rows = pd.DataFrame({"heads": 5, "draw": [0, 1], "baseline": 1.0, "pruned": [0.5, 0.75], "low": -0.5, "high": 0.0})
    one, four = (
        pd.concat([rows.assign(paradigm=name) for name in names], ignore_index=True) for names in ("a", "abcd")
    )
    assert pruning.curve(one).to_numpy().tolist() == [[0, 1, 1, 1, 1], [5, 0.5, 0.75, 0.5, 1]]
    assert pruning.curve(four).iloc[1].tolist() == [5, 0.5, 0.75, 0.625, 0.875]


def test_margins_that_were_stored_without_errors_get_no_band():
    rows = pd.DataFrame({"paradigm": "a", "heads": 5, "draw": [0, 1], "margin_before": 4.0, "margin_after": [1.0, 3.0]})
    for stored, banded in ((rows, False), (rows.assign(margin_se=0.5), True)):
        figure = curve(pruning.curve(stored, "margin"), "", measure="margin")
        assert any(trace.fill for trace in figure.data) == banded
        assert ("grey band" in figure.to_json()) == banded


def test_a_cell_that_cannot_be_told_from_zero_is_blank_and_says_so():
    figure = heads.heatmap(HeadMap(GRID, np.full(24, 0.1), np.where(np.arange(24) == 22, 1.0, 0.01)), "<b>title</b>")
    assert np.argwhere(np.array(figure.data[0].z) == 0).tolist() == [[1, 10]]
    assert figure.data[1].hovertext[22].startswith("Head 1.10<br>")
    assert "Cannot be told" in figure.data[1].hovertext[22]
    assert figure.layout.title.text == "&lt;b&gt;title&lt;/b&gt;"


def test_head_names_are_categories_on_an_axis():
    figure = heads.ranked(HeadMap(GRID, np.arange(24.0), np.ones(24)), label="Value")
    assert figure.layout.yaxis.type == "category"
    assert {"1.1", "1.10"} <= set(figure.data[0].y)


def test_text_never_becomes_a_formula_in_a_spreadsheet():
    table = pd.DataFrame({"good": ["=1+1", "-ing forms", "fine"], "delta": [-0.5, 0, 1]})
    assert spreadsheet(table) == "\ufeffgood,delta\n'=1+1,-0.5\n'-ing forms,0\nfine,1\n"
