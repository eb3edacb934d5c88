"""The general runner against plain transformers, and against the fast runner."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from peft import PeftModel

from headscope import core
from headscope.core.ablation import Ablation
from headscope.core.data.task import Item
from headscope.core.models import checkpoints, families
from headscope.core.models.gates import Means
from headscope.core.models.hardware import Hardware
from headscope.core.models.judges.classifier import Classifier
from headscope.core.models.judges.likelihood import Likelihood
from headscope.core.models.training import Trainer

from .. import tiny
from .plain import FP32, Plain
from .scoring import general, one_order, scorer

ITEMS = [
    Item.pair("The cats near the door are here.", "The cats near the door is here."),
    Item.pair("The cat ran", "The cat ran home"),
    Item.pair("Who saw the penguins?", "What saw the penguinss?"),
]
EVERY, WHOLE = np.arange(len(ITEMS)), np.ones((len(ITEMS), 8), bool)
ON = np.random.default_rng(0).random(WHOLE.shape) > 0.3
LLAMA_LIKE, BERT_LIKE = ("o_proj", "down_proj"), ("attention.output.dense", ("0.output.dense", "1.output.dense"))
FAMILIES = {
    # Where the heads and the neurons write, and any settings that try the runner.
    "gemma2": (*LLAMA_LIKE, {"final_logit_softcapping": 2.0, "attn_logit_softcapping": 1.0}),
    "gemma3_text": (*LLAMA_LIKE, {"sliding_window": 4}),
    "qwen3": (*LLAMA_LIKE, {}),
    "olmo2": (*LLAMA_LIKE, {}),
    "cohere": (*LLAMA_LIKE, {"logit_scale": 2.0}),
    "phi": ("self_attn.dense", "fc2", {}),
    "opt": ("out_proj", "fc2", {}),
    "bloom": ("self_attention.dense", "dense_4h_to_h", {}),
    "falcon": ("self_attention.dense", "dense_4h_to_h", {}),
    "gptj": ("out_proj", "fc_out", {}),
    "gpt_neo": ("out_proj", "c_proj", {"attention_types": [[["global", "local"], 1]], "window_size": 3}),
    "openai-gpt": ("attn.c_proj", "mlp.c_proj", {}),
    "modernbert": ("attn.Wo", "mlp.Wo", {"local_attention": 4}),
    "electra": (*BERT_LIKE, {}),
    "deberta-v2": (*BERT_LIKE, {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]}),
    "camembert": (*BERT_LIKE, {}),
    # Variants of fast families that the fast runner does not know.
    "gpt2": ("attn.c_proj", "mlp.c_proj", {"scale_attn_by_inverse_layer_idx": True}),
    "bert": (*BERT_LIKE, {"is_decoder": True, "bos_token_id": None}),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_margins_are_those_of_transformers_and_a_part_that_is_off_is_an_edit_of_the_weights(family, tmp_path):
    heads, neurons, settings = FAMILIES[family]
    checkpoint = checkpoints.find(str(tiny.save_model(tmp_path, family, **settings)))
    judge, plain = Likelihood(checkpoint, FP32), Plain(checkpoint)
    assert (judge.network.runner, judge.network.notes, judge.network.shape) == ("general", (), (2, 4))
    count = judge.network.counts["neurons"]
    some = tuple(range(0, 2 * count, 3))
    whole = plain.margins(ITEMS)
    np.testing.assert_allclose(scorer(judge, ITEMS).margins(EVERY, WHOLE), whole, atol=1e-3)
    for ablation, edited in [
        (Ablation(heads=(1, 6)), plain.without(heads, (1, 6), 4)),
        (Ablation(neurons=some), plain.without(neurons, some, count)),
    ]:
        expected = edited.margins(ITEMS)
        assert np.abs(np.subtract(expected, whole)).max() > 3e-3
        np.testing.assert_allclose(scorer(judge, ITEMS, fixed=ablation).margins(EVERY, WHOLE), expected, atol=1e-3)


def test_a_model_that_also_reads_images_is_studied_by_its_text_layers(tmp_path):
    text = transformers.AutoConfig.from_pretrained(tiny.save_model(tmp_path, "gemma3_text", heads=8)).to_dict()
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.Gemma3Config(
        text_config=text, vision_config=vision | {"image_size": 32}, mm_tokens_per_image=4
    )
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    # As published, the configuration leaves out the usual number of heads.
    published = json.loads((tmp_path / "config.json").read_text())
    del published["text_config"]["num_attention_heads"]
    (tmp_path / "config.json").write_text(json.dumps(published))
    judge = Likelihood(checkpoint := checkpoints.find(str(tmp_path)), FP32)
    margins = scorer(judge, ITEMS, fixed=Ablation((9,))).margins(EVERY, np.ones((3, 16), bool))
    np.testing.assert_allclose(margins, Plain(checkpoint).without("o_proj", (9,), 8).margins(ITEMS), atol=1e-3)


def test_the_fast_families_are_listed_alike_with_and_without_torch():
    from headscope.core.models.architectures import ARCHITECTURES

    listed = dict.fromkeys(families.FAST_MASKED, False) | dict.fromkeys(families.FAST_CAUSAL, True)
    assert listed == {name: parts.causal for name, parts in ARCHITECTURES.items()}


@pytest.fixture(scope="module", params=["bert", "gpt_neox"])
def runners(request, tmp_path_factory):
    checkpoint = checkpoints.find(str(tiny.save_model(tmp_path_factory.mktemp("model"), request.param)))
    return Likelihood(checkpoint, FP32), general(checkpoint)


@pytest.mark.parametrize("shortcuts", [{}, {"trees": False, "linear_logits": False}])
def test_means_margins_and_gradients_are_those_of_the_fast_runner(runners, shortcuts, monkeypatch):
    fast, other = runners
    network = other.network
    monkeypatch.setattr(network, "shortcuts", replace(network.shortcuts, **shortcuts))
    network.tune(FP32, onednn=False)
    means = fast.mean_outputs(ITEMS)
    for kind, found in other.mean_outputs(ITEMS).items():
        np.testing.assert_allclose(found, means[kind], atol=1e-4)
    rows = np.array([0, 1, 2, 2, 2])
    for kind, count in fast.network.counts.items():
        on = np.random.default_rng(1).random((5, 2 * count)) > 0.3
        on[4] = on[2]
        ours, theirs = (
            scorer(judge, ITEMS, kind=kind, fixed=Ablation((3,), (5, 70)), means=Means(means)) for judge in runners
        )
        np.testing.assert_allclose(theirs.margins(rows, on), ours.margins(rows, on), atol=1e-3)
        for found, expected in zip(theirs.gradients(rows, on), ours.gradients(rows, on), strict=True):
            np.testing.assert_allclose(found, expected, atol=1e-3)


def test_attention_is_that_of_the_fast_runner(runners):
    (words, weights), (same_words, same_weights) = (judge.attention(ITEMS[0], 6) for judge in runners)
    assert words == same_words
    np.testing.assert_allclose(weights, same_weights, atol=1e-5)


def test_an_abandoned_call_leaves_the_model_whole(runners):
    judge, layers = runners[1], []
    ids = torch.tensor([judge.reading(ITEMS[0])[0].ids])
    before = judge.network.model(ids).logits

    def stop_at_the_second_layer():
        layers.append(1)
        if len(layers) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        scorer(judge, ITEMS, between=stop_at_the_second_layer).margins(EVERY, ~WHOLE)
    assert torch.equal(judge.network.model(ids).logits, before)


def test_gates_do_not_reach_another_thread_in_the_middle_of_a_call(runners):
    judge, meanwhile = runners[1], []
    whole, gated = (scorer(judge, ITEMS).margins(EVERY, on) for on in (WHOLE, ON))
    with ThreadPoolExecutor(1) as pool:

        def let_another_thread_run():
            meanwhile.append(pool.submit(scorer(judge, ITEMS).margins, EVERY, WHOLE).result())

        np.testing.assert_array_equal(scorer(judge, ITEMS, between=let_another_thread_run).margins(EVERY, ON), gated)
    np.testing.assert_array_equal(meanwhile, [whole, whole])


def test_half_precision_is_close(tmp_path):
    checkpoint = checkpoints.find(str(tiny.save_model(tmp_path, "qwen3")))
    half, full = (Likelihood(checkpoint, Hardware("cpu", precision)) for precision in ("bf16", "fp32"))
    assert half.network.hardware.precision == "bf16"
    for found, expected in zip(*(scorer(judge, ITEMS).gradients(EVERY, ON) for judge in (half, full)), strict=True):
        np.testing.assert_allclose(found, expected, atol=0.3)


@pytest.mark.parametrize("family", ["modernbert", "deberta-v2"])
def test_a_classifier_is_trained_on_any_masked_family_and_is_the_one_that_peft_loads(family, tmp_path):
    checkpoint = checkpoints.find(str(tiny.save_model(tmp_path / "model", family)))
    pairs = [(item.good, item.bad) for item in ITEMS] + [(item.bad, item.good) for item in ITEMS]
    recipe = core.Recipe(steps=30, learning_rate=0.02, warm_up=1, batch=6, dropout=0)
    trainer = Trainer(checkpoint, FP32, pairs, [0, 0, 0, 1, 1, 1], recipe, 0)
    for _ in range(trainer.steps):
        trainer.advance()
    for name, content in trainer.adapter().items():
        (tmp_path / name).write_bytes(content)
    judge = Classifier(checkpoint, FP32, tmp_path)
    assert (scorer(judge, ITEMS).margins(EVERY, WHOLE) > 0).all()
    assert not scorer(judge, ITEMS, means=Means(judge.mean_outputs(ITEMS))).verdicts(EVERY, ~WHOLE)[0].any()

    base = transformers.AutoModelForSequenceClassification.from_pretrained(checkpoint.folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.folder)
    batch = tokenizer(*zip(*pairs[:3], strict=True), padding=True, return_tensors="pt")
    logits = PeftModel.from_pretrained(base, tmp_path).eval()(**batch).logits.detach()
    margins, slopes = one_order(judge, ITEMS).gradients(EVERY, WHOLE)
    np.testing.assert_allclose(margins, logits[:, 0] - logits[:, 1], atol=1e-3)
    assert slopes.all()


def test_pythia_is_on_the_fast_path_and_equals_transformers(blimp):
    checkpoint = checkpoints.find("EleutherAI/pythia-70m", progress=False)
    judge, plain = Likelihood(checkpoint, FP32), Plain(checkpoint)
    assert judge.network.runner == "fast"
    # In fp32, transformers' own eager and fused attention differ by up to 0.004 on this model's margins.
    for heads in [(), (3, 20)]:
        margins = scorer(judge, ITEMS, fixed=Ablation(heads)).margins(EVERY, np.ones((len(ITEMS), 48), bool))
        np.testing.assert_allclose(margins, plain.without("attention.dense", heads, 8).margins(ITEMS), atol=4e-3)
