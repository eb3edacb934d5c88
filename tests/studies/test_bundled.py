"""The studies in cache/: whole, good enough, and really what this code computes."""

from dataclasses import asdict

import numpy as np
import pytest

from headscope import core
from headscope.core import paths
from headscope.core.analysis.maps import correlations
from headscope.core.data import nli
from headscope.core.data.suites import open_suite
from headscope.core.erasure.erasers import DEFAULT_ERASERS
from headscope.core.making import bundled
from headscope.core.making.erasure import Erasing
from headscope.core.models.hardware import Hardware
from headscope.core.models.scorer import ItemScorer
from headscope.core.shapley.fast import FOR_PAPER, Fast
from headscope.core.studies.bundled import LESSON_PARADIGMS, TITLES

PARADIGM = "anaphor_gender_agreement"
MARGIN_STUDIES = ["gpt2", "bert-mlm", "bert", "bert-seed2", "roberta"]
PAPER_STUDIES = ["bert-paper", "bert-paper-seed2", "roberta-paper"]


def sums(name):
    return core.export(name, "diagnostics")[["sum", "expected_sum"]].sum()


def test_every_bundled_study_has_a_recipe_and_a_title():
    assert {path.parent.name for path in paths.BUNDLED.glob("*/manifest.json")} == set(bundled.RECIPES) == set(TITLES)


@pytest.mark.parametrize("name", [*MARGIN_STUDIES, "mbert", *PAPER_STUDIES])
def test_it_is_undamaged_and_made_by_its_recipe(name):
    study, recipe = core.open_study(name), bundled.RECIPES[name]
    settings = study.settings
    assert study.store.faults() == []
    assert (settings.model, settings.judge, settings.seed) == (recipe.model, recipe.judge, recipe.seed or 0)
    assert settings.game.name == (recipe.game or "margin")
    assert settings.sampler == (recipe.method or (FOR_PAPER if recipe.game == "paper" else Fast()))
    assert not settings.training or settings.training["recipe"] == asdict(core.Recipe())
    values = core.export(study, "values")
    assert name == "mbert" or set(values["paradigm"]) >= set(LESSON_PARADIGMS)
    assert np.isfinite(values["value"]).all()
    assert ((values["se"] >= values["sampling_se"]) & (values["sampling_se"] > 0)).all()


@pytest.mark.parametrize(
    ("name", "draws"), [("gpt2", 2), ("bert", 2), ("roberta-paper", 2), ("bert-paper", 4), ("bert-paper-seed2", 4)]
)
def test_it_has_every_map_and_curve(name, draws):
    assert len(core.export(name, "values")) == 67 * 144
    assert len(core.export(name, "curves")) == 67 * 5 * draws


@pytest.mark.parametrize("name", ["bert-paper"])
def test_the_papers_experiment_has_the_papers_cross_pruning(name):
    assert core.export(name, "cross-pruning")["one_order_delta"].count() == 67 * 67


@pytest.mark.parametrize("name", PAPER_STUDIES)
def test_its_classifier_is_accurate(name):
    assert core.export(name, "accuracy")[["one_order_accuracy", "permuted_accuracy"]].mean().min() >= 0.95


@pytest.mark.parametrize("name", [*MARGIN_STUDIES, "mbert", *PAPER_STUDIES])
def test_its_values_add_up(name):
    assert sums(name)["sum"] == pytest.approx(sums(name)["expected_sum"], rel=0.05)


@pytest.mark.parametrize("name", [*MARGIN_STUDIES, "mbert"])
def test_no_map_is_far_from_its_sum_and_few_stop_at_the_cap(name):
    checks = core.export(name, "diagnostics")
    assert ((checks["sum"] - checks["expected_sum"]).abs() < 4 * checks["sum_se"]).all()
    assert checks["noisy"].sum() <= 7


@pytest.mark.parametrize("name", [*MARGIN_STUDIES, "mbert", *PAPER_STUDIES])
def test_its_sampling_error_lets_two_seeds_correlate(name):
    groups = core.export(name, "values").assign(noise=lambda rows: rows["sampling_se"] ** 2).groupby("paradigm")
    # RoBERTa needs real flips to be unbiased in the paper's game, and they are noisier than guesses.
    least = 0.9 if name == "roberta-paper" else 0.95
    assert (1 - groups["noise"].mean() / groups["value"].var()).median() >= least


