import inspect
import io
import math
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from headscope import core
from headscope.core.analysis.surprisals import Reading, Surprisals
from headscope.core.data import download
from headscope.core.data.hints import Hints
from headscope.core.figures.surprisal import by_region
from headscope.core.live import score
from headscope.core.models import checkpoints
from headscope.core.models.judges.likelihood import Likelihood

from .. import designs
from ..models.plain import FP32, Plain

CASES = Path(__file__).parent.parent / "data" / "cases"


@pytest.fixture(autouse=True)
def fp32(monkeypatch):
    from headscope.core.live.lab import shared_lab

    monkeypatch.setenv("HEADSCOPE_PRECISION", "fp32")
    shared_lab.cache_clear()
    yield
    shared_lab.cache_clear()


def assert_regions_are_plain(checkpoint, items):
    """The standard counts each region's tokens by tokenising the sentence up to its end."""
    plain = Plain(checkpoint)
    for reading in score.read(Likelihood(checkpoint, FP32), items).readings:
        for condition in reading.item.conditions:
            bits, done = -plain.token_scores(condition.sentence) / math.log(2), 0
            for region in condition.regions:
                upto = len(plain.tokenizer.tokenize(condition.sentence[: region.span[1]].rstrip()))
                expected, done = float(bits[done:upto].sum()), upto
                assert reading.regions[condition.name, region.name] == pytest.approx(expected, abs=0.001)
            assert done == len(bits)


@pytest.mark.parametrize("model", ["tiny_gpt2", "tiny_model"])
def test_region_surprisals_are_plain_transformers(model, request, tmp_path, monkeypatch):
    monkeypatch.setattr(score, "WORDS_TO_A_TREE", 40)
    suite = designs.read_two_by_two(tmp_path / "wh.csv", 5)
    assert_regions_are_plain(checkpoints.find(str(request.getfixturevalue(model))), score.named_items(suite, ["wh"]))


def test_real_gpt2s_region_surprisals_are_plain_transformers():
    folder, name = download.location("other_suites/syntaxgym"), "openai-community/gpt2"
    if not folder.is_dir() or not checkpoints.is_here(name, core.open_study("gpt2").model.commit):
        pytest.skip("needs GPT-2, and SyntaxGym in HEADSCOPE_DATA/other_suites/syntaxgym")
    suite = core.read_suite(folder)
    items = [(each, suite.design(each)[0]) for each in ("cleft", "npz_ambig", "fgd_object")]
    assert_regions_are_plain(checkpoints.find(name), items)


def test_the_command_prints_effects_that_follow_from_its_words(cli, tiny_gpt2, home):
    command = "score", CASES / "two-by-two.csv", "--model", tiny_gpt2, "--contrast", designs.CONTRAST
    effects, words, regions = (
        pd.read_csv(io.StringIO(cli(*command, *more)[1])) for more in ([], ["--words"], ["--regions"])
    )
    assert list(effects) == ["paradigm", "item", "prediction", "effect", "holds"]
    assert list(words) == ["paradigm", "item", "condition", "region", "word", "surprisal"]
    assert " ".join(words["word"][:8]) == "I know what the chef burned yesterday ."
    bits = words.query("region == 'critical'").pivot_table("surprisal", "item", "condition", "sum")
    added = {gap: bits[f"filler=+ gap={gap}"] - bits[f"filler=- gap={gap}"] for gap in "+-"}
    np.testing.assert_allclose(effects["effect"], added["-"] - added["+"], atol=0.001)
    assert effects["holds"].tolist() == (effects["effect"] > 0).tolist()
    assert list(regions)[-2:] == ["filler", "gap"]
    assert regions["surprisal"].sum() == pytest.approx(words["surprisal"].sum(), abs=0.01)
    assert not (home / "studies").exists()


def test_a_pairs_effect_is_its_margin_in_bits(own_study):
    effects = core.score(own_study.suite(), own_study.model.name)
    np.testing.assert_allclose(effects["effect"] * math.log(2), core.export(own_study, "items")["margin"], atol=0.001)


