"""Items with conditions and regions, from SyntaxGym's JSON and from spreadsheets."""

import io
import json
from itertools import product

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headscope.core.data.design import sides
from headscope.core.data.hints import AmbiguousError
from headscope.core.data.reading import TEMPLATE, Reader
from headscope.core.data.suites import OwnSuite, open_suite
from headscope.core.data.task import Item, Term
from headscope.core.errors import HeadscopeError
from headscope.core.seeds import digest

from .files import CASES, as_csv, case, opened, published

TWO_BY_TWO = (CASES / "two-by-two.csv").read_text()
GAP = ("filler=+", "gap=-")


def stored(suite):
    return OwnSuite(suite.name, pd.read_parquet(io.BytesIO(suite.table.to_parquet(index=False))))


def words_in(sentence, span):
    return sentence[slice(*span)] if span else sentence


def made_up_bits(term):
    """A surprisal that depends on the sentence and the region, as a model's does."""
    words = words_in(term.sentence, term.region)
    return int(digest(term.sentence, words)[:4], 16) / 1000 if words else 0


def effects(item):
    return [each.effect for each in item.verdicts({place: made_up_bits(term) for place, term in item.terms().items()})]


def margin(item):
    return sum(-term.weight * made_up_bits(term) for term in item.terms)


def changed(change):
    suite = json.loads((CASES / "regions.json").read_text())
    change(suite)
    return json.dumps(suite)


def test_a_pair_is_the_simplest_design():
    for suite in (open_suite("starter"), opened(TEMPLATE)[0]):
        name = suite.select()[0]
        design, listed = suite.design(name), suite.paradigm(name).listed
        assert tuple(item.margin() for item in design) == listed
        assert effects(design[0]) == pytest.approx([margin(listed[0])])
        assert [word.text for word in design[0].conditions[1].words()] == listed[0].bad.split()
        assert (design[0].name, design[0].shown()) == ("1", {"good": listed[0].good, "bad": listed[0].bad})


def test_the_hash_of_plain_pairs_is_what_stored_studies_have_and_that_of_a_design_covers_its_prediction():
    assert opened("good,bad\na,b")[0].hash == digest(digest("mine"), digest("a"), digest("b"))
    one, other = (case("regions.json", formula=f"({n};%fits%) < ({n};%clashes%)")[0] for n in "12")
    assert one.table["good"].equals(other.table["good"])
    assert one.hash != other.hash


def test_syntaxgym_predicts_on_its_region():
    suite = stored(case("regions.json")[0])
    assert suite.paradigm("toy").listed[1] == Item(
        (Term("The goat bleats", 1, (9, 15)), Term("The goat bleat", -1, (9, 14)))
    )
    item = suite.design("toy")[0]
    assert item.shown() == {"fits": "The otter [dives]", "clashes": "The otter [dive]"}
    assert [(word.region, word.text) for word in item.conditions[0].words()] == [
        ("1", "The"),
        ("1", "otter"),
        ("2", "dives"),
    ]
    assert list(suite.rows("toy").columns) == ["paradigm", "phenomenon", "good", "bad", "source", "item"]


def test_the_interaction_is_what_a_filler_adds_with_no_gap_less_what_it_adds_with_one():
    suite, reader = case("two-by-two.csv", contrast=GAP)
    item = stored(suite).paradigm("wh").listed[0]
    assert {(term.sentence, -term.weight, words_in(term.sentence, term.region)) for term in item.terms} == {
        ("I know what the chef burned the steak yesterday.", 1, "yesterday"),
        ("I know that the chef burned the steak yesterday.", -1, "yesterday"),
        ("I know what the chef burned yesterday.", -1, "yesterday"),
        ("I know that the chef burned yesterday.", 1, "yesterday"),
    }
    assert (suite.size("wh"), reader.notes) == (2, [])
    assert (
        sides(item)[0]
        == "I know what the chef burned [yesterday]. / I know that the chef burned the steak [yesterday]."
    )


def test_a_main_effect_is_averaged_over_the_other_factor():
    item = case("two-by-two.csv", contrast="gap=+")[0].paradigm("wh").listed[0]
    assert (
        sorted(("steak" in term.sentence, term.weight) for term in item.terms)
        == [(False, -0.5)] * 2 + [(True, 0.5)] * 2
    )


