"""Studies of designs, and the checks before any work."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from headscope import core
from headscope.core.ablation import Ablation
from headscope.core.live.lab import shared_lab
from headscope.core.making.readable import check_readable
from headscope.core.models import checkpoints
from headscope.core.serving.questions import Regions, Score
from headscope.core.studies import clustering
from headscope.core.studies.warnings import warnings

from .. import designs, tiny

CASES = Path(__file__).parent.parent / "data" / "cases"
QUICK = {"method": core.Fast(least=100, most=100), "progress": False}


def test_a_design_goes_through_everything(tiny_gpt2, home, tmp_path):
    suite = designs.read_two_by_two(tmp_path / "wh.csv", paradigms=("wh", "saw", "said"))
    study = core.attribute("wh", model=tiny_gpt2, suite=suite, cross_pruning=True, **QUICK)
    assert study.status == "complete"
    items, effects = core.export(study, "items"), core.score(suite, tiny_gpt2)
    assert items["item"].tolist() == effects["item"].tolist()
    np.testing.assert_allclose(items["margin"], effects["effect"] * math.log(2), atol=0.1)

    pruned = core.prune(study, top=2, paradigms=["wh"], controls=True).iloc[0]
    curve = core.export(study, "curves").query("paradigm == 'wh' and heads == 2 and draw == 0").iloc[0]
    assert pruned["margin_after"] == pytest.approx(curve["margin_after"], abs=0.02)
    assert "[at home]" in core.prune(study, top=2, sentences=True)["good"][0]
    assert core.place(suite, study, paradigms=["wh"])["neighbour"][0] == "wh"
    assert "In the margin" in core.report(study, tmp_path / "wh.html").read_text(encoding="utf-8")

    # The figure by region is of the same cross-fitted masks as the margins.
    mask = study.grid.parse(core.choose_heads(study, "wh", n=2))
    found = Regions(Score(study, suite.name, "wh", Ablation(mask))).answer(shared_lab())
    means = [each.effects()["effect"].mean() * math.log(2) for each in (found.before, found.after)]
    assert means == pytest.approx([pruned["margin_before"], pruned["margin_after"]], abs=0.03)

    # An interaction's words cancel, and so do its bigrams.
    grouping = clustering.group(study, 1)
    assert grouping.overview([])[["word_likeness", "words_unseen"]].fillna(-1).values.tolist() == [[-1, 3]]
    assert "can see nothing in 3" in grouping.words_caveat()


def test_a_design_can_be_lesioned(tiny_gpt2, home, tmp_path):
    file = designs.two_by_two(tmp_path / "wh.csv", 24)
    wrong = ~core.score(core.read_suite(file, contrast=designs.CONTRAST), tiny_gpt2)["holds"].to_numpy().repeat(4)
    table = pd.read_csv(file)
    table.loc[wrong, "filler"] = table["filler"][wrong].map({"+": "-", "-": "+"})
    table.to_csv(file, index=False)
    core.attribute("wh", model=tiny_gpt2, suite=core.read_suite(file, contrast=designs.CONTRAST), **QUICK)
    lesion = core.lesion("wh", "wh", size=10, name="cut", progress=False).iloc[0]
    assert lesion["baseline"] > 0.8
    assert core.prune("wh", lesion="cut")["pruned"][0] == pytest.approx(lesion["pruned"], abs=0.1)


def test_a_conjunction_is_not_passed_off_as_its_margin(tiny_gpt2, home, tmp_path):
    a, b, c, d = (f"(critical;%filler={filler} gap={gap}%)" for filler in "+-" for gap in "+-")
    suite = core.read_suite(designs.two_by_two(tmp_path / "wh.csv", 4), formula=f"{a} < {c} & {b} > {d}", margin=2)
    study = core.attribute("wh", model=tiny_gpt2, suite=suite, **QUICK)
    assert any("whole formula" in each for each in warnings(study, ["wh"]))
    second = core.score(suite, tiny_gpt2)["effect"][1::2]
    np.testing.assert_allclose(core.export(study, "items")["margin"], second * math.log(2), atol=0.1)


@pytest.mark.parametrize("case", ["regions.json", "prefix-and-endings.csv"])
def test_a_classifier_refuses_regions_before_any_work(case, study, tiny_model, home):
    for attempt in (
        lambda: core.attribute("new", model=tiny_model, suite=CASES / case, judge="classifier"),
        lambda: core.attribute("new", suite=CASES / case, adapter_from=study),
        lambda: core.prune(study, heads="0.1", suite=CASES / case),
        lambda: core.place(CASES / case, study),
    ):
        with pytest.raises(core.HeadscopeError, match="classifier needs minimal pairs"):
            attempt()
    assert not (home / "studies" / "new").exists()


def test_the_default_judge_of_a_large_design_is_no_classifier(tiny_model, tmp_path, monkeypatch):
    from headscope.core.making.plan_heads import choose_judge

    suite = designs.read_two_by_two(tmp_path / "wh.csv")
    monkeypatch.setattr(suite, "training_pairs", lambda: 10_000)
    assert choose_judge(None, checkpoints.find(str(tiny_model)), suite)[0] == "likelihood"


@pytest.mark.parametrize("command", [("attribute", "ties", "--suite"), ("score",)])
def test_an_uncased_model_stops_at_nothing_but_ties(command, cli, tiny_model, home):
    status, printed, error = cli(*command, CASES / "all-ties.csv", "--model", tiny_model)
    assert (status, printed) == (1, "")
    assert all(words in error for words in ("Every pair is a tie", "uncased", "bert-base-multilingual-cased"))
    assert not (home / "studies" / "ties").exists()


def test_a_region_before_the_difference_is_a_tie_only_from_left_to_right(tiny_gpt2, tiny_model, tmp_path):
    (file := tmp_path / "early.csv").write_text("item,kind,sentence\n1,a,The [dog] is here.\n1,b,The [dog] are here.\n")
    suite = core.read_suite(file, contrast="kind=b")
    assert check_readable(checkpoints.find(str(tiny_model)), "likelihood", suite) == []
    with pytest.raises(core.HeadscopeError, match="at or after the words that differ"):
        check_readable(checkpoints.find(str(tiny_gpt2)), "likelihood", suite)


@pytest.mark.parametrize("model", ["tiny_gpt2", "tiny_model"])
def test_an_unknown_script_is_named(model, request, tmp_path):
    checkpoint = checkpoints.find(str(request.getfixturevalue(model)))
    english = tiny.own_pairs(tmp_path / "english.csv")
    assert check_readable(checkpoint, "likelihood", core.read_suite(english)) == []
    (file := tmp_path / "hebrew.csv").write_text("good,bad\nהחתול ישן.,החתול לא ישנים.\n", encoding="utf-8")
    (warning,) = check_readable(checkpoint, "likelihood", core.read_suite(file))
    assert "Hebrew script" in warning


def test_length_is_that_of_each_condition_and_not_of_what_shows_the_item(tiny_model, tmp_path):
    def suite(words):
        table = pd.read_csv(designs.two_by_two(tmp_path / "wh.csv", 2))
        table.loc[4:, "sentence"] = "the " * words + table["sentence"][4:]
        table.to_csv(tmp_path / "wh.csv", index=False)
        return core.read_suite(tmp_path / "wh.csv", contrast=designs.CONTRAST)

    checkpoint = checkpoints.find(str(tiny_model))
    check_readable(checkpoint, "likelihood", suite(100))
    with pytest.raises(core.HeadscopeError, match=r"over 128 tokens: wh.csv, row 6\."):
        check_readable(checkpoint, "likelihood", suite(130))
