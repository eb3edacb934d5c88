"""Whatever happens to a stored file, a reader gets the right numbers or the file's name."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from headscope import core
from headscope.core.studies import tables

from .. import tiny

HARMS = ("delete", "truncate", "flip")


def harm(path, kind, rng):
    content = bytearray(path.read_bytes())
    if kind == "delete":
        path.unlink()
    elif kind == "truncate":
        path.write_bytes(content[: rng.integers(len(content) - 1)])
    else:
        content[rng.integers(len(content))] ^= 1 << rng.integers(8)
        path.write_bytes(content)


def stored_files(study):
    return sorted(path for path in study.folder.rglob("[!.]*.*"))


def readers(study):
    views = [name for name in tables.exports(study.kind) if not name.startswith(("paper-", "lang", "lesion"))]
    if study.kind == "erasure":
        found = {"live": lambda: core.entail(study, "the cat saw it", "it ran", layers=[0, 1], erasers=["inlp"])}
    else:
        views = [name for name in views if study.has("cross-pruning") or name not in ("cross-pruning", "cluster-tests")]
        found = {"live": lambda: core.prune(study, top=2)}
    return found | {name: lambda name=name: core.export(study, name) for name in views}


@pytest.fixture
def erased(tmp_path, home, nli_corpora):
    model = tiny.save_model(tmp_path / "nli", "bert", labels=["entailment", "neutral", "contradiction"])
    bank = tiny.treebank(tmp_path / "toy.conllu")
    return core.erase("e", model=model, treebank=bank, classifiers=2, tasks=["hans-passive"], limit=8, progress=False)


@pytest.mark.parametrize("fixture", ["study", "own_study", "erased"])
def test_every_reader_gives_the_right_numbers_or_names_the_file(request, fixture, tmp_path):
    study, rng = request.getfixturevalue(fixture), np.random.default_rng(0)
    asked = readers(study)
    right = {name: read() for name, read in asked.items()}
    for path in stored_files(study):
        whole = path.read_bytes()
        for kind in HARMS:
            harm(path, kind, rng)
            for name, read in asked.items():
                try:
                    found = read()
                except core.HeadscopeError as error:
                    message = str(error)
                else:
                    pd.testing.assert_frame_equal(found, right[name])
                    continue
                assert path.name in message
            assert study.status == ("unreadable" if path.name == "manifest.json" else "partial")
            for write in (lambda: core.export_study(study, tmp_path / "a.zip"), lambda: core.report(study, "a.html")):
                with pytest.raises(core.HeadscopeError, match=path.name):
                    write()
            path.write_bytes(whole)
    assert study.status == "complete"
    assert not (tmp_path / "a.zip").exists()


@pytest.mark.parametrize("fixture", ["own_study", "erased"])
def test_resume_mends_each_file_that_can_be_computed_again(request, fixture):
    study, rng = request.getfixturevalue(fixture), np.random.default_rng(1)
    paths = [path for path in stored_files(study) if path.name not in ("manifest.json", "pairs.parquet")]
    views = {name: read for name, read in readers(study).items() if name != "live"}
    right = {name: read() for name, read in views.items()}
    for number, path in enumerate(paths):
        harm(path, HARMS[number % 3], rng)
        assert core.resume(study, progress=False).status == "complete"
    for name, read in views.items():
        pd.testing.assert_frame_equal(read(), right[name])


@pytest.mark.parametrize(
    ("fixture", "file"), [("own_study", "pairs.parquet"), ("study", "adapter/adapter_model.safetensors")]
)
@pytest.mark.parametrize("kind", ["delete", "flip"])
def test_resume_asks_for_a_backup_of_what_it_cannot_compute_and_deletes_nothing(request, fixture, file, kind):
    study = request.getfixturevalue(fixture)
    backup = (study.folder / file).read_bytes()
    for name in (file, "curves.parquet"):
        harm(study.folder / name, kind, np.random.default_rng(0))
    before = {path: path.read_bytes() for path in stored_files(study)}
    with pytest.raises(core.HeadscopeError, match=f"{file}.*backup"):
        core.resume(study)
    assert {path: path.read_bytes() for path in stored_files(study)} == before
    (study.folder / file).write_bytes(backup)
    assert core.resume(study, progress=False).status == "complete"


def test_a_table_of_another_study_is_not_adopted(study, own_study):
    shutil.copy(study.folder / "items.parquet", own_study.folder)
    with pytest.raises(core.HeadscopeError, match=r"items\.parquet is damaged"):
        core.export(own_study, "accuracy")


def test_a_truncated_training_checkpoint_means_training_again(trained, tiny_model, home, toy_suite):
    def stop(step):
        if step.unit == "step" and core.open_study("tiny").store.has(tables.CHECKPOINT):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tiny.attribute("tiny", tiny_model, progress=stop)
    harm(home / "studies/tiny" / tables.CHECKPOINT, "truncate", np.random.default_rng(0))
    again = core.resume("tiny", progress=False)
    assert again.store.read(tables.ADAPTER[1]) == (trained / tables.ADAPTER[1]).read_bytes()


@pytest.mark.parametrize(
    "content", ["[" * 100_000, "[]", json.dumps({"format": 1}), json.dumps({"format": "2"})], ids=range(4)
)
def test_a_manifest_of_any_shape_gives_no_traceback(study, cli, content):
    (study.folder / "manifest.json").write_text(content)
    assert "tiny,,,unreadable" in cli("studies")[1]
    assert "manifest.json is damaged" in cli("export", "tiny", "values")[2]


def test_no_number_that_is_not_finite_is_stored(study):
    with pytest.raises(core.HeadscopeError, match="not finite"):
        study.store.put("values.parquet", study.table("values").assign(value=np.nan), ["paradigm"])
    assert study.status == "complete"


@pytest.mark.parametrize("command", ["export-study", "rebuild"])
def test_a_file_error_names_the_file_and_no_errno(command, study, cli, tmp_path, request):
    (tmp_path / "file").touch()
    if command == "rebuild":
        request.getfixturevalue("blimp")
    words = {"export-study": ["tiny", tmp_path / "file/a.zip"], "rebuild": ["gpt2", "--into", tmp_path / "file"]}
    status, _, message = cli(command, *words[command])
    assert (status, "Errno" in message, str(tmp_path) in message) == (1, False, True)
