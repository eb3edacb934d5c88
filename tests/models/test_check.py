"""The check on loading, and the models that it and the loader refuse."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from headscope import core
from headscope.core.ablation import Ablation
from headscope.core.data.task import Item
from headscope.core.models import architectures, check, checkpoints, linear
from headscope.core.models.fast import FastNetwork
from headscope.core.models.gates import Gates
from headscope.core.models.hardware import Hardware
from headscope.core.models.judges.cloze import Cloze
from headscope.core.models.judges.likelihood import Likelihood
from headscope.core.models.nli import Nli
from headscope.core.models.packing import Layout
from headscope.core.store import answers

from .. import tiny
from .plain import FP32, Plain
from .scoring import scorer

ITEMS = [Item.pair("The cats are here.", "The cats is here."), Item.pair("Who saw it?", "What saw it today?")]
BF16 = Hardware("cpu", "bf16")


def model(folder, family="gpt2", **settings):
    return checkpoints.find(str(tiny.save_model(folder, family, **settings)))


def change(path, **entries):
    path.write_text(json.dumps(json.loads(path.read_text()) | entries))


def assert_right(judge, checkpoint):
    """With two heads of a tiny GPT-2 off."""
    margins = scorer(judge, ITEMS, fixed=Ablation((1, 6))).margins(np.arange(2), np.ones((2, 8), bool))
    np.testing.assert_allclose(margins, Plain(checkpoint).without("attn.c_proj", (1, 6), 4).margins(ITEMS), atol=1e-3)


def fail(*arguments, **options):
    raise NotImplementedError("no such operation")


def wrong_positions(patch):
    patch.setattr(architectures.Gpt2, "embed", lambda self, ids, _, at: self.base.wte(ids) + self.base.wpe(at + 1))


def no_gates(patch):
    layer = FastNetwork.layer
    patch.setattr(FastNetwork, "layer", lambda self, index, state, gates, watch: layer(self, index, state))


def not_a_number(patch):
    patch.setattr(architectures.Gpt2, "features", lambda self, hidden: hidden * torch.nan)


def crash(patch):
    patch.setattr(Layout, "attend", fail)


@pytest.mark.parametrize("sabotage", [wrong_positions, no_gates, not_a_number, crash])
def test_a_sabotaged_fast_runner_is_caught_and_the_numbers_are_still_right(sabotage, tmp_path, monkeypatch, capsys):
    checkpoint = model(tmp_path)
    sabotage(monkeypatch)
    judge = Likelihood(checkpoint, FP32)
    assert judge.network.runner == "general"
    assert "general runner" in judge.network.notes[0]
    assert judge.network.notes[0] in capsys.readouterr().err
    assert_right(judge, checkpoint)


def test_a_fault_too_small_to_see_in_half_precision_is_caught_too(tmp_path, monkeypatch):
    monkeypatch.setattr(architectures.Gpt2, "features", lambda self, hidden: self.base.ln_f(hidden) * 1.01)
    assert Likelihood(model(tmp_path), BF16).network.runner == "general"


def test_a_model_whose_gates_do_nothing_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(Gates, "apply", lambda self, kind, layer, outputs, rows, kinds: outputs)
    with pytest.raises(core.HeadscopeError, match=r"'gpt2'.* cannot be studied: when its heads were switched off"):
        Likelihood(model(tmp_path), FP32)


def test_a_device_that_fails_gives_way_to_the_cpu(tmp_path, monkeypatch):
    checkpoint, tune = model(tmp_path), FastNetwork.tune
    monkeypatch.setattr(
        FastNetwork, "tune", lambda self, on, *rest: (fail if on.device == "mps" else tune)(self, on, *rest)
    )
    judge = Likelihood(checkpoint, Hardware("mps", "fp32"))
    assert (judge.network.runner, judge.network.hardware) == ("fast", FP32)
    assert "runs on the cpu in fp32, because on the mps in fp32 it failed" in judge.network.notes[0]
    assert_right(judge, checkpoint)


@pytest.mark.parametrize("family", ["gpt2", "qwen3"])
def test_the_backward_pass_that_a_gpu_must_manage_is_tried(family, tmp_path, monkeypatch):
    fault = check._fault
    monkeypatch.setattr(check, "_fault", lambda probe, network, backward: fault(probe, network, backward=True))
    assert Likelihood(model(tmp_path, family), FP32).network.notes == ()
    monkeypatch.setattr(torch.autograd, "grad", fail)
    with pytest.raises(core.HeadscopeError, match="no such operation"):
        Likelihood(model(tmp_path, family, seed=1), FP32)


def test_a_precision_that_is_too_coarse_gives_way_to_fp32(tmp_path):
    checkpoint = model(tmp_path, initializer_range=2.0)
    judge = Likelihood(checkpoint, BF16)
    assert judge.network.hardware == FP32
    assert "in bf16 its scores differed" in judge.network.notes[0]


def test_a_passed_check_is_remembered_until_the_model_the_hardware_or_a_library_changes(tmp_path, monkeypatch):
    probes, make_probe, checkpoint = [], check.make_probe, model(tmp_path)
    monkeypatch.setattr(check, "make_probe", lambda *arguments: probes.append(1) or make_probe(*arguments))

    def is_checked(hardware=FP32):
        probes.clear()
        Likelihood(checkpoints.find(str(tmp_path)), hardware)
        return bool(probes)

    assert [is_checked(), is_checked(), is_checked(BF16), is_checked(BF16)] == [True, False, True, False]
    assert_right(Likelihood(checkpoint, FP32), checkpoint)
    change(tmp_path / "config.json", activation_function="relu")
    assert is_checked()
    model(tmp_path, seed=1, activation_function="relu")
    assert is_checked()
    monkeypatch.setattr(check, "_versions", lambda: "newer")
    assert is_checked()
    monkeypatch.setattr(answers, "recall", lambda key: b'{"damaged')
    assert is_checked()


def test_a_remembered_fallback_is_told_again_but_a_full_memory_is_not_remembered(tmp_path, monkeypatch):
    checkpoint, tune = model(tmp_path / "model"), FastNetwork.tune

    def cramped(self, hardware, onednn):
        if hardware == BF16:
            raise RuntimeError("MPS backend out of memory (MPS allocated: 9.01 GB)")
        tune(self, hardware, onednn)

    with monkeypatch.context() as patch:
        patch.setattr(FastNetwork, "tune", cramped)
        assert "the memory ran out" in Likelihood(checkpoint, BF16).network.notes[0]
    assert Likelihood(checkpoint, BF16).network.hardware == BF16
    with monkeypatch.context() as patch:
        crash(patch)
        notes = Likelihood(checkpoint, FP32).network.notes
    assert Likelihood(checkpoint, FP32).network.notes == notes != ()


@pytest.mark.parametrize("broken", ["_pack", "_product"])
def test_onednn_calls_that_another_pytorch_lacks_stop_nothing(broken, tmp_path, monkeypatch):
    monkeypatch.setattr(linear, broken, fail)
    monkeypatch.setattr(linear, "_works", linear._works.__wrapped__)
    judge = Likelihood(checkpoint := model(tmp_path), FP32)
    assert (judge.network.runner, judge.network.notes) == ("fast", ())
    assert_right(judge, checkpoint)


def test_bf16_works_on_a_processor_with_only_avx2_and_no_import_sets_the_environment(tmp_path):
    program = (
        "import os, sys\n"
        "from headscope.core.data.task import Item\n"
        "from headscope.core.models import checkpoints\n"
        "found = checkpoints.find(sys.argv[1])\n"
        "assert (found.causal, found.shape, 'torch' in sys.modules) == (True, (2, 4), False)\n"
        "from headscope.core.models.hardware import Hardware\n"
        "from headscope.core.models.judges.likelihood import Likelihood\n"
        "assert not any('CACHE_CAPACITY' in name for name in os.environ)\n"
        "print(Likelihood(found, Hardware('cpu', 'bf16')).network.hardware.precision)\n"
    )
    environment = {name: value for name, value in os.environ.items() if "CACHE_CAPACITY" not in name}
    environment |= {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    command = [sys.executable, "-c", program, str(tiny.save_model(tmp_path, "qwen3"))]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.stdout == "bf16\n", result.stderr


@pytest.mark.parametrize(
    ("family", "settings", "reason"),
    [
        ("mixtral", {}, "experts"),
        ("mamba", {}, "convolutions"),
        ("albert", {}, "no stack of separate layers"),
        ("fnet", {}, "no ordinary attention"),
        ("bitnet", {}, "cannot be told apart"),
        ("bloom", {"pretraining_tp": 2, "slow_but_exact": True}, "cannot be told apart"),
        ("llama", {"is_causal": False}, "scores differed"),
        ("bert", {"position_embedding_type": "relative_key"}, "relative position"),
    ],
)
def test_what_cannot_be_gated_or_scored_is_refused_by_name(family, settings, reason, tmp_path):
    with pytest.raises(core.HeadscopeError, match=f"'{family}'.*{reason}"):
        Likelihood(model(tmp_path, family, **settings), FP32)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"quantization_config": {"quant_method": "gptq", "bits": 4}}, "is quantised"),
        ({"model_type": "homemade", "auto_map": {"AutoConfig": "own.Config"}}, "own code is never run"),
        ({"model_type": "t5", "is_encoder_decoder": True}, "encoder with a decoder"),
        ({"model_type": "vit", "architectures": ["ViTModel"]}, "no causal or masked language model"),
        ({"hidden_size": "wide"}, "cannot build"),
        ({"num_hidden_layers": 1}, r"does not use, such as model\.layers\.1"),
    ],
)
def test_a_configuration_that_cannot_be_followed_is_refused(entries, message, tmp_path):
    change(tiny.save_model(tmp_path, "llama") / "config.json", **entries)
    with pytest.raises(core.HeadscopeError, match=message):
        Likelihood(checkpoints.find(str(tmp_path)), FP32)


@pytest.mark.parametrize(
    ("family", "key", "matters"),
    [
        ("bert", "bert.encoder.layer.0.attention.self.distance_embedding.weight", True),
        ("llama", "model.layers.0.self_attn.q_proj.bias", True),
        ("llama", "lm_head.bias", True),
        ("bert", "bert.pooler.dense.weight", False),
        ("bert", "cls.seq_relationship.weight", False),
        ("gpt2", "transformer.h.0.attn.masked_bias", False),
    ],
)
def test_weights_that_the_model_would_ignore_are_refused_unless_they_never_mattered(family, key, matters, tmp_path):
    file = tiny.save_model(tmp_path, family) / "model.safetensors"
    save_file({name: each.clone() for name, each in load_file(file).items()} | {key: torch.ones(32)}, file)
    if matters:
        with pytest.raises(core.HeadscopeError, match=f"does not use, such as {key}"):
            Likelihood(checkpoints.find(str(tmp_path)), FP32)
    else:
        assert Likelihood(checkpoints.find(str(tmp_path)), FP32).network.runner == "fast"


@pytest.mark.parametrize("configured", [True, False])
def test_a_chat_models_start_token_is_not_its_end_of_turn(configured, tmp_path):
    tiny.save_model(tmp_path, "qwen2", vocab_size=610)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    tokenizer.add_special_tokens({"eos_token": "<|im_end|>", "pad_token": "<|endoftext|>"})
    tokenizer.bos_token = tokenizer.cls_token = None
    tokenizer.save_pretrained(tmp_path)
    change(tmp_path / "config.json", bos_token_id=tokenizer.pad_token_id if configured else None)
    judge = Likelihood(checkpoints.find(str(tmp_path)), FP32)
    assert judge.tokenizer.id_to_token(judge.encode(ITEMS[0])[0].ids[0]) == "<|endoftext|>"


def test_a_model_with_only_a_sentencepiece_file_is_read(tmp_path):
    import sentencepiece

    for file in tiny.save_model(tmp_path, "xlm-roberta").glob("tokenizer*"):
        file.unlink()
    with (tmp_path / "sentencepiece.bpe.model").open("wb") as file:
        sentences = iter(core.pairs("starter")["good"])
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=sentences, model_writer=file, vocab_size=300, minloglevel=2
        )
    checkpoint = checkpoints.find(str(tmp_path))
    judge = Likelihood(checkpoint, FP32)
    pieces = sentencepiece.SentencePieceProcessor(file.name).encode(ITEMS[0].good, out_type=str)
    assert judge.tokenizer.encode(ITEMS[0].good, add_special_tokens=False).tokens == pieces
    margins = scorer(judge, ITEMS).margins(np.arange(2), np.ones((2, 8), bool))
    np.testing.assert_allclose(margins, Plain(checkpoint).margins(ITEMS), atol=1e-3)


def test_a_tokenizer_that_needs_mecab_is_refused_in_words(tmp_path):
    (tiny.save_model(tmp_path, "bert") / "tokenizer.json").unlink()
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n猫\n", encoding="utf-8")
    settings = {"tokenizer_class": "BertJapaneseTokenizer", "word_tokenizer_type": "mecab"}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
    with pytest.raises(core.HeadscopeError, match="MeCab"):
        Likelihood(checkpoints.find(str(tmp_path)), FP32)


def test_cloze_and_erasure_say_which_models_they_need(tmp_path):
    with pytest.raises(core.HeadscopeError, match="reads from left to right"):
        Cloze(model(tmp_path / "causal"), FP32)
    with pytest.raises(core.HeadscopeError, match=r"Erasure does not work.*'electra'.*roberta"):
        Nli(model(tmp_path / "nli", "electra", labels=["entailment", "neutral", "contradiction"]), FP32)


def test_erasure_is_refused_where_the_fast_runner_fails_the_check(tmp_path, monkeypatch):
    checkpoint = model(tmp_path, "bert", labels=["entailment", "neutral", "contradiction"])
    crash(monkeypatch)
    with pytest.raises(core.HeadscopeError, match="Erasure needs the fast runner"):
        Nli(checkpoint, FP32)