@pytest.mark.parametrize("name", ["gpt2", "bert-mlm", "mbert"])
def test_an_untouched_models_top_heads_cost_more_than_random_ones(name):
    rows = core.export(name, "curves").query("heads == 10")
    assert rows.query("draw == 0")["delta"].mean() <= rows.query("draw > 0")["delta"].mean() - 0.05


def test_the_papers_loss_is_mostly_a_lean_to_one_position():
    rows = core.open_study("bert-paper").fair_curves().query("heads == 10 and draw == 0")
    assert rows["one_order_delta"].mean() <= -0.15
    assert rows["delta"].mean() > rows["one_order_delta"].mean() / 3


def test_retraining_keeps_the_maps_below_the_last_two_layers():
    first, second = core.open_study("bert-paper"), core.open_study("bert-paper-seed2")
    assert first.sibling([core.open_study(name) for name in TITLES if "bert" in name and name != "mbert"]) == second
    assert np.median(correlations(*(each.maps().values[:, : 12 * 10] for each in (first, second)))) >= 0.75


def test_retraining_keeps_the_maps_of_the_margin_game():
    first, second = (core.open_study(name).maps().values for name in ("bert", "bert-seed2"))
    assert len(second) == 67
    assert np.median(correlations(first, second)) >= 0.75


def test_subjecthood_is_whole():
    assert core.open_study("subjecthood").status == "complete"
    table = core.export("subjecthood", "downstream")
    main = table[table["eraser"].isin(DEFAULT_ERASERS) & (table["task"] != "hans")]
    assert (len(main), set(main["n"]), table["eraser"].nunique()) == (4 * 24 * 2, {2000}, 7)
    assert main.query("task == 'mnli'")["baseline"].iloc[0] == pytest.approx(0.90, abs=0.015)
    probes = core.export("subjecthood", "probes").pivot(index="iteration", columns="layer", values="accuracy")
    assert probes.shape == (30, 24)
    assert probes.iloc[0, 8:16].min() >= 0.9
    assert probes.iloc[-1].between(0.45, 0.6).all()


def test_the_real_nli_model_gives_the_stored_predictions_again(nli_corpora):
    study, conditions = core.open_study("subjecthood"), [("inlp", 10), ("inlp", 20), ("leace", 20)]
    new = Erasing(study, study.manifest, False).score("hans-passive", nli.pairs("hans-passive")[:30], conditions)
    both = new["predictions"].merge(study.table("predictions"), on=["eraser", "layer", "task", "row"])
    assert len(both) == 90
    assert (both["prediction_x"] == both["prediction_y"]).mean() > 0.9


@pytest.mark.parametrize("name", ["gpt2", "bert"])
def test_the_real_model_gives_the_stored_numbers_again(real_bert, home, name):
    source = {"adapter_from": name} if name == "bert" else {"model": bundled.RECIPES[name].model}
    again = core.attribute("again", paradigms=[PARADIGM], progress=False, **source)
    new, old = (core.export(study, "values").query("paradigm == @PARADIGM").reset_index() for study in (again, name))
    # Other hardware rounds differently, and the means of one paradigm are not those of 67.
    assert correlations(new["value"].to_numpy(), old["value"].to_numpy()) > 0.85
    new, old = (core.export(study, "items").query("paradigm == @PARADIGM") for study in (again, name))
    np.testing.assert_allclose(new["margin"], old["margin"], atol=0.3)
    stored = core.export(name, "curves").query("paradigm == @PARADIGM and heads == 10 and draw == 0").iloc[0]
    live = core.prune(name, top=10, paradigms=[PARADIGM]).iloc[0]
    assert live["pruned"] == pytest.approx(stored["pruned"], abs=0.031)
    assert live["margin_after"] == pytest.approx(stored["margin_after"], abs=0.05)


def test_half_precision_decides_as_fp32_does(real_bert):
    suite = open_suite("blimp")
    items = [item for name in suite.select() for item in suite.paradigm(name).items("development")[:3]]

    def decisions(precision):
        judge = real_bert.judge.load(Hardware("cpu", precision))
        scorer = ItemScorer(judge, [judge.encode(item) for item in items])
        return scorer.margins(np.arange(len(items)), np.ones((len(items), 144), bool)) > 0

    assert (decisions("bf16") == decisions("fp32")).mean() >= 0.995
