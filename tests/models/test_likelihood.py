"""The likelihood judge against plain transformers, on every family."""

import copy

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from headscope import core
from headscope.core.ablation import Ablation
from headscope.core.data.suites import open_suite
from headscope.core.data.task import Item, Term
from headscope.core.models import checkpoints, hardware
from headscope.core.models.gates import Means
from headscope.core.models.hardware import Hardware
from headscope.core.models.judges.cloze import Cloze, common_ends
from headscope.core.models.judges.likelihood import Likelihood
from headscope.core.models.packing import Layout
from headscope.core.models.scorer import ItemScorer
from headscope.core.models.tokenizing import word_numbers

from .. import tiny
from .plain import Plain
from .scoring import scorer as scorer_of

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
OUTPUTS = ("attention.output.dense", "out_lin", "attn.c_proj", "o_proj", "attention.dense")
NEURON_OUTPUTS = ("output.dense", "lin2", "mlp.c_proj", "down_proj", "dense_4h_to_h")


@pytest.fixture(scope="module", params=["bert", "roberta", "xlm-roberta", "distilbert", "gpt_neox", *tiny.DECODERS])
def checkpoint(request, tmp_path_factory):
    return checkpoints.find(str(tiny.save_model(tmp_path_factory.mktemp("model"), request.param)))


@pytest.fixture(scope="module")
def judge(checkpoint):
    judge = Likelihood(checkpoint, FP32)
    assert (judge.network.runner, judge.network.notes) == ("fast", ())
    return judge


@pytest.fixture(scope="module")
def reference(checkpoint):
    kind = transformers.AutoModelForCausalLM if checkpoint.causal else transformers.AutoModelForMaskedLM
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.folder)
    return kind.from_pretrained(checkpoint.folder, attn_implementation="eager").eval(), tokenizer, checkpoint.causal


def log_probability(model, tokenizer, causal, sentence, only=None):
    if causal:
        ids = torch.tensor([tokenizer.bos_token_id, *tokenizer(sentence, add_special_tokens=False).input_ids])
        return model(ids[None]).logits[0, :-1].log_softmax(-1).gather(1, ids[1:, None]).sum()
    encoded, total = tokenizer(sentence), 0
    for place, word in enumerate(words := encoded.word_ids()):
        if word is not None and (only is None or word in only):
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
    game = scorer_of(judge, ITEMS)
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
    margins = scorer_of(Likelihood(checkpoint, FP32), ITEMS).margins(EVERY, np.ones((len(ITEMS), 72), bool))
    np.testing.assert_allclose(margins, np.subtract(good, bad), atol=2e-3)


def test_an_item_of_many_conditions_scores_only_their_regions(judge, reference):
    causal = reference[2]
    conditions = [("the cat saw", "the dog", 1), ("the cat saw", "a girl", -1), ("the cats saw", "the dog", -2)]
    terms, expected = [], 0
    for start, region, weight in conditions:
        sentence = f"{start} {region} today"
        terms.append(Term(sentence, weight, (len(start) + 1, len(start) + 1 + len(region))))
        if causal:
            own = log_probability(*reference, f"{start} {region}") - log_probability(*reference, start)
        else:
            own = log_probability(*reference, sentence, only={3, 4})
        expected += weight * own.item()
    empty = Term("the cat", 1, (3, 3))
    margin = scorer_of(judge, [Item((*terms, empty))]).margins(EVERY[:1], np.ones((1, HEADS), bool))
    assert margin == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("good", "bad", "words"),
    [
        ("the cat sees it", "the cat see it", [{2}, {2}]),
        ("the penguins ran", "the dog ran", [{1}, {1}]),
        ("he has left it", "he has ever left it", [{2}, {2, 3}]),
        ("he has left", "he has left it", [{2}, {2, 3}]),
        ("who saw the cat", "who the saw cat", [{1, 2}, {1, 2}]),
    ],
)
def test_cloze_scores_the_words_that_differ(checkpoint, reference, good, bad, words):
    if checkpoint.causal:
        pytest.skip("cloze is for masked models")
    expected = log_probability(*reference, good, words[0]) - log_probability(*reference, bad, words[1])
    cloze = scorer_of(Cloze(checkpoint, FP32), [Item.pair(good, bad)])
    assert cloze.margins(EVERY[:1], np.ones((1, HEADS), bool)) == pytest.approx(expected.item(), abs=1e-3)


def test_a_repeated_word_is_not_both_beginning_and_end():
    assert common_ends([[(1,), (2,), (3,)], [(1,), (2,), (2,), (3,)]]) == (2, 0)


