import shutil

import numpy as np
import pytest

from headscope import core
from headscope.core import paths
from headscope.core.live import transfer
from headscope.core.live.lab import shared_lab
from headscope.core.serving import prepare
from headscope.core.studies import languages
from headscope.core.studies.library import Library

from .. import designs


@pytest.fixture(scope="module")
def bilingual(tiny_gpt2, tmp_path_factory):
    file = designs.in_favour(designs.two_languages(tmp_path_factory.mktemp("two") / "two.csv"), tiny_gpt2)
    study = core.attribute("bilingual", model=tiny_gpt2, suite=file, method=core.Fast(100, 100), progress=False)
    yield study
    core.delete(study)


def test_overlap_floor_and_ceiling_are_all_of_half_maps(bilingual):
    first, second = (dict(zip(half.paradigms, half.values, strict=True)) for half in bilingual.half_maps())

    def r(one, other):
        return (np.corrcoef(first[one], second[other])[0, 1] + np.corrcoef(second[one], first[other])[0, 1]) / 2

    table = core.export(bilingual, "languages")
    assert table.iloc[:, :3].values.tolist() == [["near", "English", "Other"], ["far", "English", "Other"]]
    ours, theirs = "near English", "near Other"
    expected = [
        r(ours, theirs),
        (r(ours, "npi Other") + r(theirs, "npi English")) / 2,
        (r(ours, "far Other") + r(theirs, "far English")) / 2,
        np.sqrt(max(r(ours, ours), 0) * max(r(theirs, theirs), 0)),
    ]
    np.testing.assert_allclose(table.loc[0, languages.MEASURES].astype(float), expected)
    assert "no floor" in languages.finding(table.assign(floor=np.nan))


def test_the_report_has_the_languages(bilingual, tmp_path):
    assert "across languages" in core.report(bilingual, tmp_path / "two.html").read_text(encoding="utf-8")


def test_the_search_sees_no_sentence_of_another_language(bilingual, monkeypatch):
    judge, read, seen = shared_lab().judge(bilingual), [], []
    tokenised, find = judge.tokenised, transfer.find
    monkeypatch.setattr(judge, "tokenised", lambda term: read.append(term.sentence) or tokenised(term))

    def watched(*arguments):
        lesion = find(*arguments)
        seen.extend(read)
        return lesion

    monkeypatch.setattr(transfer, "find", watched)
    table = core.transfer(bilingual, "other", size=12, progress=False)
    assert {sentence.split()[0] for sentence in seen} == {"this"}
    assert table[["language", "tested", "spared"]].values.tolist() == [
        ["Other", transfer.SAME, False],
        ["English", transfer.SAME, False],
        ["Other", transfer.UNRELATED, True],
        ["English", transfer.UNRELATED, False],
    ]
    assert table["margin_after"][0] < table["margin_before"][0]
    assert table["random_pruned"].notna().all()


def test_wrong_names_are_refused(bilingual, cli):
    assert "English, Other" in cli("transfer", "bilingual", "Welsh")[2]
    assert "agreement, near, far" in cli("transfer", "bilingual", "English", "--target", "xyz")[2]


def test_a_study_of_one_language_says_what_is_missing(own_study):
    with pytest.raises(core.HeadscopeError, match="two languages"):
        core.export(own_study, "languages")


def test_prepare_goes_by_the_bundled_studies_that_are_there(tmp_path):
    """Here GPT-2's has nothing but its manifest, and the others are missing."""
    (tmp_path / "cache/gpt2").mkdir(parents=True)
    shutil.copy(paths.BUNDLED / "gpt2/manifest.json", tmp_path / "cache/gpt2")
    needs = prepare.needs(Library(tmp_path, tmp_path / "cache"), shared_lab())
    assert [need.name for need in needs][:2] == ["openai-community/gpt2", "blimp"]


def test_multilingual_bert_knows_agreement_in_five_languages():
    study = core.open_study("mbert")
    assert study.status == "complete"
    accuracy = core.export(study, "accuracy").query("phenomenon == 'subject_verb_agreement'")["accuracy"]
    assert (len(accuracy), accuracy.mean() >= 0.75) == (35, True)
    table = core.export(study, "languages")
    assert len(table) == 7 * 10
    assert table[languages.MEASURES].notna().all(axis=None)