def test_the_user_is_asked_for_the_factors_and_then_for_the_sign():
    lines = zip(["condition", *"abcd" * 2], TWO_BY_TWO.splitlines(), strict=True)
    files, answers = {"a.csv": "\n".join(map(",".join, lines)).encode()}, {}
    for field, value in (("factors", ["filler", "gap"]), ("contrast", GAP)):
        with pytest.raises(AmbiguousError, match=f"--{field}") as doubt:
            Reader(answers=answers).files(files)
        (ask,) = doubt.value.asks
        assert {choice.value for choice in ask.choices} >= set(value if ask.several else [value])
        answers[doubt.value.topic] = doubt.value.answer({field: value})
    assert OwnSuite("a", Reader(answers=answers).files(files)).hash == case("two-by-two.csv", contrast=GAP)[0].hash


def test_the_margin_is_one_inequality_or_the_sum_of_those_picked():
    formula = "(2;%fits%) < (2;%clashes%) & (1;%fits%) = (1;%clashes%) & (*;%fits%) > (1;%clashes%)"
    for picked, counted in (((), (0, 2)), ((3,), (2,)), ((1,), (0,))):
        suite = stored(case("regions.json", formula=formula, margin=picked)[0])
        each = effects(suite.design("toy")[0])
        assert margin(suite.paradigm("toy").listed[0]) == pytest.approx(sum(each[at] for at in counted))
    with pytest.raises(HeadscopeError, match="no comparison 2"):
        case("regions.json", formula=formula, margin=[2])
    equal = stored(case("regions.json", formula="(2;%fits%) = (2;%clashes%)", tolerance=2)[0])
    assert equal.design("toy")[0].comparisons[0].tolerance == 2
    with pytest.raises(HeadscopeError, match="no margin"):
        equal.paradigm("toy")


@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        (
            "2,wh,-,-,We saw that the child dropped a spoon [at noon].",
            "",
            r"item 2 \(rows 6, 7, 8\).*lacks.*filler=- gap=-",
        ),
        ("spoon [at noon]", "spoon [at noon", "row 7 is left out.*unbalanced"),
        ("spoon [at noon]", "spoon [[at] noon]", "row 7 is left out.*inside another"),
        ("spoon [at noon]", "spoon at noon", "row 7 is left out.*no region"),
        ("spoon [at noon]", "[spoon] [at noon]", "item 2 .*number of regions"),
        ("2,wh,+,-", "2,wh,+,+", "item 2 .*lacks"),
        ("2,wh,+,-", "2,wh,plus,-", "item 2 .*lacks"),
    ],
)
def test_a_faulty_item_is_reported_by_row(old, new, note):
    suite, reader = opened(TWO_BY_TWO.replace(old, new, 1), contrast=GAP)
    assert [item.name for item in suite.design("wh")] == ["1"]
    assert pd.Series(reader.notes).str.contains(note).tolist() == [True]


@pytest.mark.parametrize(
    ("change", "note"),
    [
        (lambda suite: suite["items"][1]["conditions"].pop(), "item 2 is left out: it lacks the condition “clashes”"),
        (
            lambda suite: suite["items"][1]["conditions"][0]["regions"].pop(),
            "item 2 is left out: its condition “fits” has no",
        ),
        (lambda suite: suite["items"][1].pop("conditions"), "item 2 is left out"),
        (lambda suite: suite["items"][1].update(item_number=1), "an earlier item has that number"),
    ],
)
def test_a_faulty_syntaxgym_item_is_reported(change, note):
    suite, reader = opened(changed(change), "a.json")
    assert (suite.size("toy"), [note in each for each in reader.notes]) == (1, [True])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda suite: suite.update(predictions=["(9;%fits%) < (2;%clashes%)"]), "prediction 1.*no region called '9'"),
        (lambda suite: suite.update(predictions=["(2;%fit%) < (2;%clashes%)"]), "Did you mean fits"),
        (lambda suite: suite.update(predictions=["[(2;%fits%) < (2;%clashes%)"]), "prediction 1.*unbalanced"),
        (lambda suite: suite.pop("predictions"), "no predictions"),
        (lambda suite: suite["meta"].update(metric="mean"), "takes the mean"),
    ],
)
def test_a_faulty_prediction_stops_the_reading(change, cause):
    with pytest.raises(HeadscopeError, match=cause):
        opened(changed(change), "a.json")


