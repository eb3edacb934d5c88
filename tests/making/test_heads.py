"""Making, resuming and reading studies, with a tiny model."""

import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from headscope import core
from headscope.core.making import bundled
from headscope.core.making.requests import HeadsRequest
from headscope.core.store import files
from headscope.core.studies.library import Library

from .. import tiny
from ..conftest import ROOT


def read(output):
    return pd.read_csv(io.StringIO(output))


def contents(folder):
    """Every stored file but the manifest, which holds times."""
    paths = [path for path in folder.rglob("[!.]*") if path.is_file() and path.name != "manifest.json"]
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def test_the_classifier_learns_the_task(study):
    assert core.export(study, "accuracy")[["accuracy", "permuted_accuracy"]].mean().min() > 0.9


@pytest.mark.parametrize(
    ("table", "columns", "rows"),
    [
        ("values", "paradigm,phenomenon,layer,head,value,se", 3 * 8),
        ("accuracy", "paradigm,phenomenon,accuracy", 3),
        ("items", "paradigm,good,bad,margin", 3 * 60),
        ("clusters", "paradigm,phenomenon,cluster", 3),
        ("cross-pruning", "mask_from,paradigm,delta", 9),
        ("curves", "paradigm,heads,draw", 3 * 3 * 2),
        ("diagnostics", "paradigm,phenomenon", 3),
        ("cluster-tests", "cluster,name,effect,p", 1),
    ],
)
def test_exports_have_their_columns(study, cli, table, columns, rows):
    status, output, notes = cli("export", "tiny", table)
    assert (status, notes) == (0, "")
    assert output.startswith(columns)
    assert len(read(output)) == rows


def test_studies_are_listed_and_a_damaged_one_harms_no_other(study, cli):
    shutil.copytree(study.folder, study.folder.with_name("broken"))
    (study.folder.with_name("broken") / "manifest.json").write_text("{")
    table = read(cli("studies")[1])
    assert list(table.columns) == ["name", "kind", "model", "status"]
    assert table.set_index("name")["status"][["tiny", "broken"]].tolist() == ["complete", "unreadable"]
    assert "tiny" in Library.usual().with_maps()
    assert "is damaged" in cli("export", "broken", "clusters")[2]


def test_a_damaged_table_is_named(study, cli):
    (study.folder / "values.parquet").write_bytes(b"not parquet")
    assert "values.parquet is damaged" in cli("export", "tiny", "values")[2]


def test_a_study_from_a_later_release_asks_for_an_upgrade(study, cli):
    manifest = study.folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    assert "Upgrade Headscope" in cli("export", "tiny", "values")[2]


def test_a_study_holds_no_pickle_and_no_sentence(study):
    stored = contents(study.folder)
    assert {path.suffix for path in stored} == {".json", ".parquet", ".safetensors"}
    for path in study.folder.glob("*.parquet"):
        assert "likes" not in pd.read_parquet(path).to_csv()


class Killed(BaseException):
    pass


def test_a_run_stopped_before_each_of_its_writes_ends_with_the_same_files(
    trained, tiny_model, home, toy_suite, monkeypatch
):
    rename, interrupted = Path.replace, set()

    def dying(draft, target):
        # Each new version of each file fails once, after its draft is written and before it is in place.
        state = (target, len(interrupted) if target.name == "manifest.json" else draft.read_bytes())
        if target.name != "manifest.json" and state not in interrupted:
            interrupted.add(state)
            raise Killed
        return rename(draft, target)

    monkeypatch.setattr(Path, "replace", dying)
    for _ in range(90):
        try:
            finished = tiny.attribute("tiny", tiny_model)
            break
        except Killed:
            assert core.open_study("tiny").status == "partial"
    assert len(interrupted) > 20
    assert contents(finished.folder) == contents(trained)


