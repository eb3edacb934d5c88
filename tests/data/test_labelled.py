"""Pairs in the layouts of published suites, and the check on what was read."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headscope.core.data.hints import AmbiguousError
from headscope.core.data.reading import Reader
from headscope.core.data.suites import OwnSuite
from headscope.core.errors import HeadscopeError

from .files import as_csv, case, opened, pairs_of, published

PAIRS = [
    ("The otter dives deep.", "The otter dive deep."),
    ("Goats, sadly, bleat.", "Goats, sadly, bleats."),
    ("Nadia hurt herself badly.", "Nadia hurt themselves badly."),
    ("Les loutres plongent.", "Les loutres plonge."),
    ("Who did we invite?", "Who did we invited?"),
]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("label-true-false.txt", "the otter dives>the otter dive|the goats bleat>the goats bleats"),
        (
            "label-zero-one.tsv",
            "what did nadia fix ?>who did nadia fix the kettle ?|what did omar paint ?>who did omar paint the fence ?",
        ),
        ("label-last.csv", "小周买了一匹马>小周买了一本马|老吴养了两条鱼>老吴养了两张鱼"),
        (
            "label-words.csv",
            "De otter duikt diep.>De otter duiken diep.|De geiten mekkeren luid.>De geiten mekkert luid.",
        ),
        ("prefix-and-form.tab", "The barge near the docks sinks>The barge near the docks sink"),
    ],
)
def test_published_layouts_need_no_hint(name, expected):
    suite, reader = case(name)
    assert ("|".join(pairs_of(suite)), reader.notes) == (expected, [])


def test_the_paradigms_of_a_labelled_table_and_of_a_category_column():
    assert case("label-words.csv")[0].phenomena == {"number": "Agreement"}
    assert list(case("category.jsonl")[0].phenomena) == ["Agreement", "Binding"]


def test_an_unused_grouping_is_pointed_out():
    text = as_csv([["good", "bad", "kind"], *([*pair, kind] for pair, kind in zip(PAIRS, "xxxyy", strict=True))])
    assert ["“kind” looks like a grouping" in note for note in opened(text)[1].notes] == [True]
    assert opened(text, paradigm_column="kind")[1].notes == []


@pytest.mark.parametrize(
    ("name", "regions"), [("prefix-and-endings.csv", ["pipe", "cloud"]), ("prefix-and-form.tab", ["sinks", "sink"])]
)
def test_a_continuation_is_the_region(name, regions):
    suite = case(name)[0]
    item = suite.paradigm(suite.select()[0]).listed[0]
    assert item.is_pair
    assert [term.sentence[slice(*term.region)] for term in item.terms] == regions


@pytest.mark.parametrize("header", ["prefix,sen,wrong_sen", "prefix,good,bad", "context,good,bad"])
def test_a_prefix_beside_whole_sentences_is_not_put_before_them(header):
    assert pairs_of(opened(f"{header}\nThe otter,The otter dives.,The otter dive.")[0]) == [
        "The otter dives.>The otter dive."
    ]


def test_a_prefix_under_any_name_is_asked_for_and_a_context_is_no_prefix():
    text = "start,good_ending,bad_ending\nThe goat chewed the,rope,theorem"
    with pytest.raises(AmbiguousError, match="--prefix-column"):
        opened(text)
    expected = ["The goat chewed the rope>The goat chewed the theorem"]
    assert pairs_of(opened(text, prefix_column="start")[0]) == expected
    assert pairs_of(opened(text.replace("start", "prefix").replace("_ending", ""))[0]) == expected
    assert pairs_of(opened("context,good,bad\nat home,owls hoot,owls hoots")[0]) == ["owls hoot>owls hoots"]


def test_the_order_of_json_keys_does_not_say_which_sentence_is_first():
    text = json.dumps({"label": 0, "sentence_b": "Owls hoots.", "sentence_a": "Owls hoot."})
    assert pairs_of(opened(text, "a.jsonl", first_label="0")[0]) == ["Owls hoot.>Owls hoots."]


def test_a_label_that_says_which_needs_the_user():
    with pytest.raises(AmbiguousError, match="--first-label 0") as doubt:
        case("label-says-which.jsonl")
    assert [choice.value for choice in doubt.value.asks[0].choices] == ["0", "1"]
    suite = case("label-says-which.jsonl", first_label="0")[0]
    assert [good.split()[-1] for good in suite.table["good"]] == ["plongent.", "bêle.", "dort."]
    assert "wrong way round" in case("label-says-which.jsonl", good="sentence_a", bad="sentence_b")[1].notes[0]


@given(
    st.lists(st.tuples(st.sampled_from(PAIRS), st.booleans()), min_size=2, unique_by=lambda each: each[0]),
    st.sampled_from([("True", "False"), ("1", "0"), ("1.0", "0.0"), ("yes", "no"), ("Acceptable", "UNACCEPTABLE")]),
    st.sampled_from(",;\t"),
    st.randoms(use_true_random=False),
)
def test_pairs_read_the_same_from_every_layout(drawn, labels, separator, random):
    rows = [
        [str(item + 10), labels[side], pair[side]]
        for item, (pair, turned) in enumerate(drawn)
        for side in ((1, 0) if turned else (0, 1))
    ]
    which = [[*(pair[::-1] if turned else pair), "B" if turned else "A"] for pair, turned in drawn]
    files = [
        ("a.csv", as_csv([["item", "label", "sentence"], *random.sample(rows, len(rows))], separator)),
        ("a.csv", as_csv([["grammatical", "text"], *(row[1:] for row in rows)], separator)),
        (
            "a.csv",
            as_csv([["label", "sentence"], *sorted((row[1:] for row in rows), key=lambda row: row[0])], separator),
        ),
        ("a.tsv", as_csv([row[1:] for row in rows], "\t")),
        ("a.txt", as_csv([row[:0:-1] for row in rows], separator)),
        ("a.jsonl", "\n".join(json.dumps({"sentence": text, "label": label}) for _, label, text in rows)),
        ("a.csv", as_csv([["option_a", "option_b", "answer"], *which], separator)),
    ]
    for name, text in files:
        suite, reader = opened(text, name)
        assert (sorted(pairs_of(suite)), reader.notes) == (sorted(">".join(pair) for pair, _ in drawn), []), text


def labelled(header, labels):
    return as_csv([header, *([pair[side], labels[side]] for pair in PAIRS for side in (0, 1))])


@pytest.mark.parametrize(
    ("header", "labels"), [("ungrammatical", "01"), ("is_correct", "10"), ("judgement", ["", "*"])]
)
def test_the_header_says_what_its_labels_mean(header, labels):
    assert pairs_of(opened(labelled(["sentence", header], labels))[0]) == list(map(">".join, PAIRS))


@pytest.mark.parametrize(
    ("header", "labels", "flag", "hints"),
    [
        (["sentence", "plural"], "10", "--label-column", {"label_column": "plural"}),
        (["sentence", "label"], ["iyi", "kötü"], "--good-label", {"good_label": "iyi"}),
        (["cümle", "yargı"], ["iyi", "kötü"], "--label-column", {"label_column": "2", "good_label": "iyi"}),
    ],
)
def test_labels_that_could_mean_anything_are_asked_about(header, labels, flag, hints):
    with pytest.raises(AmbiguousError, match=flag):
        opened(labelled(header, labels))
    assert pairs_of(opened(labelled(header, labels), **hints)[0]) == list(map(">".join, PAIRS))


@pytest.mark.parametrize("labels", ["10101", "11110", "11111", "1010", "1100"])
def test_labelled_sentences_that_are_not_pairs_are_refused_as_that(labels):
    with pytest.raises(HeadscopeError, match="not minimal pairs"):
        opened(as_csv([["label", "sentence"], *zip(labels, dict(PAIRS), strict=False)]))


def test_a_column_of_stars_that_repeats_the_labels_raises_no_question():
    rows = [["src", "10"[side], ["", "*"][side], pair[side]] for pair in PAIRS for side in (0, 1)]
    assert pairs_of(opened(as_csv(rows, "\t"), "a.tsv")[0]) == list(map(">".join, PAIRS))


def test_a_row_with_an_odd_label_and_its_partner_are_reported():
    suite, reader = opened(labelled(["sentence", "label"], "10").replace('bleats.",0', 'bleats.",maybe'))
    assert len(suite.table) == 4
    assert [note.split(" is left out")[0] for note in reader.notes] == ["mine.csv, row 5", "mine.csv, row 4"]


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [("label-true-false.txt", "1", "2"), ("label-zero-one.tsv", "4", "2"), ("label-words.csv", "Paradigm", "Sentence")],
)
def test_a_side_that_is_not_sentences_stops_the_reading(name, good, bad):
    with pytest.raises(HeadscopeError, match="is not sentences"):
        case(name, good=good, bad=bad)


def test_nothing_but_ties_stops_the_reading():
    with pytest.raises(HeadscopeError, match="every pair is a tie"):
        opened("good,bad\nOwls hoot.,*Owls hoot.\nHens lay.,Hens  lay.")


def test_a_language_column_keeps_languages_apart_and_their_construction_together():
    suite = opened("Lang,paradigm,good,bad\nDutch,number,a,b\nFrench,number,c,d\nFrench,gender,e,f")[0]
    assert [(name, suite.language(name), suite.construction(name)) for name in suite.select()] == [
        ("number (Dutch)", "Dutch", "number"),
        ("number (French)", "French", "number"),
        ("gender (French)", "French", "gender"),
    ]
    assert opened("good,bad\na,b")[0].language("mine") is None


def test_all_of_clams_loads_as_published():
    folder, reader = published("other_suites/clams"), Reader()
    suite = OwnSuite("clams", reader.path(folder))
    assert (len(suite.phenomena), reader.notes) == (35, [])
    for name in suite.select():
        lines = (folder / name).read_text(encoding="utf-8").splitlines()
        rows = suite.rows(name)
        assert rows["good"].tolist() == [line[5:] for line in lines if line.startswith("True")]
        assert rows["bad"].tolist() == [line[6:] for line in lines if line.startswith("False")]
    assert (suite.language(name), suite.construction(name)) == ("Russian", "vp_coord")
