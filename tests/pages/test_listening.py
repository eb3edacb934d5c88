"""Hear it, Who takes over, and what a head does."""

from headscope import core

from .. import tiny
from .visiting import visit, words

NAME = "my wh_island"


def test_hear_it_shows_what_generate_gives_and_keeps_it_text(own_study):
    prompt = "<b>The girls"
    shown = words(visit("Pruning", study="mine", paradigm=NAME, view="hear", off="0.0,1.2", prompt=prompt, words=3))
    for written in core.generate(own_study, prompt, heads="0.0,1.2", words=3)["text"]:
        assert f"&lt;b&gt;The girls<mark>{written.removeprefix(prompt)}</mark>" in shown.replace("&#x27;", "'")
    assert "Likeliest after" in shown


def test_the_grid_is_recoloured_by_what_the_heads_contribute_now(own_study):
    assert "from the slope of the margin" in words(visit("Pruning", study="mine", paradigm=NAME, off="0.0", takeover=1))


def test_a_head_shows_its_relations_once_the_study_has_a_profile(own_study, tmp_path):
    state = {"study": "mine", "side": "reliance", "head": "1.0"}
    assert "has none yet" in words(visit("Heads", **state))
    core.profile(own_study, treebank=tiny.treebank(tmp_path / "toy.conllu"), progress=False)
    shown = words(visit("Heads", **state))
    assert "Best fixed distance" in shown
    assert "toy.conllu, as are the examples" in shown
