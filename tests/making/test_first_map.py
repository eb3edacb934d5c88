import pytest

from headscope import core
from headscope.core.data.suites import open_suite
from headscope.core.live.lab import Lab
from headscope.core.making.first_map import first_map
from headscope.core.making.requests import HeadsRequest
from headscope.core.models.hardware import NOISE
from headscope.core.studies.library import Library

from .. import tiny


@pytest.fixture
def mine(home, tmp_path):
    return open_suite(tiny.own_pairs(tmp_path / "mine.csv"))


def test_the_first_map_sharpens_into_the_studys_own(mine, tiny_gpt2):
    steps = []
    found = first_map(Lab(tell=steps.append), HeadsRequest("", str(tiny_gpt2), suite=mine), Library.usual())
    counts = [step.rough.samples for step in steps]
    assert counts == sorted(set(counts))
    assert counts[0] < 100
    assert counts[-1] == found.samples
    assert not Library.usual().own.exists()
    study = core.attribute("mine", model=tiny_gpt2, suite=mine, progress=False)
    own = core.export(study, "accuracy").set_index("paradigm").loc[found.paradigm]
    assert (found.right, found.pairs) == (own["right"], own["pairs"])
    assert found.values.values == pytest.approx(study.maps().mean([found.paradigm]).values, rel=1e-4, abs=1e-9)


def test_the_first_map_counts_a_coin_toss_as_half_right(mine, tiny_gpt2, monkeypatch):
    monkeypatch.setitem(NOISE, "fp32", 1e9)
    monkeypatch.setitem(NOISE, "bf16", 1e9)
    found = first_map(Lab(), HeadsRequest("", str(tiny_gpt2), suite=mine), Library.usual())
    assert found.right == found.pairs / 2


def test_there_is_no_first_map_where_it_would_take_a_download(mine, tiny_model):
    for request in (HeadsRequest("", str(tiny_model), suite=open_suite("blimp")), HeadsRequest("", suite=mine)):
        assert first_map(Lab(), request, Library.usual()) is None
