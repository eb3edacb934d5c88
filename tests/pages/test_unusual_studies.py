"""Every page with a study that is partial, damaged, stored by version 0.1.0, or of items that are not pairs."""

import re
from itertools import product

import pytest

from headscope import core
from headscope.core.making.jobs import all_jobs
from headscope.core.studies.library import Library

from ..conftest import ROOT
from ..data.files import opened
from .visiting import buttons, read, visit

STORED = ROOT / "tests/stored"
VIEWS = [
    *(("Heads", {"more": more}) for more in ("examples", "accuracy", "method")),
    *(("Clusters", {"view": view, "k": 1}) for view in ("map", "inspect", "test", "compare")),
    *(("Pruning", {"view": view, "off": "1.1"}) for view in ("sentences", "lesion", "others", "pair", "curve")),
    ("Studies", {}),
]


def notices_on_every_page(study):
    found = set()
    for page, state in VIEWS:
        shown = read(visit(page, study=study.name, **state))
        assert not re.search(r"\b(nan|None)\b", shown), (page, state)
        found |= set(re.findall("hs-notice[^>]*>(.*?)</p>", shown))
    return {
        notice for notice in found if not notice.startswith(("Scaling removes", "No cluster can", "The test needs"))
    }


def test_a_study_with_only_some_maps_says_so_and_nothing_worse(study):
    kept = study.table("values").query("paradigm != 'wh_island'")
    study.store.remove(
        *(f"{name}.parquet" for name in ("values", "curves", "controls", "cross-pruning", "words", "bigrams"))
    )
    study.store.put("values.parquet", kept, ["paradigm"])
    assert notices_on_every_page(study) == {"This study is partial: 2 of 3 paradigms have maps so far."}


@pytest.mark.parametrize("kind", ["classifier", "likelihood"])
def test_a_study_of_the_first_release_opens_everywhere_and_is_offered_the_new_figures(home, kind, monkeypatch):
    study = core.import_study(STORED / f"format-1/{kind}.zip", model=STORED / "model")
    assert notices_on_every_page(study) == set()
    accuracy = read(visit("Heads", study=kind, more="accuracy"))
    assert ("one-order accuracy" in accuracy, "It is right on" in accuracy) == (
        kind == "classifier",
        kind != "classifier",
    )
    app = visit("Pruning", study=kind, view="curve")
    assert ("One-order accuracy" in app.get("plotly_chart")[0].proto.spec) == (kind == "classifier")
    assert "Resume" in buttons(app)
    monkeypatch.setattr("subprocess.Popen", lambda *_, **__: None)
    buttons(visit("Studies", study=kind))["Resume"].click().run()
    assert [job.name for job in all_jobs(Library.usual())] == [kind]


def test_a_damaged_study_names_its_file_is_partial_and_can_be_resumed(study):
    assert "Resume" not in buttons(visit("Studies", study="tiny"))
    (study.folder / "curves.parquet").write_bytes(b"")
    app = visit("Studies", study="tiny")
    assert "curves.parquet is damaged" in read(app)
    assert re.search("<td>tiny</td>(<td>[^<]*</td>){2}<td>partial", read(app))
    assert "Resume" in buttons(app)
    assert not app.get("download_button")
    assert "curves.parquet is damaged" in read(visit("Pruning", study="tiny", view="curve"))


def test_items_that_are_not_pairs_break_no_page(home, tiny_gpt2):
    rows = ["item,filler,gap,sentence"]
    for item, noun in enumerate(["cat", "dog", "girl", "boy"]):
        for (filler, word), (gap, thing) in product({"+": "what", "-": "that"}.items(), {"+": "", "-": " it"}.items()):
            rows.append(f"{item},{filler},{gap},I know {word} the {noun} found{thing} [today].")
    design, _ = opened("\n".join(rows), "design.csv", contrast=("filler=+", "gap=-"))
    study = core.attribute(
        "design", model=tiny_gpt2, suite=design, method=core.Fast(least=40, most=40, flips=20), progress=False
    )
    assert not study.suite().paradigm(study.maps().paradigms[0]).has_pairs
    assert all("one paradigm" in notice for notice in notices_on_every_page(study))
