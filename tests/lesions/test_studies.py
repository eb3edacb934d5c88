"""Lesions of studies, through the commands, on tiny models."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest

from headscope import core
from headscope.core.ablation import Ablation
from headscope.core.figures import lesions as figures
from headscope.core.lesions import tables
from headscope.core.lesions.find import Wish
from headscope.core.live import neurons
from headscope.core.live.lab import shared_lab
from headscope.core.making.lesions import of_every_phenomenon
from headscope.core.serving import questions
from headscope.core.serving.worker import Worker
from headscope.core.studies.lesions import Shelf
from headscope.core.studies.library import Library

COLUMNS = (
    "name,target,size,baseline,pruned,others_baseline,others_pruned,perplexity_before,perplexity_after,"
    "contrast_before,contrast_after,verdict"
)


def make(name, model, folder, judge):
    """Pairs that the untrained model gets right, in two phenomena, and a paradigm that it gets wrong."""
    pairs = core.pairs("starter")[["good", "bad"]][:360:3].assign(paradigm="all")
    pairs.to_csv(file := folder / "pairs.csv", index=False)
    options = {"model": model, "suite": file, "judge": judge, "method": core.Fast(least=100, most=100)}
    rows = core.export(core.attribute("first", **options, progress=False), "items")
    rows = rows[rows["margin"].abs() > 0.05].reset_index(drop=True)
    rows["paradigm"] = np.select([rows.index < 40, rows.index < 80, rows.index < 100], ["a", "b", "wrong"], "few")
    swapped = (rows["margin"] < 0) != (rows["paradigm"] == "wrong")
    rows.loc[swapped, ["good", "bad"]] = rows.loc[swapped, ["bad", "good"]].to_numpy()
    rows["phenomenon"] = np.where(rows["paradigm"] == "a", "one", "the other")
    rows[["paradigm", "phenomenon", "good", "bad"]][:110].to_csv(file, index=False)
    study = core.attribute(name, **options, paradigms=["a", "b"], progress=False)
    core.delete("first")
    return study


@pytest.fixture(scope="module")
def made(tiny_gpt2, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HEADSCOPE_HOME", str(folder := tmp_path_factory.mktemp("lesioned")))
        study = make("mine", tiny_gpt2, folder, "likelihood")
        core.lesion(study, "a", size=30, progress=False)
        return study.folder


@pytest.fixture
def shelf(made, home):
    shutil.copytree(made, home / "studies" / "mine")
    return Shelf.of(Library.usual(), core.open_study("mine"))


def test_the_command_prints_one_row_and_says_what_it_spared(shelf, cli):
    status, out, err = cli("lesion", "mine", "one", "--parts", "heads", "--size", 2, "--name", "two-heads")
    assert (status, out.splitlines()[0]) == (0, COLUMNS)
    (row,) = pd.read_csv(io.StringIO(out)).to_dict("records")
    assert (row["name"], row["target"], row["baseline"]) == ("two-heads", "one", 1)
    assert 1 <= row["size"] <= 2
    assert "spare 1 other phenomenon (the other), and fluency" in err
    assert set(out.splitlines()) < set(cli("export", "mine", "lesions")[1].splitlines())
    assert len(shelf.get("two-heads").ablation().heads) == row["size"]


def test_prune_and_pair_agree_with_the_lesion_and_leave_out_the_searched_half(shelf):
    lesion = shelf.get("a")
    assert lesion.accuracy.after < lesion.accuracy.before
    row = core.prune("mine", lesion="a", paradigms=["a"]).iloc[0]
    assert (row["pairs"], row["pruned"], row["lesion"]) == (20, pytest.approx(lesion.accuracy.after), "a")
    pair = core.prune("mine", lesion="a", paradigms=["a"], sentences=True).iloc[0]
    typed = core.judge_pair("mine", pair["good"], pair["bad"], lesion="a").iloc[0]
    assert typed["margin_after"] == pytest.approx(pair["margin_after"], abs=0.1)
    assert abs(pair["margin_after"] - pair["margin_before"]) > 0.3
    assert core.prune("mine", lesion="a", dose=0, paradigms=["a"])["delta"].item() == 0
    controls = core.prune("mine", lesion="a", paradigms=["a"], controls=True).iloc[0]
    assert controls["perplexity_after"] == pytest.approx(lesion.change("perplexity").after, rel=0.01)
    both = core.prune("mine", lesion="a", heads="0.1", paradigms=["a"]).iloc[0]
    assert both["margin_after"] not in (row["margin_after"], row["margin_before"])


def test_a_search_is_not_repeated_and_never_replaces_another(shelf):
    assert core.lesion("mine", "a", size=30, progress=False)["name"].item() == "a"
    assert core.lesion("mine", "a", size=2, progress=False)["name"].item() == "a-2"
    assert core.lesion("mine", "the other", size=2, progress=False)["name"].item() == "the-other"
    with pytest.raises(core.HeadscopeError, match="already has another lesion called 'A'"):
        core.lesion("mine", "b", name="A")
    assert shelf.get("a").most == 30


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["lesion", "mine", "onee"], "no paradigm or phenomenon called 'onee'. Did you mean one?"),
        (["lesion", "mine", "wrong"], "no better than chance"),
        (["lesion", "mine", "few"], "at least 20 pairs"),
        (["lesion", "mine", "a", "--size", "0"], "from 1 to 2,000"),
        (["lesion", "mine", "a", "--name", "../up"], "cannot name a lesion"),
        (["prune", "mine", "--lesion", "none"], "no lesion of the study 'mine' called 'none'"),
        (["prune", "mine", "--lesion", "a", "--dose", "99"], "99 cannot be switched off"),
        (["prune", "mine", "--top", "2", "--dose", "1"], "no lesion was named"),
        (["prune", "mine"], "Say what to switch off"),
        (["neuron", "mine", "1:128"], "no neuron '1:128'"),
    ],
)
def test_mistakes(shelf, cli, words, message):
    status, out, err = cli(*words)
    assert (status, out) == (1, "")
    assert message in err
    assert shelf.names() == ["a"]


def test_a_classifier_has_lesions_with_no_perplexity_and_cannot_use_another_models(shelf, study):
    with pytest.raises(core.HeadscopeError, match=r"belongs to the study 'mine'.*another model"):
        core.prune(study, lesion="a")
    row = core.lesion(study, "wh_island", size=3, progress=False).iloc[0]
    assert row["baseline"] > 0.9
    assert np.isnan(row["perplexity_after"])
    assert set(core.neuron(study, "1:3", words=500)["word"]).isdisjoint({"[CLS]", "[SEP]", ""})


def test_a_masked_model_has_lesions(tiny_model, home, tmp_path):
    row = core.lesion(make("masked", tiny_model, tmp_path, "cloze"), "a", size=20, progress=False).iloc[0]
    assert row["pruned"] < row["baseline"]
    assert row["perplexity_after"] != row["perplexity_before"] > 1


def test_lesions_move_with_their_study(shelf, tmp_path):
    before = core.export("mine", "lesions")
    core.export_study(core.rename("mine", "renamed"), tmp_path / "copy.zip")
    pd.testing.assert_frame_equal(core.export(core.import_study(tmp_path / "copy.zip"), "lesions"), before)
    assert core.open_study("copy").status == "complete"


def test_a_bundled_studys_lesion_goes_to_the_users_folder(made, home, tmp_path, monkeypatch):
    shutil.copytree(made, tmp_path / "cache" / "shipped")
    monkeypatch.setattr(Library, "usual", lambda: Library(home, tmp_path / "cache"))
    files = {path: path.read_bytes() for path in (tmp_path / "cache").rglob("*.json")}
    core.lesion("shipped", "b", size=2, progress=False)
    assert list(core.export("shipped", "lesions")["name"]) == ["a", "b"]
    assert len(core.prune("shipped", lesion="b")) == 2
    with pytest.raises(core.HeadscopeError, match="bundled"):
        core.delete("shipped", lesion="a")
    core.delete("shipped", lesion="b")
    assert list(core.export("shipped", "lesions")["name"]) == ["a"]
    assert files == {path: path.read_bytes() for path in (tmp_path / "cache").rglob("*.json")}


def test_damage_is_refused_and_rebuilding_mends_it(shelf):
    of_every_phenomenon(shelf.study, False)
    whole, file = shelf.get("one"), shelf.own / "lesion-one.json"
    file.write_text(file.read_text().replace('"off": "mean"', '"off": "zero"'))
    with pytest.raises(core.HeadscopeError, match=r"lesion-one.json is damaged"):
        core.prune("mine", lesion="one")
    assert "one" not in [each.name for each in shelf.readable()]
    of_every_phenomenon(shelf.study, False)
    assert shelf.get("one") == whole


def test_the_worker_tells_progress_and_a_cancelled_search_stores_nothing(shelf, monkeypatch):
    worker, told = Worker(), []
    cancelled, kept = (questions.FindLesion(shelf, "b", Wish(size=size), attempt=1) for size in (3, 2))
    tell = worker.lab.tell

    def cancel_the_first(step):
        tell(step)
        told.append(worker.step(cancelled))
        if step.title == "Searching":
            worker.want("owner", [kept], standing=True)

    monkeypatch.setattr(worker.lab, "tell", cancel_the_first)
    worker.want("owner", [cancelled], standing=True)
    worker.wait([kept], 60)
    assert told[0].title == "Finding what to spare"
    assert worker.answer(cancelled) is None
    assert worker.answer(kept).value == shelf.get("b")
    assert shelf.names() == ["a", "b"]


def test_a_page_scores_a_lesion_on_the_half_that_it_never_saw(shelf):
    lesion, suite = shelf.get("a"), shelf.study.settings.suite
    asked = questions.Score(shelf.study, suite, "a", lesion.ablation(), lesioned=True)
    assert asked.answer(shared_lab()).summary["pruned"].item() == pytest.approx(lesion.accuracy.after)
    assert len(questions.Score(shelf.study, suite, "a", Ablation()).trial().items) == 40


def test_a_neurons_words_are_those_of_plain_transformers(shelf, tiny_gpt2):
    import torch
    import transformers

    top = core.neuron("mine", "0:5, 1:7", words=3).groupby("neuron").first().loc["[1:7]"]
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_gpt2).eval()
    tokenizer, peaks = transformers.AutoTokenizer.from_pretrained(tiny_gpt2), {}
    seen = []
    model.transformer.h[1].mlp.c_proj.register_forward_pre_hook(lambda _, given: seen.append(given[0][0, 1:, 7]))
    with torch.no_grad():
        for sentence in neurons.sentences(shelf.study):
            model(torch.tensor([[0, *tokenizer.encode(sentence, add_special_tokens=False)]]))
            peaks[sentence.replace(" ", "")] = seen[-1].max().item()
    assert top["activation"] == pytest.approx(max(peaks.values()), rel=0.03)
    shown = "".join(top[["before", "word", "after"]]).replace(" ", "")
    assert peaks[shown] == pytest.approx(top["activation"], rel=0.03)


def test_figures_and_the_report(shelf, tmp_path):
    lesion = shelf.get("a")
    curve = figures.dose_curve(tables.doses([lesion]), lesion.kind, dose=1)
    assert [trace.name for trace in curve.data] == ["Target", "Others", "Perplexity"]
    assert curve.data[0].y[-1] == lesion.accuracy.after
    assert figures.dissociation(tables.costs([lesion])).data[0].z[0][0] == pytest.approx(100 * lesion.accuracy.loss)
    assert sum(figures.per_layer(lesion.per_layer(), lesion.kind).data[0].x) == lesion.size
    assert list(core.export("mine", "lesion-parts")["part"]) == [f"[{name}]" for name in lesion.part_names()]
    assert "<h2>Lesions</h2>" in core.report("mine", tmp_path / "report.html").read_text(encoding="utf-8")
