"""Erasure studies of a tiny model."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from headscope import core
from headscope.core.data import nli
from headscope.core.erasure.erasers import ERASERS
from headscope.core.making import erasure as erase
from headscope.core.making.requests import Sweep
from headscope.core.models import checkpoints, hardware
from headscope.core.models.hardware import Hardware
from headscope.core.models.nli import Nli

from .. import tiny

LABELS = ["neutral", "entailment", "contradiction"]
PAIRS = [(good, bad) for good, bad in core.pairs("starter", ["passive_1"])[["good", "bad"]].to_numpy()] * 2
FP32 = Hardware("cpu", "fp32")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nli")
    model = tiny.save_model(folder / "model", "bert", layers=3, labels=LABELS)
    return {"model": model, "treebank": tiny.treebank(folder / "toy.conllu"), "classifiers": 4, "progress": False}


@pytest.fixture(scope="module")
def probed(files):
    return core.erase("probed", tasks=[], **files)


@pytest.fixture(scope="module")
def options(files, nli_corpora):
    return files | {"tasks": ["hans-passive"], "limit": 120, "extra": [Sweep("hans", 56, ["alterrep"], [1])]}


@pytest.fixture(scope="module")
def erased(options):
    return core.erase("erased", **options)


@pytest.fixture(scope="module")
def model(files):
    return Nli(checkpoints.find(str(files["model"])), FP32)


@pytest.fixture(scope="module")
def reference(files):
    plain = transformers.AutoModelForSequenceClassification.from_pretrained(files["model"])
    return plain.requires_grad_(False), transformers.AutoTokenizer.from_pretrained(files["model"])


def edits(study):
    return [(layer, study.directions(layer).eraser(name)) for name in ERASERS for layer in range(3)]


@pytest.mark.parametrize("copies", [1, 12])
def test_a_sweep_equals_full_passes_with_a_hook(probed, model, reference, copies):
    pairs = [(f"{'the ' * (n % 5)}{premise}", other) for n, (premise, other) in enumerate(PAIRS * copies)]
    plain, batch = reference[0], reference[1](*zip(*pairs, strict=True), padding=True, return_tensors="pt")
    expected = [plain(**batch).logits.softmax(1)]
    for layer, eraser in edits(probed):
        with plain.bert.encoder.layer[layer].register_forward_hook(lambda *x, e=eraser: torch.tensor(e(x[2].numpy()))):
            expected.append(plain(**batch).logits.softmax(1))
    np.testing.assert_allclose(model.sweep(pairs, edits(probed)), np.stack(expected), atol=1e-4)
    assert (expected[1] - expected[0]).abs().max() > 0.01


def test_an_eraser_of_rank_zero_changes_no_prediction(probed):
    table = core.entail(probed, *PAIRS[0], directions=0)
    assert len(table) == 1 + 7 * 3
    assert len(table[["prediction", *LABELS]].drop_duplicates()) == 1


def test_activations_are_each_layers_output_at_a_words_first_piece(model, reference):
    sentences = ["“Cats” saw the\u200b penguins’ dog", "dogs ran"]
    sequences = [model.locate(sentences[0], [(1, 5), (16, 24)]), model.locate(sentences[1], [(0, 4)])]
    expected = []
    for sentence, starts in zip(sentences, [(1, 16), (0,)], strict=True):
        batch = reference[1](sentence, return_tensors="pt")
        states = torch.cat(reference[0](**batch, output_hidden_states=True).hidden_states[1:])
        expected.append(states[:, [batch.char_to_token(start) for start in starts]])
    np.testing.assert_allclose(model.activations(sequences, [0, 1, 2]), torch.cat(expected, 1), atol=1e-4)
    assert model.locate("the cat " * 100, [(4, 7)]) is None


def test_an_accelerator_agrees_with_the_cpu(files, probed, model):
    if (device := hardware.detect().device) == "cpu":
        pytest.skip("needs an accelerator")
    there = Nli(checkpoints.find(str(files["model"])), Hardware(device, "fp32"))
    np.testing.assert_allclose(there.sweep(PAIRS, edits(probed)), model.sweep(PAIRS, edits(probed)), atol=1e-3)


def test_a_typed_sentence_gets_a_score_for_each_word_and_layer(probed, cli):
    table = pd.read_csv(io.StringIO(cli("probe", probed.name, "The cats saw <b>.")[1]))
    assert table.query("layer == 2")["word"].tolist() == ["The", "cats", "saw", "<", "b", ">", "."]
    assert table["probability"].between(0, 1).all()


def test_the_exports_have_the_promised_columns(erased, cli):
    probes, downstream = (
        pd.read_csv(io.StringIO(cli("export", "erased", name)[1])) for name in ("probes", "downstream")
    )
    assert (list(probes)[:3], len(probes)) == (["layer", "iteration", "accuracy"], 3 * 4)
    assert list(downstream)[:6] == ["eraser", "layer", "task", "n", "baseline", "accuracy"]
    assert downstream.groupby("task")["n"].agg(list).to_dict() == {"hans": [56], "hans-passive": [120] * 12}
    halves = downstream[["entailed_accuracy", "non_entailed_accuracy"]].mean(axis=1)
    np.testing.assert_allclose(halves, downstream["accuracy"], atol=1e-5)
    assert core.export(erased, "subcases")["subcase"].nunique() == 30
    assert len(core.export(erased, "flips")) == downstream[["lost", "gained"]].sum().sum()


def test_accuracy_is_that_of_the_models_own_labels(erased, reference):
    pairs = nli.pairs("hans-passive")[:120]
    batch = reference[1](list(pairs["premise"]), list(pairs["hypothesis"]), padding=True, return_tensors="pt")
    entailed = reference[0](**batch).logits.argmax(1).numpy() == LABELS.index("entailment")
    stored = core.export(erased, "downstream").query("task == 'hans-passive'")["baseline"]
    np.testing.assert_allclose(stored, (entailed == (pairs["gold"] == 0)).mean(), atol=0.02)


@pytest.mark.parametrize(("step", "calls"), [("fit", 2), ("score", 3)])
def test_an_interrupted_run_resumes_to_the_same_numbers(erased, options, home, monkeypatch, step, calls):
    whole, count = getattr(erase.Erasing, step), iter(range(calls - 1))

    def dying(*arguments):
        if next(count, None) is None:
            raise KeyboardInterrupt
        return whole(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(erase.Erasing, step, dying)
        core.erase("again", **options)
    assert core.open_study("again").status == "partial"
    again = core.resume("again", progress=False)
    for table in ("probes", "recovery", "downstream"):
        pd.testing.assert_frame_equal(core.export(again, table), core.export(erased, table))


def test_another_concept_and_some_layers_from_the_command_line(files, nli_corpora, home, cli):
    flags = ["--model", files["model"], "--treebank", files["treebank"], "--classifiers", 2, "--concept", "number"]
    assert cli("erase", "n", *flags, "--layers", "0,2", "--eraser", "leace", "--task", "hans", "--limit", 9)[0] == 0
    assert core.export("n", "downstream")[["eraser", "layer", "n"]].to_numpy().tolist() == [
        ["leace", 0, 9],
        ["leace", 2, 9],
    ]
    assert core.export("n", "probes")["accuracy"][0] > 0.9
    assert "n,erasure" in cli("studies")[1]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"layers": [3]}, "from 0 to 2"),
        ({"erasers": ["lease"]}, "Did you mean leace"),
        ({"tasks": ["snli"]}, "no task"),
        ({"limit": 0}, "1 or more"),
        ({"concept": "mood"}, "no concept"),
        ({"concept": "Case=Nom,Acc"}, "0 of class Case=Nom"),
        ({"treebank": "nowhere"}, "no treebank"),
        ({"strength": float("nan")}, "strength"),
        ({"classifiers": 17}, "from 1 to 16"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(files, home, wrong, message):
    with pytest.raises(core.HeadscopeError, match=message):
        core.erase("wrong", **files | wrong)
    assert not (home / "studies").exists()


def test_a_model_that_is_not_for_entailment_is_refused(files, tiny_model, tiny_gpt2, home):
    for other, message in ((tiny_model, "Cannot tell which label"), (tiny_gpt2, "left to right")):
        with pytest.raises(core.HeadscopeError, match=message):
            core.erase("wrong", **files | {"model": other})


def test_the_two_kinds_of_study_are_not_mixed_up(probed, cli):
    for words in (["export", "probed", "values"], ["prune", "probed", "--top", 1], ["probe", "bert", "a"]):
        status, _, message = cli(*words)
        assert status == 1
        assert "probes" in message or "erasure" in message


def test_a_changed_treebank_is_refused(files, home, tmp_path):
    shutil.copy(files["treebank"], bank := tmp_path / "copy.conllu")
    study = core.erase("s", **files | {"treebank": bank}, tasks=[], layers=[0])
    (study.folder / "probes.parquet").unlink()
    tiny.treebank(bank, 299)
    with pytest.raises(core.HeadscopeError, match="has changed"):
        core.resume(study)
