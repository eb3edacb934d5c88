"""A new judge or table is one module and one line."""

import numpy as np
import pandas as pd

from headscope import core
from headscope.core.models.judges import JUDGES, JudgeKind
from headscope.core.studies import tables

from .. import tiny

OPTIONS = {"suite": "starter", "paradigms": tiny.PARADIGMS, "progress": False}


def test_a_new_judge_gets_maps_pruning_controls_and_a_report(tiny_gpt2, home, monkeypatch, tmp_path):
    line = JudgeKind("tests.making.extensions:PerToken", "Per token", "token by token", "Margins were per token.")
    monkeypatch.setitem(JUDGES, "per-token", line)
    new, usual = (core.attribute(name, model=tiny_gpt2, judge=name, **OPTIONS) for name in ("per-token", "likelihood"))
    pruned, usual_pruned = (core.prune(study, top=2, controls=True) for study in (new, usual))
    np.testing.assert_allclose(pruned["margin_before"], core.export(new, "accuracy")["margin"], atol=0.02)
    assert pruned["margin_before"].abs().sum() < usual_pruned["margin_before"].abs().sum() / 4
    assert "Margins were per token." in core.report(new, tmp_path / "new.html").read_text(encoding="utf-8")


def test_a_new_table_is_made_checked_mended_and_exported(tiny_gpt2, home, monkeypatch, tmp_path, cli):
    line = tables.Table("lengths", ("paradigm", "longest"), "tests.making.extensions:lengths", exported=True)
    monkeypatch.setitem(tables.TABLES, "heads", [*tables.HEAD_TABLES, line])
    study = core.attribute("s", model=tiny_gpt2, **OPTIONS)
    made = core.export(study, "lengths")
    assert (sorted(made["paradigm"]), cli("export", "s", "lengths")[1].count("\n")) == (tiny.PARADIGMS, 4)
    (study.folder / "lengths.parquet").unlink()
    assert study.status == "partial"
    copy = core.import_study(core.export_study(core.resume(study, progress=False), tmp_path / "copy.zip"))
    pd.testing.assert_frame_equal(core.export(copy, "lengths"), made)
