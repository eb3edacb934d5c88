import copy
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from peft import PeftModel

from headscope import core
from headscope.core.data.suites import open_suite
from headscope.core.data.task import Item
from headscope.core.models import checkpoints, hardware, linear
from headscope.core.models.gates import Gates, Means
from headscope.core.models.hardware import Hardware
from headscope.core.models.judges.classifier import Classifier
from headscope.core.models.packing import Layout
from headscope.core.models.training import Trainer

from .. import tiny
from .scoring import one_order, scorer

FP32 = Hardware("cpu", "fp32")
ITEMS = open_suite("starter").paradigm("adjunct_island").items("all")
EVERY = np.arange(len(ITEMS))
HEADS = 12


def new_trainer(checkpoint):
    pairs, labels = [item.shown for item in ITEMS], [int(not item.good_first) for item in ITEMS]
    return Trainer(checkpoint, FP32, pairs, labels, core.Recipe(steps=8, learning_rate=0.02, warm_up=1, batch=4), 0)


@pytest.fixture(scope="module", params=["bert", "roberta", "xlm-roberta", "distilbert"])
def files(request, tmp_path_factory):
    checkpoint = checkpoints.find(str(tiny.save_model(tmp_path_factory.mktemp("model"), request.param, layers=3)))
    trainer, adapter = new_trainer(checkpoint), tmp_path_factory.mktemp("adapter")
    for _ in range(trainer.steps):
        trainer.advance()
    for name, content in trainer.adapter().items():
        (adapter / name).write_bytes(content)
    return checkpoint, adapter


@pytest.fixture(scope="module")
def judge(files):
    judge = Classifier(files[0], FP32, files[1])
    assert (judge.network.runner, judge.network.notes) == ("fast", ())
    return judge


@pytest.fixture(scope="module")
def reference(files):
    """The same classifier as transformers and PEFT load it."""
    base = transformers.AutoModelForSequenceClassification.from_pretrained(files[0].folder, attn_implementation="eager")
    tokenizer = transformers.AutoTokenizer.from_pretrained(files[0].folder)
    batch = tokenizer(*zip(*(item.shown for item in ITEMS), strict=True), padding=True, return_tensors="pt")
    if base.config.model_type == "distilbert":
        batch.pop("token_type_ids", None)
    return PeftModel.from_pretrained(base, files[1]).merge_and_unload().eval(), batch


def output_projection(model, layer):
    if model.config.model_type == "distilbert":
        return model.base_model.transformer.layer[layer].attention.out_lin
    return model.base_model.encoder.layer[layer].attention.output.dense