WORDS = st.lists(st.sampled_from(["otter", "l'été", "=sum", "NA", "ёж,", '"so"', "1.10", "+wh"]), max_size=3).map(
    " ".join
)


@settings(max_examples=15)
@given(st.data(), st.sampled_from([(2,), (3,), (2, 2), (2, 3), (2, 2, 2)]), st.sampled_from(",;\t"))
def test_a_design_reads_the_same_from_every_layout(data, shape, separator):
    factors = ["filler", "gap", "length"][: len(shape)]
    cells = list(product(*(["+", "-", "no gap"][:count] for count in shape)))
    written = {
        (item, cell): (
            f"So{cells.index(cell)} {data.draw(WORDS)}".strip(),
            f"key{item} {data.draw(WORDS)}".strip(),
            data.draw(WORDS),
        )
        for item in ("7", "12")
        for cell in cells
    }
    order = data.draw(st.permutations(list(written)))
    brackets = [[item, *cell, "{} [{}] {}".format(*written[item, cell])] for item, cell in order]
    column = [[item, *cell, " ".join(written[item, cell]), written[item, cell][1]] for item, cell in order]
    contrast = [f"{factor}=+>-" for factor in factors]
    sheets = [
        opened(as_csv([["Item", *factors, "Sentence"], *brackets], separator), contrast=contrast)[0],
        opened(as_csv([["Item", *factors, "Sentence", "Region"], *column], separator), contrast=contrast)[0],
    ]
    first = sheets[0].design("mine")
    regions = ("before", "critical", "after")
    items = [
        {
            "item_number": int(item.name),
            "conditions": [
                {
                    "condition_name": each.name,
                    "regions": [
                        {"region_number": number, "content": content}
                        for number, content in enumerate(written[item.name, tuple(dict(each.levels).values())], start=1)
                    ],
                }
                for each in item.conditions
            ],
        }
        for item in first
    ]
    gym = {"predictions": [first[0].predictions[0].text.replace("critical", "2")], "items": items}

    def expected(name):
        signs = {cell: (-1) ** cell.count("-") for cell in cells if "no gap" not in cell}
        sentences = {cell: " ".join(filter(None, written[name, cell])) for cell in signs}
        return sum(
            sign * int(digest(sentences[cell], written[name, cell][1])[:4], 16) / 1000 for cell, sign in signs.items()
        )

    for suite in map(stored, [*sheets, opened(json.dumps(gym), "mine.json")[0]]):
        assert {item.name for item in suite.design("mine")} == {"7", "12"}
        for item, listed in zip(suite.design("mine"), suite.paradigm("mine").listed, strict=True):
            assert [*effects(item), margin(listed)] == pytest.approx([expected(item.name)] * 2, abs=1e-3)
            texts = {tuple(words_in(each.sentence, r.span) for r in each.regions) for each in item.conditions}
            assert texts == {written[item.name, cell] for cell in cells}
    assert tuple(region.name for region in first[0].conditions[0].regions) == regions


def test_an_empty_region_is_kept_and_adds_nothing():
    text = "item,gap,sentence\n1,yes,What did Ann buy [] today?\n1,no,What did Ann buy [figs] today?"
    suite = opened(text, contrast="gap=no")[0]
    assert suite.design("mine")[0].shown()["yes"] == "What did Ann buy []today?"
    assert suite.paradigm("mine").listed[0].terms == (Term("What did Ann buy figs today?", -1, (17, 21)),)


def test_all_of_syntaxgym_loads_as_published():
    folder, reader = published("other_suites/syntaxgym"), Reader()
    suite = stored(OwnSuite("gym", reader.path(folder)))
    assert (len(suite.phenomena), reader.notes) == (34, [])
    for path in folder.glob("*.json"):
        given_items = json.loads(path.read_text())["items"]
        design = suite.design(path.stem)
        assert [item.name for item in design] == [str(item["item_number"]) for item in given_items]
        read = [words_in(each.sentence, r.span) for item in design for each in item.conditions for r in each.regions]
        given_regions = [r["content"] for item in given_items for each in item["conditions"] for r in each["regions"]]
        assert read == [" ".join(each.split()) for each in given_regions]
        assert suite.paradigm(path.stem).size == len(design)