def test_each_comparison_has_a_verdict_and_chance_is_that_of_the_conjunction(tiny_gpt2, tmp_path):
    file = designs.two_by_two(tmp_path / "wh.csv")
    a, b, c, d = (f"(critical;%filler={filler} gap={gap}%)" for filler in "+-" for gap in "+-")
    suite = core.read_suite(file, formula=f"{a} < {c} & {b} > {d}")
    effects, (summary,) = core.score(suite, tiny_gpt2), core.score(suite, tiny_gpt2, summary=True).to_dict("records")
    assert len(effects) == 24
    assert (summary["holds"], summary["chance"]) == (effects.groupby("item")["holds"].all().sum(), 0.25)


def test_equality_alone_can_be_scored_and_a_shared_beginning_is_equal(tiny_gpt2):
    suite = core.read_suite(CASES / "prefix-and-endings.csv")
    words = core.score(suite, tiny_gpt2, regions=True).query("region == 'prefix'")
    assert (words.groupby("item")["surprisal"].nunique() == 1).all()
    formula = "(before;%filler=+ gap=+%) = (before;%filler=+ gap=-%)"
    suite = core.read_suite(CASES / "two-by-two.csv", formula=formula, tolerance=1000)
    assert core.score(suite, tiny_gpt2, summary=True)[["holds", "verdict"]].values.tolist() == [[2, "no chance level"]]
    assert len(core.pairs(suite)) == 2


def test_a_region_inside_a_token_is_pointed_out(tiny_model, tmp_path, capsys):
    (file := tmp_path / "cut.csv").write_text("item,kind,sentence\n1,a,The do[g saw] it.\n1,b,The ca[t saw] it.\n")
    core.score(core.read_suite(file, contrast="kind=a"), tiny_model)
    assert "no token of its own" in capsys.readouterr().err


def test_intervals_are_over_items_and_few_items_prove_nothing(tmp_path):
    items = designs.read_two_by_two(tmp_path / "wh.csv", 3).design("wh")
    readings = [
        Reading("wh", item, {each.sentence: [(each.span("critical")[0], bits)] for each in item.conditions})
        for item, bits in zip(items, (1.0, 2.0, 3.0), strict=True)
    ]
    profile = Surprisals(readings).profile()
    critical = profile[profile["predicted"]]
    np.testing.assert_allclose(critical[["surprisal", "high"]], [[2, 2 + 4.303 / math.sqrt(3)]] * 4, atol=0.001)
    assert Surprisals(readings).summary()["verdict"].tolist() == ["cannot be told from chance"]
    figure = by_region(profile, "<b>wh", profile, "2 heads")
    assert [trace.yaxis for trace in figure.data] == ["y"] * 4 + ["y2"] * 4
    assert "<b>" not in figure.layout.title.text


def test_every_hint_is_an_argument_and_a_documented_flag(cli, capsys):
    names = [hint.name for hint in fields(Hints)]
    assert list(inspect.signature(core.read_suite).parameters) == ["suite", *names]
    with pytest.raises(SystemExit):
        cli("score", "--help")
    for text in (capsys.readouterr().out, (CASES.parents[2] / "docs/files.md").read_text(encoding="utf-8")):
        assert [name for name in names if f"--{name.replace('_', '-')}" not in text] == []


def test_flags_reach_the_reader(cli):
    printed = cli("pairs", CASES / "label-says-which.jsonl", "--first-label", "0")[1]
    assert "plongent" in pd.read_csv(io.StringIO(printed))["good"][0]
    status, printed, _ = cli("pairs", CASES / "two-by-two.csv", "--factors", "filler,gap", "--contrast", "gap=+")
    assert status == 0
    assert "filler=- gap=+: I know that the chef burned [yesterday]." in printed
    for flag in ("--margin", "--tolerance"):
        status, _, error = cli("pairs", CASES / "regions.json", flag, "x")
        assert (status, "whole numbers" in error) == (1, True)


def test_a_contrast_for_plain_pairs_is_not_dropped_without_a_word(cli):
    assert "no contrast" in cli("pairs", CASES / "category.jsonl", "--contrast", "gap=+")[2]
