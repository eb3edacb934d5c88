"""Studies of the user's own pairs: made, kept, placed, reported and distributed."""

import io
import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch

from headscope import core
from headscope.core.analysis import placement
from headscope.core.analysis.maps import Maps
from headscope.core.heads import Grid
from headscope.core.making import dask, forecast, jobs, names
from headscope.core.making.requests import HeadsRequest
from headscope.core.models.hardware import Hardware
from headscope.core.store import archive, files
from headscope.core.studies.library import Library
from headscope.core.studies.warnings import warnings

from .. import tiny

MINE = ["my anaphor_gender_agreement", "my wh_island", "my npi_present_1"]


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_study_keeps_its_pairs_and_gives_back_the_users_columns(own_study):
    items = core.export(own_study, "items")
    assert list(items) == ["paradigm", "good", "bad", "margin", "speaker"]
    assert items["speaker"].tolist() == [str(n) for n in range(36)]
    margins = [core.judge_pair(own_study, *pair)["margin_before"][0] for pair in items[["good", "bad"]][::7].to_numpy()]
    np.testing.assert_allclose(items["margin"][::7], margins, atol=0.2)
    assert core.prune(own_study, top=2)["paradigm"].tolist() == MINE
    assert core.export(own_study, "accuracy")["permuted_accuracy"].isna().all()


def test_every_pair_of_a_large_paradigm_gets_a_margin(tiny_model, toy_suite, home, tmp_path):
    rows = core.pairs("toy", tiny.PARADIGMS[:1])
    rows.to_csv(file := tmp_path / "toy.csv", index=False)
    items = core.export(tiny.attribute("s", tiny_model, suite=file, cross_pruning=False), "items")
    assert items["good"].tolist() == rows["good"].tolist()
    assert items["split"].value_counts().to_dict() == {"training": 120, "held out": 120}
    assert (items["margin"] > 0).mean() > 0.9


def test_with_too_few_pairs_the_judge_is_cloze_and_the_user_is_told(tiny_model, home, tmp_path, cli):
    (file := tmp_path / "few.txt").write_text("The cat runs.\n*The cat run.\n")
    status, _, notes = cli("attribute", "few", "--model", tiny_model, "--suite", file)
    study = core.open_study("few")
    assert (status, study.settings.judge, study.has_adapter) == (0, "cloze", False)
    assert "too few pairs to train" in notes
    assert "too few to say anything" in warnings(study, ["few"])[0]
    assert np.isfinite(core.export(study, "values")[["value", "se"]]).all().all()


def test_judges_and_models_that_do_not_fit_are_refused(own_study, tiny_gpt2):
    for options, message in (
        ({"model": tiny_gpt2, "judge": "classifier"}, "left to right"),
        ({"model": tiny_gpt2, "judge": "cloze"}, "left to right"),
        ({"adapter_from": "mine"}, "no adapter"),
        ({"adapter_from": "bert", "judge": "likelihood"}, "uses no adapter"),
    ):
        with pytest.raises(core.HeadscopeError, match=message):
            core.attribute("wrong", suite="starter", **options)


def test_a_sentence_too_long_for_the_model_is_named_by_row_before_any_work(tiny_gpt2, home, tmp_path):
    (file := tmp_path / "long.csv").write_text(f"good,bad\na,b\n{'cat ' * 200},b\n")
    with pytest.raises(core.HeadscopeError, match=r"over 128 tokens: long\.csv, row 3"):
        core.attribute("long", model=tiny_gpt2, suite=file)
    assert not (home / "studies").exists()


def test_other_pairs_can_be_pruned_by_a_named_map(own_study, tmp_path):
    (file := tmp_path / "other.csv").write_text("good,bad\nThe cat runs.,The cat run.\n")
    assert core.prune(own_study, suite=file, top=2, mask_from=MINE[0])["paradigm"].tolist() == ["other"]
    with pytest.raises(core.HeadscopeError, match="--mask-from"):
        core.prune(own_study, suite=file, top=2)


def test_no_pair_meets_heads_that_it_chose_whatever_file_it_is_in(own_study, tmp_path):
    def after(**options):
        return core.prune(own_study, top=2, sentences=True, **options).set_index("good")["margin_after"]

    rows = pd.read_csv(tiny.own_pairs(tmp_path / "other.csv"))
    rows[::-1][1:].to_csv(tmp_path / "other.csv", index=False)
    own, other = after(), after(suite=tmp_path / "other.csv")
    np.testing.assert_allclose(other, own[other.index], atol=0.1)


