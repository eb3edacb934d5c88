import pickle
import sqlite3

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from safetensors.numpy import save

from headscope import core
from headscope.core.ablation import Ablation
from headscope.core.analysis.specificity import assess
from headscope.core.data import fluency
from headscope.core.data.suites import open_suite
from headscope.core.live.lab import shared_lab
from headscope.core.models.scorer import ItemScorer
from headscope.core.serving.questions import CrossFitted, Score
from headscope.core.store import answers

from .. import tiny

PAIR = ("the cat saw it .", "the cat saw who .")


def test_the_command_prints_the_contracts_columns(study, cli):
    status, output, _ = cli("prune", "tiny", "--paradigm", "wh_island", "--heads", "0.1,1.3")
    header, row = output.splitlines()
    assert status == 0
    assert header.startswith("paradigm,baseline,pruned,delta,")
    assert row.endswith("[0.1 1.3]")


def test_no_heads_off_is_the_stored_baseline_and_all_off_is_exactly_chance(study):
    nothing, everything = core.prune(study, heads=""), core.prune(study, top=8)
    assert nothing["pruned"].tolist() == core.export(study, "accuracy")["accuracy"].tolist()
    assert everything["pruned"].tolist() == [0.5] * 3


def test_live_results_equal_the_stored_ones(study):
    curves = core.export(study, "curves").query("heads == 2").set_index("draw")
    assert core.prune(study, top=2)["pruned"].tolist() == curves.loc[0, "pruned"].tolist()


def test_one_paradigms_mask_can_be_scored_on_the_others(study):
    heads = core.choose_heads(study, "wh_island", "top", 3)
    pd.testing.assert_frame_equal(core.prune(study, top=3, mask_from="wh_island"), core.prune(study, heads=heads))


def test_rules_choose_by_the_map(study):
    values = core.export(study, "values").query("paradigm == 'wh_island'").sort_values("value")
    names = [f"{layer}.{head}" for layer, head in zip(values["layer"], values["head"], strict=True)]
    assert core.choose_heads(study, "wh_island", "top", 2) == sorted(names[-2:])
    assert core.choose_heads(study, "wh_island", "bottom", 2) == sorted(names[:2])
    assert core.choose_heads(study, "wh_island", "random", 8) == sorted(names)


def test_the_mean_is_another_way_off_and_has_its_own_answers(study):
    zero, mean = (core.prune(study, top=3, off=off) for off in ("zero", "mean"))
    assert zero["margin_before"].tolist() == mean["margin_before"].tolist()
    assert (zero["margin_after"] != mean["margin_after"]).all()


def test_flipped_sentences_come_first(study):
    rows = core.prune(study, top=8, paradigms=["wh_island"], sentences=True)
    assert rows["flipped"].any()
    assert rows["flipped"].is_monotonic_decreasing
    assert (rows["confidence_after"] == 0.5).all()


def test_another_suite_is_scored_under_its_own_name(study):
    row = core.prune(study, top=1, suite="starter", paradigms=["wh_island"]).iloc[0]
    assert (row["suite"], row["pairs"]) == ("starter", 14)


def test_a_small_suite_is_cross_fitted(study):
    small = tiny.attribute("small", None, adapter_from="tiny", suite="starter", paradigms=["wh_island"])
    table = small.table("values").assign(half_0=np.eye(8)[1], half_1=np.eye(8)[6])
    small.store.put("values.parquet", table, ["paradigm"])
    items = open_suite("starter").paradigm("wh_island").items("development")

    def after(**rule):
        return core.prune(small, sentences=True, **rule).set_index("good")["margin_after"][[i.good for i in items]]

    np.testing.assert_allclose(
        after(top=1),
        np.where(small.suite().paradigm("wh_island").halves == 0, after(heads="1.2"), after(heads="0.1")),
        atol=0.05,
    )
    assert core.prune(small, top=1)["heads"][0] == "[1.2] [0.1]"
    assert not small.is_split("wh_island")


