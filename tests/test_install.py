"""Headscope as users install it, outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from benchmarks import browser as driver
from headscope import core

from . import tiny
from .conftest import ROOT
from .pages.browsing import environment, expect


def run(*command, **options):
    return subprocess.run([*map(str, command)], check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the working tree, with none of its ignored files."""
    folder = tmp_path_factory.mktemp("source")
    for name in run("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "test"],
    ):
        run("git", *words, cwd=folder)
    return folder


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_works_and_is_never_written_to(way, source, tabs, tiny_gpt2, tmp_path):
    wanted = f"git+{source.as_uri()}"
    if way == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, source)
        (wanted,) = tmp_path.glob("*.whl")
    venv.create(place := tmp_path / "venv")
    paths = sysconfig.get_paths("venv", {"base": place, "platbase": place})
    python, site = shutil.which("python", path=paths["scripts"]), place / os.path.relpath(paths["purelib"], place)
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wanted)
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"headscope"}
    # The dependencies are borrowed. A path in a .pth file does not bring the editable checkout with it.
    (site / "borrowed.pth").write_text(sysconfig.get_paths()["purelib"])

    def files():
        return {path: path.stat().st_mtime_ns for path in (site / "headscope").rglob("*") if path.is_file()}

    before, headscope = files(), shutil.which("headscope", path=paths["scripts"])
    options = {"env": environment(tmp_path / "home"), "cwd": tmp_path}
    assert str(site) in run(python, "-c", "from headscope.core import paths; print(paths.BUNDLED)", **options)
    run(
        headscope,
        "attribute",
        "mine",
        "--model",
        tiny_gpt2,
        "--suite",
        tiny.own_pairs(tmp_path / "a.csv", pairs=2),
        **options,
    )
    bundled = [name for name in core.studies()["name"] if core.open_study(name).bundled]
    listed = run(headscope, "studies", **options)
    assert [line.partition(",")[0] for line in listed.splitlines()[1:]] == [*bundled, "mine"]
    with driver.server(options["env"], [headscope, "serve", "--no-browser", "--port"]) as address:
        for link in ("", "Erasure", "Learn?step=nullspace", "Studies"):
            expect(tabs(f"{address}/{link}").locator(".js-plotly-plot").first).to_be_visible()
    assert files() == before