def test_results_with_no_manifest_are_neither_adopted_nor_wiped(own_study, tiny_model, tmp_path):
    file = core.export_study(own_study, tmp_path / "mine.zip")
    (own_study.folder / "manifest.json").unlink()
    for attempt in (
        partial(core.import_study, file),
        partial(core.attribute, "mine", model=tiny_model, suite="starter"),
    ):
        with pytest.raises(core.HeadscopeError, match="holds results"):
            attempt()
    assert (own_study.folder / "values.parquet").exists()


def test_deleting_a_linked_study_leaves_no_sentences(own_study, tmp_path):
    own_study.folder.symlink_to(moved := own_study.folder.rename(tmp_path / "disk"))
    core.delete("mine")
    assert not moved.exists()
    assert not own_study.folder.is_symlink()


def test_a_failed_start_does_not_keep_the_name(tiny_gpt2, home, tmp_path):
    options = {"suite": tiny.own_pairs(tmp_path / "mine.csv"), "method": tiny.FAST, "progress": False}
    with pytest.raises(core.HeadscopeError, match="no language-model head"):
        core.attribute("s", model=tiny.save_model(tmp_path / "tuned", "bert", labels=["a", "b"]), **options)
    assert core.attribute("s", model=tiny_gpt2, **options).status == "complete"


def test_a_bundled_study_hides_none_of_the_users(own_study):
    own_study.folder.rename(own_study.folder.with_name("roberta"))
    assert core.open_study("roberta").bundled
    assert len(core.export("roberta~own", "items")) == 36
    assert core.rename("roberta~own", "back").name == "back"


def test_export_import_rename_and_delete(own_study, tmp_path, cli):
    values = core.export(own_study, "values")
    core.share(own_study)
    for words in (
        ["export-study", "mine", tmp_path / "copy.zip"],
        ["delete", "mine", "--yes"],
        ["import-study", tmp_path / "copy.zip"],
        ["rename", "copy", "Copy"],
    ):
        assert cli(*words)[0] == 0
    assert core.studies()["name"].tolist()[-1] == "Copy"
    assert not core.open_study("Copy").is_shared
    pd.testing.assert_frame_equal(core.export("Copy", "values"), values)
    for words in (
        ["delete", "Copy"],
        ["delete", "bert", "--yes"],
        ["rename", "Copy", "BERT"],
        ["rename", "Copy", "../x"],
    ):
        assert cli(*words)[0] == 1
    assert cli("import-study", tmp_path / "copy.zip")[0] == 1
    assert len(core.export("Copy", "items")) == 36


@pytest.mark.parametrize(
    "entry", ["../../evil.json", "/tmp/evil.json", "adapter/../../evil.json", "a\\..\\b.json", "x.pkl"]
)
def test_an_archive_cannot_write_outside_its_folder(own_study, home, tmp_path, entry):
    with zipfile.ZipFile(file := core.export_study(own_study, tmp_path / "bad.zip"), "a") as zipped:
        zipped.writestr(entry, "{}")
    before = sorted(path for path in tmp_path.rglob("*") if path.is_file())
    with pytest.raises(core.HeadscopeError, match="not an exported study"):
        core.import_study(file)
    assert sorted(path for path in tmp_path.rglob("*") if path.is_file()) == before


@pytest.mark.parametrize("part", ["values.parquet", "means.safetensors", "pairs.parquet", "curves.parquet"])
def test_a_damaged_archive_is_refused(own_study, tmp_path, part):
    whole, lost = core.export_study(own_study, tmp_path / "whole.zip"), part.startswith(("pairs", "curves"))
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(tmp_path / "copy.zip", "w") as copy:
        for name in source.namelist():
            if name != part or not lost:
                copy.writestr(name, b"broken" if name == part else source.read(name))
    with pytest.raises(core.HeadscopeError, match=f"Its file {part} is {'missing' if lost else 'damaged'}"):
        core.import_study(tmp_path / "copy.zip")
    assert "copy" not in core.studies()["name"].tolist()


def test_a_study_that_was_renamed_meanwhile_gives_no_empty_archive(own_study):
    core.rename("mine", "other")
    for attempt in (
        lambda: archive.pack(own_study.store),
        lambda: core.share(own_study),
        lambda: core.delete(own_study),
    ):
        with pytest.raises(core.HeadscopeError, match="renamed or deleted"):
            attempt()
    assert not own_study.folder.exists()


def test_a_job_holds_its_name_against_every_way_of_taking_one(own_study, tiny_gpt2, tmp_path, monkeypatch):
    library, file = Library.usual(), core.export_study(own_study, tmp_path / "held.zip")
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: None)
    monkeypatch.setattr(jobs, "STARTING_SECONDS", 0)
    job = jobs.Job(library, "held")
    job.start(request := HeadsRequest("held", suite=own_study.suite(), paradigms=(MINE[0],), method=tiny.FAST))
    assert (job.status, names.suggest(library, "Held"), names.suggest(library, "mine")) == (
        "stopped",
        "held-2",
        "mine-2",
    )
    for attempt in (
        partial(core.rename, "mine", "HELD"),
        partial(core.import_study, file),
        partial(core.attribute, "held", model=tiny_gpt2, suite="starter"),
    ):
        with pytest.raises(core.HeadscopeError, match="taken by a job"):
            attempt()
    kept = job._request()
    assert (kept.suite.hash, replace(kept, suite=request.suite)) == (own_study.suite().hash, request)