def test_a_mask_seen_before_costs_no_model_call(study, monkeypatch):
    first = core.prune(study, heads="0.2")
    shared_lab.cache_clear()
    monkeypatch.setattr(ItemScorer, "verdicts", None)
    pd.testing.assert_frame_equal(core.prune(study, heads="0.2"), first)


def test_a_pickled_row_in_the_cache_is_never_unpickled(home):
    answers.remember("key", b"answer")
    assert answers.recall("key") == b"answer"
    with sqlite3.connect(home / "answers/cache.db") as database:
        database.execute("UPDATE Cache SET mode = 4, value = ?", [pickle.dumps(b"\0" * 12)])
    assert answers.recall("key") is None


def test_a_damaged_cache_only_costs_time(study, home):
    (home / "answers").mkdir()
    (home / "answers/cache.db").write_text("not a database, but long enough to be read as one")
    assert len(core.prune(study, top=1)) == 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["tony", "--top", "1"], "no study called"),
        (["tiny", "--heads", "2.0"], "no head '2.0'"),
        (["tiny", "--top", "9"], "has 8 heads"),
        (["tiny", "--random", "-1"], "has 8 heads"),
        (["tiny", "--top", "1", "--paradigm", "wh"], "no paradigm called"),
        (["tiny", "--top", "1", "--suite", "starter", "--paradigm", "causative"], "has no map of"),
    ],
)
def test_a_mistake_is_named(study, cli, words, message):
    status, output, notes = cli("prune", *words)
    assert (status, output) == (1, "")
    assert message in notes


def test_an_own_pair_is_judged_the_same_in_either_order(study):
    one, other = (core.judge_pair(study, *pair, heads="0.0").iloc[0] for pair in (PAIR, PAIR[::-1]))
    assert one["margin_before"] > 0
    assert one["margin_after"] == pytest.approx(-other["margin_after"], abs=1e-5)


def test_an_own_pair_is_not_written_to_disk(study, home):
    core.judge_pair(study, *PAIR)
    assert not (home / "answers").exists()


def test_a_linguists_asterisk_is_no_part_of_the_sentence(study):
    pd.testing.assert_frame_equal(core.judge_pair(study, PAIR[0], "*" + PAIR[1]), core.judge_pair(study, *PAIR))


def test_deciding_heads_are_real_flips(study):
    effects = core.deciding_heads(study, *PAIR, heads="0.0").set_index(["layer", "head"])["effect"]
    one, two = (core.judge_pair(study, *PAIR, heads=heads).iloc[0] for heads in ("0.0", "0.0,1.2"))
    assert effects[0, 0] == pytest.approx(one["margin_before"] - one["margin_after"], abs=0.02)
    assert effects[1, 2] == pytest.approx(one["margin_after"] - two["margin_after"], abs=0.02)


def test_attention_comes_word_by_word(study, cli):
    rows = core.attention(study, *PAIR, "1.0")
    assert " ".join(rows.query("from_position == 0")["to_word"]) == f"[CLS] {PAIR[0]} [SEP] {PAIR[1]} [SEP]"
    assert cli("pair", "tiny", *PAIR, "--attention", "1.0")[1].count("\n") == len(rows) + 1


@pytest.mark.parametrize(
    ("good", "bad", "message"),
    [
        (" ", "a cat", "the grammatical sentence is empty"),
        ("a cat", "*", "the ungrammatical sentence is empty"),
        ("a cat", "a  cat ", "identical"),
        ("a cat", "A Cat", "same tokens"),
        ("*a cats", "a cat", "is starred"),
        ("a cat " * 100, "a cat", "reads at most 130"),
        ("a" * 10**6, "a cat", "longer than 5,000"),
    ],
    ids=range(7),
)
def test_a_pair_that_cannot_be_judged_is_explained(study, good, bad, message):
    with pytest.raises(core.HeadscopeError, match=message):
        core.judge_pair(study, good, bad)


