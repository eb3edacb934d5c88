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
from headscope.core.models.classifier import Classifier
from headscope.core.models.hardware import Hardware
from headscope.core.models.judge import ItemGame
from headscope.core.pipelines import bundled, results
from headscope.core.pipelines.erase import Erasing
from headscope.core.pipelines.lab import checkpoint_of
from headscope.core.pipelines.plan import DEFAULT_WIDTH, FAST_FOR_CAUSAL

PARADIGM = "anaphor_gender_agreement"
ENCODERS = ["bert", "bert-seed2", "roberta"]


@pytest.fixture(params=bundled.RECIPES)
def shipped(request):
    return core.open_study(request.param)


def test_every_bundled_study_can_be_rebuilt():
    assert sorted(path.parent.name for path in paths.BUNDLED.glob("*/manifest.json")) == sorted(bundled.NAMES)


def test_it_is_made_by_its_recipe_and_has_errors(shipped):
    settings, recipe = shipped.settings, bundled.RECIPES[shipped.name]
    assert (settings.model, settings.seed) == (recipe["model"], recipe["seed"])
    assert (settings.estimator, settings.width) == (asdict(recipe.get("method", FAST_FOR_CAUSAL)), DEFAULT_WIDTH)
    assert not settings.training or settings.training["recipe"] == asdict(core.Recipe())
    values = core.export(shipped, "values")
    assert np.isfinite(values["value"]).all()
    assert ((values["se"] >= values["sampling_se"]) & (values["sampling_se"] > 0)).all()


def test_it_is_whole(shipped):
    assert shipped.status == "complete"
    assert len(core.export(shipped, "values")) == 67 * 144
    assert len(core.export(shipped, "curves")) == 67 * 5 * 4
    if bundled.RECIPES[shipped.name].get("cross_pruning"):
        assert len(core.export(shipped, "cross-pruning")) == 67 * 67


@pytest.mark.parametrize("name", ENCODERS)
def test_its_classifier_is_accurate(name):
    assert core.export(name, "accuracy")[["accuracy", "permuted_accuracy"]].mean().min() >= 0.95


@pytest.mark.parametrize("name", ENCODERS)
def test_its_sampling_error_lets_two_seeds_correlate(name):
    groups = core.export(name, "values").assign(noise=lambda rows: rows["sampling_se"] ** 2).groupby("paradigm")
    assert (1 - groups["noise"].mean() / groups["value"].var()).median() >= 0.95


def test_top_heads_matter_and_random_ones_do_not():
    rows = core.export("bert", "curves").query("heads == 10")
    assert rows.query("draw == 0")["delta"].mean() <= -0.15
    assert rows.query("draw > 0")["delta"].mean() > -0.05


@pytest.mark.parametrize(
    "layers", [10, pytest.param(12, marks=pytest.mark.xfail(strict=True, reason="0.69: the last two layers differ"))]
)
def test_retraining_keeps_the_maps(layers):
    bert, retrained = core.open_study("bert"), core.open_study("bert-seed2")
    assert results.sibling(bert) == retrained
    assert np.median(correlations(*(results.maps(each).values[:, : 12 * layers] for each in (bert, retrained)))) >= 0.75


def test_gpt2s_first_layer_is_not_taken_at_its_slope():
    """Real flips put this head at about 0.2, and first-order guesses at a third of that."""
    row = core.export("gpt2", "values").query("paradigm == @PARADIGM and layer == 0 and head == 7").iloc[0]
    assert row["value"] == pytest.approx(0.2, abs=0.06)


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


def test_the_real_model_gives_the_stored_numbers_again(real_bert, home):
    again = core.attribute("again", adapter_from="bert", paradigms=[PARADIGM], progress=False)
    new, old = (
        core.export(study, "values").query("paradigm == @PARADIGM").reset_index() for study in (again, real_bert)
    )
    # Other hardware rounds differently, and from there on draws other samples.
    assert correlations(new["value"].to_numpy(), old["value"].to_numpy()) > 0.93
    assert ((new["value"] - old["value"]).abs() < 5 * np.hypot(new["se"], old["se"])).all()
    new, old = (core.export(study, "items").query("paradigm == @PARADIGM") for study in (again, real_bert))
    np.testing.assert_allclose(new["margin"], old["margin"], atol=0.3)
    heads = core.choose_heads(real_bert, "wh_island")
    stored = core.export(real_bert, "cross-pruning").query("mask_from == 'wh_island' and paradigm == @PARADIGM")
    assert core.prune(real_bert, heads=heads, paradigms=[PARADIGM])["delta"][0] == pytest.approx(
        stored["delta"].item(), abs=0.021
    )


def test_half_precision_decides_as_fp32_does(real_bert):
    suite = open_suite("blimp")
    items = [item for name in suite.select() for item in suite.paradigm(name).items("development")[:4]]
    decisions = [
        ItemGame(Classifier(checkpoint_of(real_bert), real_bert.adapter, Hardware("cpu", precision)), items).margins(
            np.arange(len(items)), np.ones((len(items), 144), bool)
        )
        > 0
        for precision in ("bf16", "fp32")
    ]
    assert np.equal(*decisions).mean() >= 0.995