def reference_margins(reference, off):
    model, batch = copy.deepcopy(reference[0]), reference[1]
    with torch.no_grad():
        for head in off:
            dense = output_projection(model, head // 4)
            columns = dense.weight[:, head % 4 * 8 : head % 4 * 8 + 8]
            columns.zero_()
        logits = model(**batch).logits.numpy()
    return (logits[:, 0] - logits[:, 1]) * [1 if item.good_first else -1 for item in ITEMS]


def without(off):
    return np.tile(~np.isin(np.arange(HEADS), off), (len(ITEMS), 1))


def random_masks(rows, seed=0):
    return np.random.default_rng(seed).random((rows, HEADS)) > 0.3


@pytest.mark.parametrize("off", [[], [0], [5, 11], [4, 5, 6, 7], list(range(HEADS))])
def test_a_gate_of_zero_equals_zeroing_the_heads_weights(judge, reference, off):
    margins = one_order(judge, ITEMS).margins(EVERY, without(off))
    np.testing.assert_allclose(margins, reference_margins(reference, off), atol=1e-4)
    assert not off or np.abs(margins - reference_margins(reference, [])).max() > 1e-2


def test_each_kind_of_token_has_its_own_mean(judge, reference):
    model, batch = copy.deepcopy(reference[0]), reference[1]
    seen = []
    output_projection(model, 2).register_forward_pre_hook(lambda _, x: seen.append(x[0].detach()))
    model(**batch)
    ids, real = batch["input_ids"], batch["attention_mask"].bool()
    start, separator = ids == ids[0, 0], ids == ids[0][real[0]][-1]
    # The judge reads both orders, and the reference only the first.
    in_one_order = copy.copy(judge)
    in_one_order.encode = judge.encode_one_order
    means = in_one_order.mean_outputs(ITEMS)["heads"][2]
    for kind, tokens in enumerate([real & ~start & ~separator, start, separator]):
        np.testing.assert_allclose(means[kind], seen[0][tokens].mean(0).view(4, 8), atol=1e-5)


def test_the_fair_margin_is_the_mean_of_both_orders(judge):
    on, turned = random_masks(len(ITEMS)), [replace(item, good_first=not item.good_first) for item in ITEMS]
    own, other = (one_order(judge, items).margins(EVERY, on) for items in (ITEMS, turned))
    np.testing.assert_allclose(scorer(judge, ITEMS).verdicts(EVERY, on), [(own + other) / 2, own], atol=2e-4)


def test_a_lean_to_one_position_changes_no_fair_margin(files, judge):
    leaning, on = Classifier(files[0], FP32, files[1]), random_masks(len(ITEMS))
    output = leaning.network.parts.model.classifier
    getattr(output, "out_proj", output).bias.data += torch.tensor([30.0, 0.0])
    (fair, _), (leant, leant_one_order) = (scorer(each, ITEMS).verdicts(EVERY, on) for each in (judge, leaning))
    np.testing.assert_allclose(leant, fair, atol=2e-4)
    assert (leant_one_order > 0).mean() == 0.5


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("by_mean", [False, True])
def test_with_all_heads_off_every_pair_is_a_coin_toss(files, precision, by_mean):
    judge = Classifier(files[0], Hardware("cpu", precision), files[1])
    means = Means(judge.mean_outputs(ITEMS)) if by_mean else None
    assert not scorer(judge, ITEMS, means=means).verdicts(EVERY, without(range(HEADS)))[0].any()


def test_the_path_without_onednn_agrees(files, judge, monkeypatch):
    monkeypatch.setattr(linear, "AVAILABLE", False)
    plain, packed, on = (
        one_order(Classifier(files[0], FP32, files[1]), ITEMS),
        one_order(judge, ITEMS),
        random_masks(len(ITEMS)),
    )
    np.testing.assert_allclose(plain.margins(EVERY, on), packed.margins(EVERY, on), atol=1e-4)
    np.testing.assert_allclose(plain.gradients(EVERY, on)[1], packed.gradients(EVERY, on)[1], atol=1e-4)


def test_the_padded_attention_of_accelerators_agrees(judge, monkeypatch):
    on = random_masks(len(ITEMS))
    expected = one_order(judge, ITEMS).gradients(EVERY, on)
    monkeypatch.setattr(Layout, "attend", Layout.attend_padded)
    for padded, packed in zip(one_order(judge, ITEMS).gradients(EVERY, on), expected, strict=True):
        np.testing.assert_allclose(padded, packed, atol=1e-4)


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory (9.01 GB)")])
@pytest.mark.parametrize("room", [150, 0])
def test_batches_shrink_when_the_memory_runs_out(judge, monkeypatch, room, error):
    on, run = random_masks(len(ITEMS)), judge.network.run
    expected = one_order(judge, ITEMS).margins(EVERY, on)

    def cramped(sequences, *arguments, **options):
        if sum(len(each.ids) for each in sequences) > room:
            raise error
        return run(sequences, *arguments, **options)

    monkeypatch.setattr(judge.network, "run", cramped)
    if room:
        np.testing.assert_allclose(one_order(judge, ITEMS).margins(EVERY, on), expected, atol=1e-5)
    else:
        with pytest.raises(core.HeadscopeError, match="memory ran out"):
            one_order(judge, ITEMS).margins(EVERY, on)


def test_a_result_does_not_depend_on_the_rest_of_the_batch(judge):
    game, items = one_order(judge, ITEMS), np.arange(90) % 5
    on = random_masks(len(items))
    on[:45, :8] = True  # These rows share their first two layers.
    alone = [game.margins(items[[row]], on[[row]])[0] for row in range(len(items))]
    np.testing.assert_allclose(game.margins(items, on), alone, atol=1e-5)


def test_gradients_match_finite_differences(judge):
    game, items, on = one_order(judge, ITEMS), np.array([3, 3, 0]), random_masks(3)
    margins, gradients = game.gradients(items, on)
    np.testing.assert_allclose(margins, game.margins(items, on), atol=1e-4)
    for row, item in enumerate(items):
        steps = 0.001 * torch.cat([torch.eye(HEADS), -torch.eye(HEADS)])
        values = (torch.tensor(on[row]).float() + steps).view(-1, 3, 4)
        gates = Gates({"heads": values.numpy() > 0.5}, traced={"heads": values.unbind(1)})
        up, down = judge.score(judge.network.run([game.sequences[item]] * len(values), gates)).numpy().reshape(2, HEADS)
        np.testing.assert_allclose(gradients[row], (up - down) / 0.002, atol=5e-3)


def test_kept_states_skip_the_lower_layers_and_change_nothing(judge):
    layers, memo, fill = [], {}, Means(judge.mean_outputs(ITEMS))
    for off, filling, expected in [([], None, 3), ([9], None, 1), ([5], None, 2), ([5], fill, 2), ([5, 9], fill, 1)]:
        layers.clear()
        kept = one_order(judge, ITEMS, means=filling, memo=memo, between=lambda: layers.append(1))
        margins = kept.margins(EVERY, without(off))
        np.testing.assert_array_equal(margins, one_order(judge, ITEMS, means=filling).margins(EVERY, without(off)))
        assert len(layers) == expected


def test_an_abandoned_call_does_not_poison_the_next(judge):
    def stop():
        raise KeyboardInterrupt

    before = one_order(judge, ITEMS).margins(EVERY, without([]))
    with pytest.raises(KeyboardInterrupt):
        one_order(judge, ITEMS, between=stop).margins(EVERY, without([0, 1]))
    np.testing.assert_array_equal(one_order(judge, ITEMS).margins(EVERY, without([])), before)


def test_threads_share_one_model_and_tokenizer(judge):
    def run(head):
        return one_order(judge, ITEMS).margins(EVERY, without([head]))

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(run, range(HEADS))), list(map(run, range(HEADS))), atol=1e-6)