def test_a_full_disk_harms_no_study_and_the_run_resumes(own_study, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = core.export(own_study, "values")
    with monkeypatch.context() as patch, pytest.raises(core.HeadscopeError, match="No space left"):  # noqa: PT012
        patch.setattr(files.os, "fsync", full)
        core.cross_prune(own_study, progress=False)
    pd.testing.assert_frame_equal(core.export(own_study, "values"), before)
    assert len(core.export(core.cross_prune(own_study, progress=False), "cross-pruning")) == 9


def test_a_retrained_study_is_a_sibling(study):
    sibling = core.retrain(study, progress=False)
    assert (sibling.name, study.sibling([study, sibling]), study.sibling([study])) == ("tiny-seed1", sibling, None)


def test_corrected_columns_reach_a_finished_study(own_study, tiny_gpt2, tmp_path):
    pd.read_csv(file := tiny.own_pairs(tmp_path / "mine.csv")).assign(speaker="Z").to_csv(file, index=False)
    core.attribute("mine", model=tiny_gpt2, suite=file, method=tiny.FAST)
    assert set(core.export(own_study, "items")["speaker"]) == {"Z"}


def test_an_imported_study_can_be_told_where_its_model_is(own_study, tiny_gpt2, tmp_path):
    moved = shutil.copytree(tiny_gpt2, tmp_path / "moved")
    copy = core.import_study(core.export_study(own_study, tmp_path / "copy.zip"), model=moved)
    assert copy.model.find().folder == moved
    shutil.rmtree(moved)
    with pytest.raises(core.HeadscopeError, match="--model FOLDER"):
        copy.model.find()
    with pytest.raises(core.HeadscopeError, match="no folder"):
        core.import_study(tmp_path / "copy.zip", "again", moved)


def test_a_paradigm_is_placed_on_its_own_map(own_study, tmp_path, cli):
    status, output, _ = cli("place", tiny.own_pairs(tmp_path / "again.csv"), "--among", "mine")
    table = pd.read_csv(io.StringIO(output))
    assert (status, list(table)[:4]) == (0, ["paradigm", "neighbour", "phenomenon", "similarity"])
    nearest = table.groupby("paradigm", sort=False).first()
    assert nearest["neighbour"].tolist() == MINE
    np.testing.assert_allclose(nearest["similarity"], 1, atol=1e-3)
    assert table[["their_heads_on_mine", "my_heads_on_theirs"]].notna().all().all()


@pytest.mark.parametrize(("like", "verdict"), [([0], True), ([], False), ([0, 1], False)])
def test_placement_says_when_it_cannot_tell(like, verdict):
    rng = np.random.default_rng(0)
    kinds = rng.normal(size=(6, 144))
    values = np.repeat(kinds, 4, axis=0) + 0.3 * rng.normal(size=(24, 144))
    maps = Maps(Grid(12, 12), {str(n): "abcdef"[n // 4] for n in range(24)}, values, 0 * values)
    verdicts = []
    for _ in range(20):
        by_item = kinds[like].sum(0) + 12 * rng.normal(size=(30, 144)) / (1 + 2 * (like == [0]))
        near = placement.neighbours(by_item, maps, "shape", rng)
        assert (near["low"] <= near["similarity"]).all()
        verdicts.append((placement.verdict(near, maps, "shape") is placement.Verdict.ALIKE) == verdict)
    assert np.mean(verdicts) >= (0.4 if len(like) == 2 else 0.9)


@pytest.mark.parametrize("name", ["bert-paper", "subjecthood"])
def test_a_report_stands_alone(name, no_blimp, tmp_path, cli):
    assert cli("report", name, tmp_path / "report.html")[0] == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    body = page[page.index("<h1>") :]
    assert body.count("Plotly.newPlot") >= 4
    assert not re.search(r"<(script|link|img)[^>]* (src|href)=", body)
    assert all(words in body for words in ("Fekete", "Shah", core.open_study(name).settings.model))
    assert ("Warstadt" if name == "bert-paper" else "McCoy") in body


def test_a_report_keeps_the_users_text_as_text(tiny_gpt2, home, tmp_path):
    (file := tmp_path / "a.csv").write_text("paradigm,good,bad\n</script><i>x,The cat runs.,The cat run.\n")
    study = core.attribute("s", model=tiny_gpt2, suite=file, method=tiny.FAST, progress=False)
    page = core.report(study, tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<i>x" not in page
    assert str(tiny_gpt2.parent) not in page
    with pytest.raises(core.HeadscopeError, match="must end in"):
        core.report(study, file)


def test_a_forecast_grows_with_the_work(tiny_model):
    asked = (HeadsRequest("s", str(tiny_model), suite="starter", paradigms=each) for each in (["wh_island"], []))
    one, every = (forecast.heads(request, Library.usual(), Hardware("cpu", "fp32")) for request in asked)
    assert 0 < one.first < one.whole < every.whole
    assert "cloze" in one.note


def test_jobs_take_turns_and_can_be_cancelled_and_resumed(tiny_gpt2, home, tmp_path):
    suite = core.read_suite(tiny.own_pairs(tmp_path / "mine.csv"))
    library = Library.usual()
    first, second, third = (jobs.Job(library, name) for name in ("first", "second", "third"))
    first.start(HeadsRequest("first", str(tiny_gpt2), suite="starter"))
    second.start(HeadsRequest("second", str(tiny_gpt2), suite=suite))
    third.start(HeadsRequest("third", str(tmp_path), suite=suite))
    wait_for(lambda: first.step and first.step.done > 0 and first.step.seconds_left)
    assert [job.status for job in jobs.all_jobs(library)] == ["running", "waiting", "waiting"]
    with pytest.raises(core.HeadscopeError, match="being computed"):
        core.delete("first")
    first.cancel()
    wait_for(lambda: third.status == "failed")
    assert "no readable config.json" in third.error
    assert (first.status, jobs.all_jobs(library)) == ("stopped", [first, third])
    assert core.open_study("second").status == "complete"
    done = len(core.open_study("first").finished("values"))
    first.resume()
    wait_for(lambda: len(core.open_study("first").finished("values")) > done)
    first.cancel()
    wait_for(lambda: first.status == "stopped")


def test_a_cluster_that_loses_a_worker_gives_a_local_runs_numbers(tiny_gpt2, home, tmp_path, request):
    """The workers have another home, which they never touch."""
    from distributed import Client

    # Sums round alike only with the same number of threads.
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(1)
    address = f"tcp://127.0.0.1:{tiny.free_port()}"
    environment = os.environ | {"HEADSCOPE_HOME": str(tmp_path / "elsewhere"), "OMP_NUM_THREADS": "1"}
    dask = [sys.executable, "-m", "dask"]
    local = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", *local]
    commands = [[*dask, "scheduler", "--host", address, *local], worker, worker]
    processes = [subprocess.Popen(each, env=environment, cwd=tmp_path, stderr=subprocess.DEVNULL) for each in commands]
    file = tiny.own_pairs(tmp_path / "mine.csv", core.read_suite("starter").select()[:5])
    options = {"model": tiny_gpt2, "suite": file, "method": tiny.FAST, "cross_pruning": True}

    def kill_one(step):
        if step.done:
            processes[1].kill()

    try:
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, 120)
        remote = core.attribute("remote", scheduler=address, progress=kill_one, **options)
        assert processes[1].poll() is not None
    finally:
        for process in processes:
            process.kill()
            process.wait()
    here = core.attribute("here", progress=False, **options)
    for table in ("values", "curves", "cross-pruning", "items"):
        pd.testing.assert_frame_equal(core.export(remote, table), core.export(here, table), atol=1e-6)
    assert not (tmp_path / "elsewhere" / "studies").exists()


def test_a_scheduler_that_is_not_there_is_named(tiny_gpt2, home, monkeypatch):
    monkeypatch.setattr("headscope.core.making.dask.CONNECT_SECONDS", 0.2)
    with pytest.raises(core.HeadscopeError, match="No Dask scheduler"):
        core.attribute("s", model=tiny_gpt2, suite="starter", scheduler=f"tcp://127.0.0.1:{tiny.free_port()}")


def test_a_cluster_whose_last_worker_goes_says_so_and_does_not_wait_for_ever(monkeypatch, capsys):
    from distributed import Client, LocalCluster

    monkeypatch.setattr(dask, "LOOK_SECONDS", 0.05)
    monkeypatch.setattr(dask, "DESERTED_SECONDS", 0.2)
    options = {"n_workers": 1, "processes": False, "dashboard_address": None, "protocol": "inproc"}
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        finished = dask._as_finished(client, [client.submit(int, 1), client.submit(int, 2, resources={"none": 1})])
        assert next(finished).result() == 1
        cluster.scale(0)
        with pytest.raises(core.HeadscopeError, match="last worker has gone"):
            next(finished)
    assert "no workers left" in capsys.readouterr().err
