"""The likelihood judge against plain transformers, on every family."""

import copy

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from headscope import core
from headscope.core.data.suites import open_suite
from headscope.core.data.task import Item
from headscope.core.models import checkpoints, hardware
from headscope.core.models.hardware import Hardware
from headscope.core.models.judge import ItemGame
from headscope.core.models.likelihood import Likelihood
from headscope.core.models.packing import Layout
from headscope.core.models.tokenizing import word_numbers

from . import tiny

FP32 = Hardware("cpu", "fp32")
ITEMS = [
    *open_suite("starter").paradigm("adjunct_island").items("all")[:3],
    Item.pair("The cat ran", "The cat ran home"),
    Item.pair("The cats ran home.", "A cats ran home."),
    Item.pair("a", "the"),
    Item.pair("The dogs saw the penguins.", "The dogs saw the penguinss."),
]
EVERY, HEADS = np.arange(len(ITEMS)), 8
ON = np.random.default_rng(0).random((len(ITEMS), HEADS)) > 0.3
OUTPUTS = ("attention.output.dense", "out_lin", "attn.c_proj", "o_proj")


@pytest.fixture(scope="module", params=["bert", "roberta", "xlm-roberta", "distilbert", *tiny.DECODERS])
def checkpoint(request, tmp_path_factory):
    return checkpoints.find(str(tiny.save_model(tmp_path_factory.mktemp("model"), request.param)))


@pytest.fixture(scope="module")
def judge(checkpoint):
    return Likelihood(checkpoint, FP32)


@pytest.fixture(scope="module")
def reference(checkpoint):
    kind = transformers.AutoModelForCausalLM if checkpoint.causal else transformers.AutoModelForMaskedLM
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.folder)
    return kind.from_pretrained(checkpoint.folder, attn_implementation="eager").eval(), tokenizer, checkpoint.causal


def log_probability(model, tokenizer, causal, sentence):
    if causal:
        ids = torch.tensor([tokenizer.bos_token_id, *tokenizer(sentence, add_special_tokens=False).input_ids])
        return model(ids[None]).logits[0, :-1].log_softmax(-1).gather(1, ids[1:, None]).sum()
    encoded, total = tokenizer(sentence), 0
    for place, word in enumerate(words := encoded.word_ids()):
        if word is not None:
            ids = torch.tensor(encoded.input_ids)
            ids[[at for at in range(place, len(ids)) if words[at] == word]] = tokenizer.mask_token_id
            total += model(ids[None]).logits[0, place].log_softmax(-1)[encoded.input_ids[place]]
    return total


