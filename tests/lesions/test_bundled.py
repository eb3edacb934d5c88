"""The lesions in cache/, and what the manual says of them."""

import pytest

from headscope import core
from headscope.core.data import catalogue
from headscope.core.lesions.verdict import Verdict
from headscope.core.making.bundled import WITH_LESIONS
from headscope.core.reports.lesions import overview
from headscope.core.studies.lesions import Shelf
from headscope.core.studies.library import Library

from ..conftest import ROOT, lacking


def bundled(name):
    return Shelf.of(Library.usual(), core.open_study(name)).all()


@pytest.mark.parametrize("name", WITH_LESIONS)
def test_the_manual_shows_every_phenomenons_lesion_or_says_that_it_is_missing(name, home):
    lesions, manual = bundled(name), (ROOT / "docs/lesions.md").read_text(encoding="utf-8")
    missing = set(catalogue.phenomena()) - {lesion.name for lesion in lesions}
    assert manual.split(f"### `{name}`")[1].split("\n#")[0].count("| not bundled |") == len(missing)
    for lesion, row in zip(lesions, overview(lesions).to_numpy(), strict=True):
        assert len(set(lesion.parts)) == lesion.size <= 200
        assert lesion.accuracy.before - lesion.random.target < 0.02
        assert f"| {' | '.join(row)} |" in manual


def test_most_of_gpt2s_are_at_chance_and_selective(home):
    selective = [each for each in bundled("gpt2") if each.verdict not in (Verdict.NOT_FOUND, Verdict.NOT_SELECTIVE)]
    assert sum(each.accuracy.after >= 0.4 for each in selective) >= 8


def test_the_real_model_loses_agreement_and_keeps_reflexives(blimp, home):
    try:
        core.open_study("gpt2").model.find(False)
    except core.HeadscopeError as error:
        lacking(f"the real model: {error}")
    names = [name for name, phenomenon in catalogue.paradigms().items() if phenomenon == "subject_verb_agreement"]
    kept, *lost = core.prune("gpt2", lesion="subject_verb_agreement", paradigms=["anaphor_number_agreement", *names])[
        "pruned"
    ]
    assert kept > 0.9
    assert 0.4 < sum(lost) / len(lost) < 0.6