def test_a_killed_process_frees_its_study_and_resumes(trained, tiny_model, home, toy_suite):
    script = f"""
import operator, sys
from headscope.core.making import heads
from tests import tiny
tiny.register(operator.setitem)
heads.Attributing.summary = lambda *_: (print("waiting", flush=True), sys.stdin.read())
tiny.attribute("tiny", {str(tiny_model)!r})
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stdin=-1, stdout=-1, text=True) as process:
        try:
            assert process.stdout.readline() == "waiting\n"
            assert core.open_study("tiny").status == "running"
            with pytest.raises(core.HeadscopeError, match="another process"):
                tiny.attribute("tiny", tiny_model)
        finally:
            process.kill()
    assert core.open_study("tiny").status == "partial"
    assert contents(tiny.attribute("tiny", tiny_model).folder) == contents(trained)


def test_a_full_disk_is_explained_and_keeps_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    files.write_atomically(tmp_path / "file", b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(core.HeadscopeError, match="No space left"):
        files.write_atomically(tmp_path / "file", b"new")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("file", b"old")]


@pytest.mark.parametrize("name", ["tiny", "TINY"])
def test_a_name_taken_with_other_settings_is_refused(study, tiny_model, name):
    before = contents(study.folder), study.manifest
    with pytest.raises(core.HeadscopeError, match=r"is taken .*seed"):
        tiny.attribute(name, tiny_model, seed=5)
    assert (contents(study.folder), study.manifest) == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["../out"], "cannot name a study"),
        (["new", "--model", "no such model"], "no model called"),
        (["new", "--model", ROOT / "docs"], "no readable config.json"),
        (["new", "--paradigm", "wh_islands"], "Did you mean wh_island"),
        (["new", "--suite", "blump"], "Did you mean blimp"),
        (["new", "--judge", "oracle"], "no judge called"),
        (["new", "--adapter-from", "tony"], "Did you mean tiny"),
        (["new", "--suite", "starter", "--judge", "classifier"], "--adapter-from"),
        (["new", "--width", "-1"], "width must be"),
        (["new", "--suite", "blimp"], "Could not download"),
    ],
)
def test_a_mistake_gets_a_clear_message_and_writes_nothing(study, no_blimp, cli, words, message):
    status, output, notes = cli("attribute", "--suite", "toy", *words)
    assert (status, output) == (1, "")
    assert message in notes
    assert [path.name for path in study.folder.parent.iterdir()] == ["tiny"]


@pytest.mark.parametrize("name", ["gpt2", "GPT2"])
def test_a_bundled_study_is_never_written_to(name, home):
    with pytest.raises(core.HeadscopeError, match="is bundled"):
        core.attribute(name, cross_pruning=True)


def test_options_that_are_left_out_take_the_stored_values(study, cli):
    made = tiny.attribute("paper", None, adapter_from="tiny", paradigms=["wh_island"], width=0.5, seed=3)
    before = contents(made.folder)
    core.delete("tiny")
    for words in ([], ["--game", "paper"], ["--adapter-from", "tiny", "--method", "fast"]):
        (made.folder / "curves.parquet").unlink()
        assert cli("attribute", "paper", *words)[0] == 0
        assert contents(made.folder) == before
    assert "game or width" in cli("attribute", "paper", "--game", "margin")[2]


@pytest.mark.parametrize(
    ("options", "game"),
    [
        ({}, ("margin", None, "mean")),
        ({"off": "zero"}, ("margin", None, "zero")),
        ({"game": "paper"}, ("paper", 1, "zero")),
        ({"width": 0}, ("paper", 0, "zero")),
    ],
)
def test_the_game_and_its_way_off(study, options, game):
    made = tiny.attribute("s", None, adapter_from="tiny", paradigms=["wh_island"], cross_pruning=False, **options)
    assert (made.settings.game.name, made.settings.width, made.settings.off) == game
    pd.testing.assert_frame_equal(core.prune(made, top=2), core.prune(made, top=2, off=game[2]))
    total = core.export(made, "diagnostics").iloc[0]
    assert abs(total["sum"] - total["expected_sum"]) < 4 * total["sum_se"]


def test_rebuild_makes_finishes_and_mends_a_bundled_study(english_ewt, tiny_gpt2, home, tmp_path, monkeypatch, cli):
    request = HeadsRequest("small", str(tiny_gpt2), suite="starter", paradigms=tiny.PARADIGMS, cross_pruning=True)
    monkeypatch.setattr(bundled, "RECIPES", {"small": request})
    assert cli("rebuild", "--into", tmp_path / "cache")[0] == 0
    made = Library(home, tmp_path / "cache").heads("small")
    before = contents(made.folder)
    assert (made.bundled, made.status, len(made.cross_pruning())) == (True, "complete", 9)
    (made.folder / "values.parquet").write_bytes(b"broken")
    assert cli("rebuild", "small", "--into", tmp_path / "cache")[0] == 0
    assert contents(made.folder) == before
    assert "no bundled study" in cli("rebuild", "large")[2]


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json"])
def test_a_changed_configuration_or_tokenizer_is_another_model(tiny_gpt2, home, tmp_path, file):
    folder = shutil.copytree(tiny_gpt2, tmp_path / "model")
    options = {"model": folder, "suite": "starter", "paradigms": ["wh_island"], "progress": False}
    first = core.attribute("first", **options)
    (first.folder / "curves.parquet").unlink()
    (folder / file).write_text((folder / file).read_text() + "\n")
    for attempt in (lambda: core.resume(first), lambda: core.attribute("first", **options)):
        with pytest.raises(core.HeadscopeError, match="configuration or tokenizer"):
            attempt()
    assert core.attribute("second", **options).judge.key != first.judge.key


def test_a_file_that_a_reader_holds_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    rename, refusals = Path.replace, [PermissionError()] * 2

    def busy(draft, target):
        if refusals:
            raise refusals.pop()
        rename(draft, target)

    monkeypatch.setattr(Path, "replace", busy)
    files.write_atomically(tmp_path / "file", b"new")
    assert (tmp_path / "file").read_bytes() == b"new"


def test_an_unsupported_architecture_is_named(home, toy_suite, tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "other")
    (folder / "config.json").write_text('{"model_type": "t5"}')
    with pytest.raises(core.HeadscopeError, match=r"type 't5'\) cannot be studied"):
        tiny.attribute("new", folder)
    assert not home.exists()


def test_weights_that_do_not_match_are_refused(study, tmp_path):
    other = tiny.save_model(tmp_path / "other", "bert", seed=1)
    with pytest.raises(core.HeadscopeError, match="are not the same"):
        tiny.attribute("new", other, adapter_from="tiny")
    study.store.save(replace(study.manifest, settings=study.manifest.settings | {"weights_sha256": "0" * 64}))
    with pytest.raises(core.HeadscopeError, match="not those that the study"):
        core.prune(study, top=1)


def test_a_borrowed_adapter_gives_each_paradigm_the_same_values_alone(study):
    alone = tiny.attribute("alone", None, adapter_from="tiny", paradigms=["wh_island"], off="zero")
    together = tiny.attribute("together", None, adapter_from="tiny", off="zero")
    whole = core.export(together, "values").query("paradigm == 'wh_island'").reset_index(drop=True)
    pd.testing.assert_frame_equal(core.export(alone, "values"), whole)
    assert contents(alone.folder / "adapter") == contents(study.folder / "adapter")


def test_the_papers_method_agrees_with_fast_on_a_model(study):
    walked = tiny.attribute("walked", None, adapter_from="tiny", method=core.Permutation(60), cross_pruning=False)
    slow, fast = core.export(walked, "values"), core.export(study, "values")
    assert (
        (slow["value"] - fast["value"]).abs() < 4 * (slow["sampling_se"] ** 2 + fast["sampling_se"] ** 2) ** 0.5
    ).all()


def test_cross_pruning_can_be_added_later(study, cli):
    words = ["attribute", "small", "--suite", "starter", "--paradigm", "wh_island", "--adapter-from", "tiny"]
    assert cli(*words)[0] == 0
    assert "--cross-pruning" in cli("export", "small", "cross-pruning")[2]
    assert cli(*words, "--cross-pruning")[0] == 0
    assert len(core.export("small", "cross-pruning")) == 1


def test_a_sibling_is_the_same_recipe_with_another_training_seed(study, tiny_model):
    tiny.attribute("resampled", None, adapter_from="tiny", seed=1)
    assert study.sibling(Library.usual().with_maps().values()) is None
    retrained = tiny.attribute("retrained", tiny_model, seed=1)
    assert study.sibling(Library.usual().with_maps().values()) == retrained