def reference_margin(reference, item, on):
    """With a hook that scales each head's slice of the output projection's input; and its gradient."""
    model, gates = copy.deepcopy(reference[0]), torch.tensor(on).float().view(2, 4).requires_grad_()
    projections = [module for name, module in model.named_modules() if name.endswith(OUTPUTS)]
    for gate, module in zip(gates, projections, strict=True):
        module.register_forward_pre_hook(lambda _, x, gate=gate: x[0] * gate.repeat_interleave(x[0].shape[-1] // 4))
    good, bad = (log_probability(model, *reference[1:], sentence) for sentence in (item.good, item.bad))
    return (good - bad).item(), torch.autograd.grad(good - bad, gates)[0].flatten().numpy()


@pytest.mark.parametrize("padded", [False, True])
def test_margins_and_their_gradients_are_those_of_transformers(judge, reference, padded, monkeypatch):
    if padded:
        monkeypatch.setattr(Layout, "attend", Layout.attend_padded)
    margins, slopes = zip(*(reference_margin(reference, *each) for each in zip(ITEMS, ON, strict=True)), strict=True)
    game = ItemGame(judge, ITEMS)
    np.testing.assert_allclose(game.margins(EVERY, ON), margins, atol=1e-3)
    np.testing.assert_allclose(game.gradients(EVERY, ON)[1], slopes, atol=1e-3)


@pytest.mark.parametrize("model", ["distilbert/distilgpt2", "distilbert/distilbert-base-uncased"])
def test_real_models_margins_are_those_of_minicons(model, blimp):
    from minicons import scorer

    checkpoint = checkpoints.find(model)
    kind, options = scorer.MaskedLMScorer, {"PLL_metric": "within_word_l2r"}
    if checkpoint.causal:
        kind, options = scorer.IncrementalLMScorer, {"bos_token": True}
    theirs = kind(str(checkpoint.folder), "cpu")
    # minicons still calls this by the name that it had before transformers 5.
    theirs.tokenizer.batch_encode_plus, score = theirs.tokenizer.__call__, theirs.sequence_score
    good, bad = (
        score([getattr(item, side) for item in ITEMS], reduction=lambda x: x.sum().item(), **options)
        for side in ("good", "bad")
    )
    margins = ItemGame(Likelihood(checkpoint, FP32), ITEMS).margins(EVERY, np.ones((len(ITEMS), 72), bool))
    np.testing.assert_allclose(margins, np.subtract(good, bad), atol=2e-3)


def test_half_precision_is_close(checkpoint, judge):
    half = ItemGame(Likelihood(checkpoint, Hardware("cpu", "bf16")), ITEMS).margins(EVERY, ON)
    np.testing.assert_allclose(half, ItemGame(judge, ITEMS).margins(EVERY, ON), atol=0.3)


def test_masks_share_lower_layers_and_kept_states_without_changing_anything(judge):
    items, on = np.arange(28) % len(ITEMS), np.random.default_rng(1).random((28, HEADS)) > 0.3
    on[:, :4] = True
    alone = [ItemGame(judge, ITEMS).margins(items[[row]], on[[row]])[0] for row in range(len(items))]
    kept = ItemGame(judge, ITEMS, memo={})
    for _ in range(2):
        np.testing.assert_allclose(kept.margins(items, on), alone, atol=1e-4)


def test_attention_is_the_models_own(judge, reference):
    words, weights = judge.attention(Item.pair("the cat saw", "cat"), np.ones(HEADS, bool), 5)
    ids = torch.tensor([judge.reading(Item.pair("the cat saw", "cat"))[0].ids])
    expected = reference[0](ids, output_attentions=True).attentions[1][0, 1].detach().numpy()
    assert words[1:4] == ["the", "cat", "saw"]
    assert weights[0, 0] == pytest.approx(expected[0, 0], abs=1e-5)
    np.testing.assert_allclose(weights.sum(1), 1, atol=1e-5)


def test_a_tie_has_no_margin_and_a_long_sentence_is_refused(judge):
    assert ItemGame(judge, [Item.pair("The cat ran.", "The cat ran.")]).margins(EVERY[:1], ON[:1]) == 0
    with pytest.raises(core.HeadscopeError, match="reads at most"):
        ItemGame(judge, [Item.pair("the cat " * 100, "the dog")])


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_an_accelerator_agrees_with_the_cpu(checkpoint, judge, device):
    if hardware.detect().device != device:
        pytest.skip(f"needs a {device} device")
    there, here = ItemGame(Likelihood(checkpoint, Hardware(device, "fp32")), ITEMS), ItemGame(judge, ITEMS)
    np.testing.assert_allclose(there.margins(EVERY, ON), here.margins(EVERY, ON), atol=2e-3)
    np.testing.assert_allclose(there.gradients(EVERY, ON)[1], here.gradients(EVERY, ON)[1], atol=2e-3)


def test_a_model_with_no_language_head_is_refused(tmp_path):
    checkpoint = checkpoints.find(str(tiny.save_model(tmp_path, "bert", labels=["yes", "no"])))
    with pytest.raises(core.HeadscopeError, match="no language-model head"):
        Likelihood(checkpoint, FP32)


def test_a_sentence_with_no_spaces_is_not_one_word():
    pieces = ["<unk>", "▁", "猫", "が", "走る", "▁cat", "s"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    assert word_numbers(tokenizer.encode(text := "猫が走る cats"), text) == [1, 1, 2, 3, 4, 4]