@pytest.mark.parametrize("off", ["mean", "zero"])
def test_prune_and_pair_give_a_pair_the_same_margin_in_whichever_order_it_is_stored(study, off):
    rows = core.prune(study, heads="0.1,1.2", paradigms=["wh_island"], off=off, sentences=True)
    for good, bad, margin in rows[["good", "bad", "margin_after"]][::12].to_numpy():
        alone = core.judge_pair(study, good, bad, heads="0.1,1.2", off=off)["margin_after"][0]
        assert alone == pytest.approx(margin, abs=0.02)


def test_a_classifier_that_leans_to_one_position_keeps_its_fair_accuracy(study):
    before, adapter = core.prune(study, top=1), "adapter/adapter_model.safetensors"
    tensors = study.store.arrays(adapter)
    (bias,) = (name for name in tensors if name.endswith("classifier.bias"))
    study.store.write(adapter, save(tensors | {bias: tensors[bias] + np.float16([40, 0])}))
    after = core.prune(study, top=1)
    pd.testing.assert_frame_equal(after[["baseline", "pruned"]], before[["baseline", "pruned"]])
    assert after["one_order_pruned"].tolist() == [0.5] * 3
    assert before["one_order_pruned"].min() > 0.9


def test_coin_tosses_are_counted_apart_and_widen_the_interval(study):
    row = core.prune(study, top=8).iloc[0]
    assert (row["tosses"], row["delta"]) == (60, -0.5)
    assert row["low"] < -0.6 < -0.4 < row["high"]


def test_random_heads_are_from_the_layers_of_the_top_ones_and_are_others(study):
    top = core.choose_heads(study, "wh_island", "top", 2)
    for seed in range(6):
        drawn = core.choose_heads(study, "wh_island", "random", 2, seed=seed)
        assert [name[0] for name in drawn] == [name[0] for name in top]
        assert not set(drawn) & set(top)


@pytest.mark.parametrize("fixture", ["study", "own_study"])
def test_live_controls_equal_the_stored_ones(request, fixture):
    made = request.getfixturevalue(fixture)
    for row in core.prune(made, top=2, controls=True).to_dict("records"):
        own, stored = made.recorded_controls(row["paradigm"], 2)
        for name in ("random", "unrelated", "others"):
            assert row[f"{name}_margin_after"] == pytest.approx(getattr(stored, name).margin_after, abs=0.02)
        assert row["verdict"] == assess(own, stored).loss
        assert (stored.perplexity is None) == (fixture == "study")
        if stored.perplexity:
            assert (row["perplexity_before"], row["perplexity_after"]) == pytest.approx(stored.perplexity, rel=0.01)


def test_perplexity_is_that_of_transformers(own_study, tiny_gpt2):
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_gpt2)
    tokenizer, loss, count = transformers.AutoTokenizer.from_pretrained(tiny_gpt2), 0, 0
    for sentence in fluency.measuring_text():
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(sentence, add_special_tokens=False).input_ids]])
        loss, count = loss + model(ids, labels=ids).loss.item() * (ids.shape[1] - 1), count + ids.shape[1] - 1
    assert own_study.table("perplexity")["before"][0] == pytest.approx(np.exp(loss / count), rel=0.01)


def test_the_page_cross_fits_a_preset_on_a_small_paradigm_and_no_other_mask(own_study):
    name = own_study.maps().paradigms[0]
    top = own_study.grid.parse(core.choose_heads(own_study, name, "top", 3))
    preset, clicked = (Score(own_study, "mine.csv", name, Ablation(mask)) for mask in (top, tuple(range(1, 8, 2))))
    expected = core.prune(own_study, top=3, paradigms=[name])["margin_after"][0]
    assert CrossFitted(preset).answer(shared_lab()).effect.margin_after == pytest.approx(expected)
    assert clicked.cross_fitted() is None
