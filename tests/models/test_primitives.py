"""Writing, filling blanks, attention between words and surprisal, on both runners, against plain transformers."""

import math
import re

import numpy as np
import pytest
import torch

from headscope import core
from headscope.core.ablation import Ablation
from headscope.core.data.task import Item
from headscope.core.models import checkpoints
from headscope.core.models.attention import word_attention
from headscope.core.models.gates import Means
from headscope.core.models.generation import continuation, fillers
from headscope.core.models.judges.likelihood import Likelihood
from headscope.core.models.network import Network
from headscope.core.models.scorer import gates_for
from headscope.core.models.surprisal import token_scores

from .. import tiny
from .plain import FP32, Plain

OUTPUTS = {
    "gpt_neox": "attention.dense",
    "llama": "o_proj",
    "gemma2": "o_proj",
    "bloom": "self_attention.dense",
    "bert": "attention.output.dense",
    "modernbert": "attn.Wo",
}
CAUSAL, MASKED = list(OUTPUTS)[:4], list(OUTPUTS)[4:]
HEADS = (1, 2, 7)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """For a family: the judge, then pairs of gates and the plain model that they should equal."""
    made = {}

    def of(family):
        if family not in made:
            settings = {"sliding_window": 6} if family == "gemma2" else {}
            checkpoint = checkpoints.find(str(tiny.save_model(tmp_path_factory.mktemp("model"), family, **settings)))
            judge, plain = Likelihood(checkpoint, FP32), Plain(checkpoint)
            gates = gates_for(judge.network, Ablation(HEADS), None)
            made[family] = judge, [(None, plain), (gates, plain.without(OUTPUTS[family], HEADS, 4))]
        return made[family]

    return of


@pytest.mark.parametrize("family", CAUSAL)
def test_a_continuation_is_the_greedy_decoding_of_transformers(models, family):
    judge, cases = models(family)
    for gates, plain in cases:
        ids = torch.tensor([plain.ids("The cats near")])
        options = {"do_sample": False, "output_logits": True, "return_dict_in_generate": True}
        expected = plain.model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=12, **options)
        steps = list(continuation(judge, "The cats near ", gates, tokens=12, candidates=3))
        assert [step.token for step in steps] == expected.sequences[0, ids.shape[1] :].tolist()
        text = plain.tokenizer.decode(expected.sequences[0], skip_special_tokens=True).rstrip("\ufffd")
        assert "The cats near" + "".join(step.text for step in steps) == text
        for step, logits in zip(steps, expected.logits, strict=True):
            best = logits[0].softmax(0).topk(3)
            assert [each.token for each in step.likeliest] == best.indices.tolist()
            np.testing.assert_allclose([each.probability for each in step.likeliest], best.values, atol=1e-4)


@pytest.mark.parametrize("family", ["llama", "bloom"])
def test_kept_keys_and_values_change_nothing_under_means(models, family):
    judge, _ = models(family)
    means = Means(judge.mean_outputs([Item.pair("The cats ran home.", "A cats ran home.")]))
    gates = gates_for(judge.network, Ablation(HEADS, tuple(range(0, 128, 5))), means)
    kept, afresh = judge.network.reader(gates), Network.reader(judge.network, gates)
    assert getattr(judge.network, "shortcuts", None) is None or judge.network.shortcuts.cache
    for ids in ([0, 40, 50], [60], [2], [70, 80]):
        np.testing.assert_allclose(kept(ids), afresh(ids), atol=1e-4)


def test_writing_is_lazy_and_stops_at_the_end_token_or_the_models_limit(models, monkeypatch):
    judge, layers = models("gpt_neox")[0], []
    first = next(continuation(judge, "", between=lambda: layers.append(1)))
    assert len(layers) == 2
    monkeypatch.setattr(judge.network, "max_tokens", 5)
    assert len(list(continuation(judge, "", tokens=100))) == 5
    with pytest.raises(core.HeadscopeError, match="reads at most"):
        continuation(judge, "the cat " * 9)
    monkeypatch.setattr(judge.network.model.generation_config, "eos_token_id", [first.token])
    assert [step.text for step in continuation(judge, "")] == [""]