def test_parts_that_are_off_equal_hooks_that_set_them_to_their_mean_for_the_kind_of_token(judge, reference):
    means, (model, tokenizer, causal) = judge.mean_outputs(ITEMS), copy.deepcopy(reference)
    width, kinds = judge.network.counts["neurons"], []
    special = {tokenizer.sep_token_id: 2, tokenizer.cls_token_id: 1, tokenizer.mask_token_id: 3}
    ablation = Ablation(heads=(1, 6), neurons=(*range(0, 2 * width, 3),))

    def note_kinds(_, arguments):
        kinds[:] = [special.get(token, 0) for token in arguments[0][0].tolist()]

    def hook(kind, layer, count):
        def replace(_, arguments):
            outputs = arguments[0][0].unflatten(1, (count, -1)).clone()
            off = [part % count for part in ablation.masks[kind] if part // count == layer]
            outputs[:, off] = torch.tensor(means[kind][layer][kinds][:, off])
            return outputs.flatten(1)[None]

        return replace

    model.register_forward_pre_hook(note_kinds)
    named = dict(model.named_modules())
    heads = [name for name in named if name.endswith(OUTPUTS)]
    neurons = [name for name in named if name.endswith(NEURON_OUTPUTS) and name not in heads]
    for layer in range(2):
        named[heads[layer]].register_forward_pre_hook(hook("heads", layer, 4))
        named[neurons[layer]].register_forward_pre_hook(hook("neurons", layer, width))
    expected = [
        (
            log_probability(model, tokenizer, causal, item.good) - log_probability(model, tokenizer, causal, item.bad)
        ).item()
        for item in ITEMS
    ]
    for kind, count in (("heads", HEADS), ("neurons", 2 * width)):
        scorer = scorer_of(judge, ITEMS, kind=kind, fixed=ablation, means=Means(means))
        every = np.ones((len(ITEMS), count), bool)
        np.testing.assert_allclose(scorer.margins(EVERY, every), expected, atol=1e-3)
        np.testing.assert_allclose(scorer.gradients(EVERY, every)[0], expected, atol=1e-3)


def test_ordinary_text_has_every_token_as_a_target_once(judge, reference):
    encoded = judge.encode_text(sentence := "the girl saw the penguins and ran home today")
    targets = sorted(target.token for sequence in encoded for target in sequence.targets)
    assert targets == sorted(reference[1](sentence, add_special_tokens=False).input_ids)
    if judge.causal:
        total = ItemScorer(judge, [encoded]).margins(EVERY[:1], np.ones((1, HEADS), bool))
        assert total == pytest.approx(log_probability(*reference, sentence).item(), abs=1e-3)


def test_half_precision_is_close(checkpoint, judge):
    half = scorer_of(Likelihood(checkpoint, Hardware("cpu", "bf16")), ITEMS).margins(EVERY, ON)
    np.testing.assert_allclose(half, scorer_of(judge, ITEMS).margins(EVERY, ON), atol=0.3)


def test_masks_share_lower_layers_and_kept_states_without_changing_anything(judge):
    items, on = np.arange(28) % len(ITEMS), np.random.default_rng(1).random((28, HEADS)) > 0.3
    on[:, :4] = True
    alone = [scorer_of(judge, ITEMS).margins(items[[row]], on[[row]])[0] for row in range(len(items))]
    kept = scorer_of(judge, ITEMS, memo={})
    for _ in range(2):
        np.testing.assert_allclose(kept.margins(items, on), alone, atol=1e-4)


def test_attention_is_the_models_own(judge, reference):
    words, weights = judge.attention(Item.pair("the cat saw", "cat"), 5)
    ids = torch.tensor([judge.reading(Item.pair("the cat saw", "cat"))[0].ids])
    expected = reference[0](ids, output_attentions=True).attentions[1][0, 1].detach().numpy()
    assert words[1:4] == ["the", "cat", "saw"]
    assert weights[0, 0] == pytest.approx(expected[0, 0], abs=1e-5)
    np.testing.assert_allclose(weights.sum(1), 1, atol=1e-5)


def test_a_tie_has_no_margin_and_a_long_sentence_is_refused(judge):
    assert scorer_of(judge, [Item.pair("The cat ran.", "The cat ran.")]).margins(EVERY[:1], ON[:1]) == 0
    with pytest.raises(core.HeadscopeError, match="reads at most"):
        scorer_of(judge, [Item.pair("the cat " * 100, "the dog")])


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_an_accelerator_agrees_with_the_cpu(checkpoint, judge, device):
    if hardware.detect().device != device:
        pytest.skip(f"needs a {device} device")
    there, here = scorer_of(Likelihood(checkpoint, Hardware(device, "fp32")), ITEMS), scorer_of(judge, ITEMS)
    np.testing.assert_allclose(there.margins(EVERY, ON), here.margins(EVERY, ON), atol=2e-3)
    np.testing.assert_allclose(there.gradients(EVERY, ON)[1], here.gradients(EVERY, ON)[1], atol=2e-3)


def test_gpt_neox_with_one_part_after_the_other_is_on_the_fast_path_too(tmp_path):
    checkpoint = checkpoints.find(str(tiny.save_model(tmp_path, "gpt_neox", use_parallel_residual=False)))
    judge = Likelihood(checkpoint, FP32)
    assert judge.network.runner == "fast"
    margins = scorer_of(judge, ITEMS).margins(EVERY, np.ones_like(ON))
    np.testing.assert_allclose(margins, Plain(checkpoint).margins(ITEMS), atol=1e-3)


def test_a_model_with_no_language_head_is_refused(tmp_path):
    checkpoint = checkpoints.find(str(tiny.save_model(tmp_path, "bert", labels=["yes", "no"])))
    with pytest.raises(core.HeadscopeError, match="no language-model head"):
        Likelihood(checkpoint, FP32)


def test_a_sentence_with_no_spaces_is_not_one_word():
    pieces = ["<unk>", "▁", "猫", "が", "走る", "▁cat", "s"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    assert word_numbers(tokenizer.encode(text := "猫が走る cats"), text) == [1, 1, 2, 3, 4, 4]
