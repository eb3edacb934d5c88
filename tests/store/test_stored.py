"""Studies as a release stored them. The files in stored/ never change: a change that fails here needs a migration.

They are of a toy model, and of the starter suite and the toy one. `exports.json` has what that release exported.
"""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from headscope import core
from headscope.core.pipelines import erasure_results
from headscope.core.pipelines.lab import shared_lab
from headscope.core.store.manifest import FORMAT

STORED = Path(__file__).with_name("stored")
FILES = sorted(STORED.glob("format-*/*.zip"))


def each(files):
    return pytest.mark.parametrize("stored", files, indirect=True, ids=lambda file: f"{file.parent.name}/{file.stem}")


@pytest.fixture
def stored(request, home, monkeypatch):
    monkeypatch.setenv("HEADSCOPE_PRECISION", "fp32")
    shared_lab.cache_clear()
    exports = json.loads(request.param.with_name("exports.json").read_text(encoding="utf-8"))[request.param.stem]
    yield core.import_study(request.param, model=STORED / "model"), exports
    shared_lab.cache_clear()


def assert_exports(study, exports, **tolerance):
    for table, text in exports.items():
        then, now = (pd.read_csv(io.StringIO(csv)) for csv in (text, core.export(study, table).to_csv(index=False)))
        pd.testing.assert_frame_equal(now[then.columns], then, check_dtype=False, **tolerance)


def test_every_format_has_its_studies():
    assert {file.parent.name for file in FILES} == {f"format-{number}" for number in range(1, FORMAT + 1)}


@each(FILES)
def test_it_opens_whole(stored, tmp_path):
    study, exports = stored
    assert study.status == "complete"
    assert_exports(study, exports, rtol=1e-4)
    assert "Plotly.newPlot" in core.report(study, tmp_path / "report.html").read_text(encoding="utf-8")
    if study.manifest.kind == "erasure":
        assert len(erasure_results.directions(study, 1).eraser("inlp").read) == study.erasure.classifiers


@each([file for file in FILES if file.stem != "erasure"])
def test_live_work_meets_the_same_pairs_and_heads(stored):
    """The splits, the halves and the random draws are not stored, but follow from names."""
    study, _ = stored
    curves = core.export(study, "curves").query("heads == 2")
    for draw, rule in enumerate(["top", "random"]):
        live, columns = core.prune(study, **{rule: 2}), ["margin_before", "margin_after"]
        np.testing.assert_allclose(live[columns], curves[curves["draw"] == draw][columns], atol=2e-3)
    assert np.isfinite(core.prune(study, top=2, off="mean")["margin_after"]).all()


@each([file for file in FILES if file.stem != "erasure"])
def test_a_lost_part_is_made_again(stored):
    study, exports = stored
    (study.folder / "curves.parquet").unlink()
    assert_exports(core.resume(study, progress=False), {"curves": exports["curves"]}, atol=2e-3)
