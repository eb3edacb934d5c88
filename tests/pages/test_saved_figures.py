"""A saved figure stands alone, as vectors, at a journal's column width."""

from xml.etree import ElementTree

import pytest

from headscope import core

from .browsing import expect, saved, settled

SVG = "{http://www.w3.org/2000/svg}"
OUTSIDE = """() => {
  const sheet = document.querySelector("svg").getBoundingClientRect();
  const outside = ({ left, right, top, bottom }) =>
    left < sheet.left - 1 || right > sheet.right + 1 || top < sheet.top - 1 || bottom > sheet.bottom + 1;
  const texts = [...document.querySelectorAll("text")].filter((text) => text.textContent.trim());
  return texts.filter((text) => outside(text.getBoundingClientRect())).map((text) => text.textContent);
}"""


@pytest.mark.parametrize(
    ("link", "name", "width", "words"),
    [
        (
            "Heads?study=bert-paper&paradigm=wh_island",
            "map",
            "85mm",
            ["Wh-island", "A dot marks", "A ring marks", "study bert-paper"],
        ),
        ("Heads?side=reliance&head=8.10", "reliance", "174mm", ["head 8.10", "95% intervals"]),
        (
            "Clusters?study=bert-paper&k=20",
            "cluster-map",
            "174mm",
            ["k = 20", "survives retraining", "words of its sentences"],
        ),
    ],
)
def test_a_saved_figure_stands_alone(tabs, offline, link, name, width, words):
    page = settled(tabs(f"{offline}/{link}"))
    expect(page.locator(f".st-key-figure-{name} .xaxislayer-above")).to_be_attached()
    source = saved(page, name, "SVG").decode()
    sheet = ElementTree.fromstring(source)
    written = " ".join(" ".join(sheet.itertext()).split())
    assert [each for each in words if each not in written] == []
    assert sheet.get("width") == width
    assert not list(sheet.iter(f"{SVG}image"))
    if name == "map":
        assert len(sheet.findall(f".//{SVG}g[@class='hm']//{SVG}rect")) == core.open_study("bert-paper").grid.size
    if name == "cluster-map":
        assert len(sheet.findall(f".//{SVG}text[@class='legendtext']")) == 20
    shown = tabs("about:blank")
    shown.set_content(source)
    assert shown.evaluate(OUTSIDE) == []