def test_attention_is_the_models_own_summed_by_word(judge, reference):
    words, weights = judge.attention(ITEMS[0], 6)
    expected = reference[0](**reference[1], output_attentions=True).attentions[1][0, 2].detach().numpy()
    np.testing.assert_allclose(weights.sum(1), 1, atol=1e-5)
    assert weights[0, 0] == pytest.approx(expected[0, 0], abs=1e-5)
    assert words[1] == ITEMS[0].good.split()[0]


def test_words_keep_the_users_spelling(judge):
    item = Item.pair("Zoë’s cats <b>purr</b>.", "The \u200bcats [SEP] </s> purrs.")
    words, _ = judge.attention(item, 0)
    typed = "".join(words).replace("\u200b", "")
    assert "Zoë’scats<b>purr</b>." in typed
    assert "Thecats[SEP]</s>purrs." in typed


def test_special_tokens_in_a_sentence_are_text(judge):
    (plain,), (marked,) = map(judge.encode_one_order, [Item.pair("a cat", "a"), Item.pair("a [SEP] </s> cat", "a")])
    assert marked.ids.count(marked.ids[-1]) == plain.ids.count(plain.ids[-1])


def test_a_tie_has_no_margin(judge):
    game = one_order(judge, [Item.pair("The cat ran.", "The cat ran.")])
    assert game.margins(np.array([0]), np.ones((1, HEADS), bool)) == 0


def test_a_pair_that_is_too_long_is_refused_and_not_cut(judge):
    with pytest.raises(core.HeadscopeError, match="reads at most"):
        one_order(judge, [Item.pair("the cat " * 100, "the dog")])


def test_training_changes_only_the_adapter_and_the_fresh_head(files):
    for name in new_trainer(files[0]).trained:
        assert "lora_" in name or "modules_to_save" in name


def test_a_restored_trainer_continues_exactly(files):
    first, second = new_trainer(files[0]), new_trainer(files[0])
    for _ in range(3):
        first.advance()
    second.restore(first.snapshot())
    while second.step < second.steps:
        second.advance()
    assert second.adapter()[checkpoints.ADAPTER_WEIGHTS] == (files[1] / checkpoints.ADAPTER_WEIGHTS).read_bytes()


def test_a_damaged_snapshot_is_refused_and_changes_nothing(files):
    first, second = new_trainer(files[0]), new_trainer(files[0])
    first.advance()
    whole, before = first.snapshot(), second.snapshot()
    for damaged in (b"", whole[:20], whole[:-1], whole.replace(b"exp_avg_sq", b"exp_avg_xx", 1)):
        with pytest.raises(core.HeadscopeError, match="damaged"):
            second.restore(damaged)
    assert second.snapshot() == before


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_an_accelerator_agrees_with_the_cpu(files, judge, device):
    if hardware.detect().device != device:
        pytest.skip(f"needs a {device} device")
    there, here = one_order(Classifier(files[0], Hardware(device, "fp32"), files[1]), ITEMS), one_order(judge, ITEMS)
    on = random_masks(len(ITEMS))
    np.testing.assert_allclose(there.margins(EVERY, on), here.margins(EVERY, on), atol=1e-3)
    np.testing.assert_allclose(there.gradients(EVERY, on)[1], here.gradients(EVERY, on)[1], atol=1e-3)


@pytest.mark.parametrize(("name", "value"), [("HEADSCOPE_DEVICE", "abacus"), ("HEADSCOPE_PRECISION", "fp3")])
def test_a_wrong_hardware_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(core.HeadscopeError, match=name):
        hardware.detect()
