"""The verdict's rules, and the probes and prompts that go with each phenomenon."""

import pytest

from headscope.core.data import catalogue, probes, prompts
from headscope.core.data.suites import open_suite
from headscope.core.lesions.verdict import Change, Verdict, verdict


@pytest.mark.parametrize(
    ("target", "others", "perplexity", "contrast", "expected"),
    [
        (0.5, 0.8, 100, (10, 0), Verdict.REMOVED),
        (0.55, 0.78, 110, (10, 2), Verdict.REMOVED),
        (0.56, 0.5, 500, (10, 0), Verdict.NOT_FOUND),
        (0.5, 0.77, 100, (10, 0), Verdict.NOT_SELECTIVE),
        (0.5, 0.8, 111, (10, 0), Verdict.NOT_SELECTIVE),
        (0.5, 0.8, 100, (10, 2.1), Verdict.BIASED),
        (0.5, 0.8, 100, (10, -5), Verdict.BIASED),
        (0.39, 0.8, 100, (10, 0), Verdict.BIASED),
        (0.5, 0.8, 100, None, Verdict.UNTESTED),
        (0.5, 0.8, 100, (0.2, 0), Verdict.UNTESTED),
    ],
)
def test_rules(target, others, perplexity, contrast, expected):
    found = verdict(Change(0.9, target), Change(0.8, others), Change(100, perplexity), contrast and Change(*contrast))
    assert found is expected
    assert found.meaning


def test_a_probe_puts_the_same_two_forms_after_both_contexts():
    first, second = probes.pairs("subject_verb_agreement")[:2]
    assert first.sentences == ["The book is heavy.", "The book are heavy."]
    assert second.sentences == ["The books are heavy.", "The books is heavy."]


def test_probes_cover_eleven_phenomena_and_share_no_sentence_with_the_starter_suite():
    starter = open_suite("starter")
    known = {sentence for name in starter.select() for sentence in starter.paradigm(name).good}
    probed = {name: probes.pairs(name) for name in catalogue.phenomena()}
    assert {name for name, pairs in probed.items() if not pairs} == {"ellipsis", "island_effects"}
    for phenomenon, pairs in probed.items():
        sentences = [sentence for pair in pairs for sentence in pair.sentences]
        assert len(set(sentences)) == 2 * len(pairs)
        assert not known & set(sentences)
        assert not set("{|}") & set("".join(sentences))
        own = [name for name, each in catalogue.paradigms().items() if each == phenomenon]
        assert {line for name in own for line in probes.lines(name)} == set(probes.lines(phenomenon))


@pytest.mark.parametrize("phenomenon", catalogue.phenomena())
def test_prompts(phenomenon):
    assert {prompt.count(prompts.BLANK) for prompt in prompts.prompts(phenomenon, masked=True)} == {1}
    assert {prompt.count(prompts.BLANK) for prompt in prompts.prompts(phenomenon, masked=False)} == {0}


def test_a_paradigm_has_its_phenomenons_prompts():
    assert prompts.prompts("npi_present_1", masked=False) == prompts.prompts("npi_licensing", masked=False)
    assert prompts.prompts("mine", masked=False) == []