@pytest.mark.parametrize("family", MASKED)
def test_the_fillers_of_a_blank_are_those_of_transformers(models, family):
    judge, cases = models(family)
    for gates, plain in cases:
        ids = plain.ids("The cats are here.")
        place = plain.tokenizer("The cats are here.").char_to_token(9)
        ids[place] = plain.tokenizer.mask_token_id
        best = plain.model(torch.tensor([ids])).logits[0, place].softmax(0).topk(5)
        found = fillers(judge, "The cats ___ here.", gates)
        assert [each.token for each in found] == best.indices.tolist()
        assert [each.text.strip() for each in found] == [
            plain.tokenizer.decode([each]).strip() for each in best.indices
        ]
        np.testing.assert_allclose([each.probability for each in found], best.values, atol=1e-4)


def test_a_request_that_does_not_suit_the_model_is_explained(models):
    masked, causal = models("bert")[0], models("llama")[0]
    for ask, message in [
        (lambda: fillers(masked, "The cats are here."), "this one has 0"),
        (lambda: fillers(masked, "The ___ ___ here."), "this one has 2"),
        (lambda: fillers(masked, "The cat___ here."), "joined to a word"),
        (lambda: fillers(causal, "The ___"), "does not fill in blanks"),
        (lambda: continuation(masked, "The"), "fills in blanks"),
        (lambda: continuation(causal, "The", tokens=0), "whole number"),
    ]:
        with pytest.raises(core.HeadscopeError, match=message):
            ask()


@pytest.mark.parametrize("family", OUTPUTS)
def test_attention_is_summed_to_a_word_and_averaged_from_it(models, family):
    judge, cases = models(family)
    texts = ["The penguinss saw Zoë’s cats .", "Who ran ?", "The girls have left today .", "Who ran ?"]
    sentences = [(text, [word.span() for word in re.finditer(r"\S+", text)]) for text in texts]
    for gates, plain in cases:
        for (text, words), found in zip(sentences, word_attention(judge, sentences, gates), strict=True):
            weights = torch.cat(plain.model(torch.tensor([plain.ids(text)]), output_attentions=True).attentions)
            offsets = plain.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True).offset_mapping
            # A token that is only a space goes with the next word.
            owners = [next(word for word, (_, last) in enumerate(words) if start < last) for start, _ in offsets]
            tokens = [1 + np.flatnonzero(np.equal(owners, word)) for word in range(len(words))]
            to_words = torch.stack([weights[..., each].sum(-1) for each in tokens], -1)
            expected = torch.stack([to_words[:, :, each].mean(2) for each in tokens], 2)
            np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_token_across_two_words_is_divided_and_a_dropped_word_has_no_attention(models):
    judge, _ = models("bert")
    whole, divided = word_attention(
        judge, [("the girl", [(0, 3), (4, 8)]), ("the girl", [(0, 3), (4, 7), (7, 8), (3, 4)])]
    )
    assert judge.tokenizer.encode("the girl").tokens[2] == "girl"
    np.testing.assert_allclose(divided[:, :, 0, 1:], whole[:, :, 0, 1:] * [0.75, 0.25, 0], atol=1e-6)
    assert not divided[:, :, 3].any()
    assert list(word_attention(judge, [])) == []


@pytest.mark.parametrize("family", OUTPUTS)
def test_each_tokens_surprisal_is_that_of_transformers(models, family):
    judge, cases = models(family)
    sentences = ["I know who she saw.", "I know that she saw.", "I know who", "Zoë saw penguinss.", "I know who"]
    for gates, plain in cases:
        for sentence, scores in zip(sentences, token_scores(judge, sentences, gates), strict=True):
            expected = -plain.token_scores(sentence) / math.log(2)
            np.testing.assert_allclose([each.bits for each in scores], expected, atol=1e-3)
            covered = {at for each in scores for at in range(each.start, each.end)}
            assert covered == {at for at, character in enumerate(sentence) if character != " "}
    assert token_scores(judge, [""]) == [[]]
