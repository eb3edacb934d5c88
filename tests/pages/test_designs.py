"""Designs and languages on the pages, in Chromium."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks import browser as driver
from headscope import core
from headscope.pages.widgets import text

from .. import designs
from .browsing import environment, expect, saved, settled, sign_in

CASES = Path(__file__).parent.parent / "data" / "cases"


@pytest.fixture(scope="module")
def address(tiny_gpt2, tmp_path_factory):
    """A server with a study of a design, and one of English and Hebrew."""
    home, quick = tmp_path_factory.mktemp("designs"), {"method": core.Fast(100, 100), "progress": False}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HEADSCOPE_HOME", str(home))
        core.attribute("wh", model=tiny_gpt2, suite=designs.read_two_by_two(home / "wh.csv"), **quick)
        file = designs.two_languages(home / "two.csv", ("Hebrew", "הילדים הקטנים שלנו", "בבית הספר החדש"))
        core.attribute("two", model=tiny_gpt2, suite=designs.in_favour(file, tiny_gpt2), **quick)
    with driver.server(environment(home)) as served:
        yield served


def visit(tabs, address, link):
    page = sign_in(tabs(address), address)
    page.goto(f"{address}/{link}")
    return settled(page)


def choose(page, label, option):
    # A list closes when the page scrolls to it, and typing opens it again.
    box = settled(page).get_by_role("combobox", name=label)
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option).first.click()


def test_a_quick_look_asks_for_the_contrast_and_gives_the_commands_numbers(tabs, address, tiny_gpt2):
    page = visit(tabs, address, "Studies?view=score")
    page.locator("input[type=file]").set_input_files(CASES / "two-by-two.csv")
    choose(page, "What does grammar predict?", "when gap is “-” than")
    expect(page.get_by_role("cell", name="I know that the chef burned the steak [yesterday].")).to_be_visible()
    choose(page, "Model (it must know", "Another model")
    page.get_by_label("Its name on Hugging Face").fill(str(tiny_gpt2))
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Score", exact=True).click()
    expect(page.locator(".hs-scored").first).to_contain_text("yesterday")
    expect(page.locator(".hs-progress")).to_have_count(0)
    expect(page.locator(".st-key-figure-surprisal-by-region .errorbar").first).to_be_attached()
    suite = core.read_suite(CASES / "two-by-two.csv", contrast=designs.CONTRAST)
    for name, column, words in (("effects", "effect", False), ("words", "surprisal", True)):
        table = pd.read_csv(io.BytesIO(saved(page, name, "CSV")))
        np.testing.assert_allclose(table[column], core.score(suite, tiny_gpt2, words=words)[column], atol=0.01)


def test_the_form_asks_the_readers_own_question_and_shows_a_handouts_lines(tabs, address):
    page = visit(tabs, address, "Studies?view=score")
    page.locator("input[type=file]").set_input_files(CASES / "label-says-which.jsonl")
    choose(page, "Which label says", "0")
    expect(page.locator(".hs-good").first).to_contain_text("plongent")
    page = visit(tabs, address, "Studies?view=score")
    page.locator("input[type=file]").set_input_files(CASES / "handout-notes.txt")
    expect(page.get_by_role("cell", name="Prose or a gloss: left out")).to_be_visible()
    expect(page.get_by_role("row", name="# The idea barks.")).to_contain_text("An ungrammatical sentence")


def test_pruning_shows_a_design_by_region_before_and_after(tabs, address):
    page = visit(tabs, address, "Pruning?study=wh&view=regions&off=0.1,1.2")
    expect(page.get_by_text("With 2 heads off")).to_be_visible()
    expect(page.get_by_role("columnheader", name="Holds in the pruned model")).to_be_visible()
    assert b"Surprisal (bits)" in saved(page, "surprisal-by-region", "SVG")


def test_languages_are_compared_and_hebrew_has_its_star_at_the_right(tabs, address):
    page = visit(tabs, address, "Clusters?study=two&view=languages")
    expect(page.get_by_text("Unrelated phenomena correlate at")).to_be_visible()
    edges = page.locator(".hs-bad[dir=rtl]").evaluate(
        """line => {
            const star = new Range(), all = new Range();
            star.setStart(line.firstChild, 0), star.setEnd(line.firstChild, 1), all.selectNodeContents(line);
            return [star, all].map(each => each.getBoundingClientRect().right);
        }"""
    )
    assert edges[0] == pytest.approx(edges[1], abs=1)
    page.get_by_role("button", name="Search and test").click()
    expect(page.get_by_role("row", name="Hebrew same constructions")).to_be_visible()


def test_a_marked_word_keeps_its_vowel_points_and_a_latin_name_does_not_turn_the_line():
    shown = text.pair("Dan אָכַל לֶחֶם טוֹב.", "Dan אָכְלָה לֶחֶם טוֹב.")
    assert "<mark>אָכַל</mark>" in shown
    assert shown.count("dir='rtl'") == 2
