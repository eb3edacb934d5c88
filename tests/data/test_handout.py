"""Handouts as people type them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from .files import case, opened, pairs_of
from .test_labelled import PAIRS


@pytest.mark.parametrize(
    ("name", "paradigm", "expected"),
    [
        ("handout-decimal-numbers", "Agreement", "The dogs run.>The dogs runs.|The heron wades.>The heron wade."),
        (
            "handout-labels",
            None,
            "The cat sleeps.>The cat sleep.|The dog barks.>The dog bark.|"
            "The hen lays.>The hen lay.|The cow moos.>The cow moo.",
        ),
        (
            "handout-notes",
            "Agreement",
            "The dogs run.>The dogs runs.|The dog barks.>The idea barks.|The heron wades.>The heron wade.",
        ),
        ("handout-colon", None, "The following is true:>The following are true:|The cat sleeps.>The cat sleep."),
        (
            "handout-goods-first",
            None,
            "The cat sleeps.>The cat sleep.|The dog barks.>The dog bark.|The hen lays eggs.>The hen lay eggs.|"
            "The cow moos.>The cow moo.|The cats purr.>The cats purrs.|The dogs bark.>The dogs barks.",
        ),
    ],
)
def test_the_sample_handouts(name, paradigm, expected):
    suite = case(f"{name}.txt")[0]
    assert ("|".join(pairs_of(suite)), suite.select()) == (expected, [paradigm or name])


def test_the_record_says_what_each_line_was_taken_for():
    lines = case("handout-notes.txt")[1].lines
    pair = ["grammatical", "ungrammatical"]
    assert [line.role for line in lines] == ["heading", *pair, "prose", *pair, *pair]
    assert (lines[5].number, lines[5].sentence, lines[5].partners) == (6, "The idea barks.", (5,))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The dog barks.|# The idea barks.", "The dog barks.>The idea barks."),
        ("Who left?|??Who did left?|Owls hoot.|*Owls hoots.", "Who left?>Who did left?|Owls hoot.>Owls hoots."),
        ("It is as follows:|*It are as follows:", "It is as follows:>It are as follows:"),
        ("1.5 million Danes ski.|*1.5 million Danes skis.", "1.5 million Danes ski.>1.5 million Danes skis."),
        ("50% of us ski.|*50% of us skis.", "50% of us ski.>50% of us skis."),
        ("2.5 % of us ski.|*2.5 % of us skis.", "2.5 % of us ski.>2.5 % of us skis."),
        ("(1) J. Smith skis.|(2) *J. Smith ski.", "J. Smith skis.>J. Smith ski."),
        ("(1a) Owls hoot.|*(1b) Owls hoots.", "Owls hoot.>Owls hoots."),
        ("a. She left (early).|b. *Her left (early).", "She left (early).>Her left (early)."),
        ("a. She left (Author 2013).|b. *Her left.", "She left.>Her left."),
        ("a. I know [that she left]|b. *I know [that her left]", "I know [that she left]>I know [that her left]"),
        ("(1) Owls hoot.     *Owls hoots.", "Owls hoot.>Owls hoots."),
        (
            "Grammatical:|Owls hoot.|Hens lay eggs.|Ungrammatical:|Hens lays eggs.|Owls hoots.",
            "Hens lay eggs.>Hens lays eggs.|Owls hoot.>Owls hoots.",
        ),
        (
            "Week 3|Owls hoot.|Hens lay eggs.||*Hens lays eggs.|*Owls hoots.",
            "Hens lay eggs.>Hens lays eggs.|Owls hoot.>Owls hoots.",
        ),
        ("(1) *Owls hoots.|This one is plainly bad.|(2) a. Hens lay.|b. *Hens lays.", "Hens lay.>Hens lays."),
        (
            "a. The keys to the old wooden cabinet in the upstairs hall|are lost.|"
            "b. *The keys to the old wooden cabinet in the upstairs hall|is lost.",
            "The keys to the old wooden cabinet in the upstairs hall are lost.>"
            "The keys to the old wooden cabinet in the upstairs hall is lost.",
        ),
    ],
)
def test_what_is_example_and_what_is_around_it(text, expected):
    suite = opened(text.replace("|", "\n"), "a.txt")[0]
    assert ("|".join(pairs_of(suite)), suite.select()) == (expected, ["a"])


NUMBERINGS = [
    ("", ""),
    ("({n}) a. ", "    b. "),
    ("({n})\ta.\t", "\tb.\t"),
    ("({n}a) ", "({n}b) "),
    ("(2.{n}) (i) ", "(ii) "),
    ("[{n}] a) ", "b) "),
    ("{n}a. ", "{n}b. "),
    ("{n}.1 ", "{n}.2 "),
    ("{n}a ", "{n}b "),
    ("{n}1\t", "{n}2\t"),
    ("A. ", "B. "),
    ("({n}) ", "({n}') "),
    ("Ex. {n}a ", "Ex. {n}b "),
    ("- ", "- "),
]
COMMENTS = ["", "   (Author 2013: 45)", " (number)", "\t[cf. (3)]", "    <- attested", " // see above"]


@settings(max_examples=10)
@given(st.data(), st.lists(st.sampled_from(PAIRS), min_size=1, unique=True), st.booleans())
@pytest.mark.parametrize("numbering", NUMBERINGS)
def test_a_handout_reads_back_however_it_is_typed(numbering, data, pairs, bad_first):
    lines = [data.draw(st.sampled_from(["Agreement:", "# Agreement", "## Agreement"]))]
    for number, (good, bad) in enumerate(pairs, start=1):
        lines += data.draw(st.sampled_from([[], [""], ["Now compare the following:"], ["", "Consider these too:", ""]]))
        two = [good, data.draw(st.sampled_from(["*", "* ", "?*", "#", "??"])) + bad]
        for label, text in zip(numbering, two[::-1] if bad_first else two, strict=True):
            lines.append(label.format(n=number) + text + data.draw(st.sampled_from(COMMENTS)))
    suite = opened("\n".join(lines), "a.txt")[0]
    assert (pairs_of(suite), suite.select()) == (list(map(">".join, pairs)), ["Agreement"]), "\n".join(lines)
