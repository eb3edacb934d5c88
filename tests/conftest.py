import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from headscope import core
from headscope.core.data import download, nli, treebank

from . import tiny

pytest_plugins = ["tests.pages.browsing"]
settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


def lacking(what):
    """Skip for want of something outside the checkout. CI has everything, so there it fails."""
    if os.environ.get("HEADSCOPE_TEST_ALL"):
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}")


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    """No test touches the user's studies, or downloads a corpus from anywhere but loopback."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HEADSCOPE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("HEADSCOPE_MIRROR", tiny.closed_address())
        yield


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADSCOPE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def no_blimp(home, monkeypatch):
    monkeypatch.delenv("HEADSCOPE_DATA", raising=False)


@pytest.fixture(scope="session")
def blimp():
    if not download.location("blimp/wh_island.jsonl").is_file():
        lacking("BLiMP: set HEADSCOPE_DATA to a folder with blimp/*.jsonl")


@pytest.fixture(scope="session")
def english_ewt():
    if not all(download.location(file).is_file() for file in treebank.EWT_FILES):
        lacking("English EWT: set HEADSCOPE_DATA to a folder with ud/en_ewt-ud-*.conllu")


@pytest.fixture(scope="session")
def real_bert(blimp):
    """Tests of the real model need BLiMP too, so a plain run of the tests downloads no model."""
    try:
        core.open_study("bert").model.find()
    except core.HeadscopeError as error:
        lacking(f"the real model: {error}")
    return core.open_study("bert")


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    return tiny.save_model(tmp_path_factory.mktemp("tiny-bert"), "bert")


@pytest.fixture(scope="session")
def tiny_gpt2(tmp_path_factory):
    return tiny.save_model(tmp_path_factory.mktemp("tiny-gpt2"), "gpt2")


@pytest.fixture(scope="session")
def nli_corpora():
    if not all(map(nli.at_hand, nli.TASKS)):
        lacking("MNLI and HANS: set HEADSCOPE_DATA to a folder with mnli/ and hans/")


@pytest.fixture
def own_study(tiny_gpt2, home, tmp_path):
    """A finished likelihood study of a spreadsheet, which is then gone."""
    file = tiny.own_pairs(tmp_path / "mine.csv")
    study = core.attribute("mine", model=tiny_gpt2, suite=file, method=tiny.FAST, progress=False)
    file.unlink()
    return study


@pytest.fixture(scope="session")
def trained(tiny_model, tmp_path_factory):
    """The folder of a finished study of a tiny model on a made-up suite."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HEADSCOPE_HOME", str(tmp_path_factory.mktemp("trained")))
        tiny.register(patch.setitem)
        return tiny.attribute("tiny", tiny_model).folder


@pytest.fixture
def toy_suite(monkeypatch):
    tiny.register(monkeypatch.setitem)


@pytest.fixture
def study(trained, home, toy_suite):
    """A copy of the tiny study that a test may change."""
    shutil.copytree(trained, home / "studies" / "tiny")
    return core.open_study("tiny")


@pytest.fixture
def cli(capsys):
    """Run a command in this process; give its exit status, output and notes."""
    from headscope.core.cli import main

    def run(*words):
        status = main([str(word) for word in words])
        return (status, *capsys.readouterr())

    return run


ROOT = Path(__file__).parent.parent
