"""Studies as a release stored them. The files in stored/ never change: a change that fails here needs a migration.

They are of a toy model, and of the starter suite and the toy one. `exports.json` has what that release exported.
"""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from headscope import core
from headscope.core.live.lab import shared_lab
from headscope.core.store.manifest import FORMAT

from ..conftest import ROOT

STORED = ROOT / "tests/stored"
FILES = sorted(STORED.glob("format-1/*.zip"))
OF_HEADS = [file for file in FILES if file.stem != "erasure"]
ONE_ORDER = {"accuracy", "margin", "right_before", "lost", "gained", "margin_before", "margin_after"}
ONE_ORDER |= {"baseline", "pruned", "delta", "low", "high"}


def each(files):
    return pytest.mark.parametrize("stored", files, indirect=True, ids=lambda file: file.stem)


def unpack(file, folder):
    """As version 0.1.0 left it in the user's home, with its model where it now is."""
    zipfile.ZipFile(file).extractall(folder)
    fields = json.loads((folder / "manifest.json").read_text())
    fields["settings"]["model"] = str(STORED / "model")
    (folder / "manifest.json").write_text(json.dumps(fields))


@pytest.fixture
def stored(request, home, monkeypatch):
    monkeypatch.setenv("HEADSCOPE_PRECISION", "fp32")
    shared_lab.cache_clear()
    exports = json.loads(request.param.with_name("exports.json").read_text(encoding="utf-8"))[request.param.stem]
    unpack(request.param, home / "studies/old")
    yield core.open_study("old"), exports
    shared_lab.cache_clear()


def read(text):
    return pd.read_csv(io.StringIO(text))


def renamed(study, then):
    """A classifier's figures were of one order, and now say so."""
    if study.kind == "erasure" or not study.settings.training:
        return then
    return then.drop(columns="right", errors="ignore").rename(columns={name: f"one_order_{name}" for name in ONE_ORDER})


def assert_exports(study, exports):
    for table, text in exports.items():
        then, now = read(text), read(core.export(study, table).to_csv(index=False))
        if table == "accuracy":  # Being clearly below chance now has a column of its own.
            now["at_chance"] |= now["prefers_starred"]
        then = then.drop(columns=["effect", "p", "p_adjusted"]) if table == "cluster-tests" else renamed(study, then)
        pd.testing.assert_frame_equal(now[then.columns], then, check_dtype=False, rtol=1e-4)


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("[!.]*.*")}


@each(FILES)
def test_it_opens_whole_and_reading_changes_nothing(stored, tmp_path):
    study, exports = stored
    before = files(study.folder)
    assert study.status == "complete"
    assert_exports(study, exports)
    assert "Plotly.newPlot" in core.report(study, tmp_path / "report.html").read_text(encoding="utf-8")
    if study.kind == "erasure":
        assert len(study.directions(1).eraser("inlp").read) == study.settings.classifiers
    assert files(study.folder) == before


@each(FILES)
def test_it_is_whole_after_import_and_after_export(stored, tmp_path, request):
    study, exports = stored
    imported = core.import_study(request.node.callspec.params["stored"], "imported")
    again = core.import_study(core.export_study(study, tmp_path / "again.zip"))
    for copy in (imported, again):
        assert (copy.status, json.loads((copy.folder / "manifest.json").read_text())["format"]) == ("complete", FORMAT)
        assert_exports(copy, exports)


@each(OF_HEADS)
def test_no_one_order_figure_passes_for_a_fair_one(stored):
    study, _ = stored
    blank = core.export(study, "curves")["pruned"].isna().all(), core.export(study, "accuracy")["accuracy"].isna().all()
    assert blank == (bool(study.settings.training),) * 2


@each(OF_HEADS)
def test_live_work_meets_the_same_pairs_and_heads(stored):
    """The splits and the halves are not stored, but follow from names."""
    study, exports = stored
    then, live = read(exports["curves"]).query("heads == 2 and draw == 0"), core.prune(study, top=2)
    if study.settings.training:
        np.testing.assert_allclose(live[["one_order_baseline", "one_order_pruned"]], then[["baseline", "pruned"]])
    else:
        columns = ["margin_before", "margin_after"]
        np.testing.assert_allclose(live[columns], then[columns], atol=2e-3)
    assert (core.prune(study, top=2, off="mean")["margin_after"] != live["margin_after"]).all()


@each(OF_HEADS)
def test_repeating_its_command_adds_the_fair_figures_and_keeps_the_old_ones(stored, cli):
    study, exports = stored
    by_mean = core.prune(study, top=2, off="mean")
    assert cli("attribute", "old", "--model", STORED / "model")[0] == 0
    assert (study.status, study.unfinished(), study.settings.game.name) == ("complete", [], "paper")
    assert_exports(study, {"values": exports["values"], "paper-curves": exports["curves"]})
    top = core.export(study, "curves").query("heads == 2 and draw == 0")
    np.testing.assert_allclose(top["pruned"], core.prune(study, top=2)["pruned"])
    assert core.export(study, "accuracy")["accuracy"].notna().all()
    pd.testing.assert_frame_equal(core.prune(study, top=2, off="mean"), by_mean)


@each([file for file in FILES if file.stem == "likelihood"])
def test_the_papers_game_gives_the_values_of_0_1_0(stored):
    study, exports = stored
    (study.folder / "values.parquet").unlink()
    assert study.status == "partial"
    again = core.export(core.resume(study, progress=False), "values")
    np.testing.assert_allclose(again["value"], read(exports["values"])["value"], atol=1e-4)


@each(OF_HEADS)
def test_a_table_that_was_lost_before_the_upgrade_is_missed(stored):
    study, _ = stored
    (study.folder / "items.parquet").unlink()
    assert study.status == "partial"
    assert core.resume(study, progress=False).status == "complete"


class Killed(BaseException):
    pass


@each([file for file in FILES if file.stem == "classifier"])
def test_a_migration_that_is_killed_at_any_write_loses_nothing(stored, monkeypatch):
    study, exports = stored
    rename, writes = Path.replace, []

    def dying(draft, target):
        writes.append(target)
        if len(writes) > allowed:
            raise Killed
        return rename(draft, target)

    monkeypatch.setattr(Path, "replace", dying)
    for allowed in range(6):  # noqa: B007 (dying reads it)
        writes.clear()
        with pytest.raises(Killed):
            core.resume(study, progress=False)
        assert study.status == "complete"
        assert_exports(study, exports)
    assert json.loads((study.folder / "manifest.json").read_text())["format"] == FORMAT


def test_one_whose_name_a_new_bundled_study_takes_is_still_there(home, cli):
    unpack(STORED / "format-1/likelihood.zip", home / "studies/bert-mlm")
    assert core.studies().set_index("name")["status"]["bert-mlm~own"] == "complete"
    assert "bert-mlm~own" in cli("attribute", "bert-mlm")[2]
    assert core.resume("bert-mlm~own", progress=False).folder == home / "studies/bert-mlm"
    assert len(core.prune("bert-mlm~own", top=1))
