import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headscope.core.data.predictions import parse
from headscope.core.errors import HeadscopeError

BITS = {("a", "1"): 1.0, ("b", "1"): 4.0, ("c", "1"): 9.0, ("d", "1"): 4.0005}


def formula(short):
    """Each letter stands for region 1 of a condition."""
    return "".join(f"(1;%{char}%)" if char in "abcdefgh" else char for char in short)


@pytest.mark.parametrize(
    ("short", "effects", "verdicts"),
    [
        ("a < b", [3], [True]),
        ("a>b", [-3], [False]),
        ("[a < b] & [c < b]", [3, -5], [True, False]),
        ("[[c - b] > [b - a]]", [2], [True]),
        ("c - b - a > 0", [4], [True]),
        ("-a + 2 * b > (a + c) / 2 + 1", [1], [True]),
        ("b = d & a = b", [-0.0005, -3], [True, False]),
    ],
)
def test_each_comparison_has_its_effect_and_the_formula_holds_if_all_do(short, effects, verdicts):
    prediction = parse(formula(short))
    assert [each.effect(BITS) for each in prediction.comparisons] == pytest.approx(effects)
    assert [each.holds(BITS) for each in prediction.comparisons] == verdicts
    assert prediction.holds(BITS) == all(verdicts)


def test_equality_has_a_tolerance_and_no_margin_and_a_tie_is_no_inequality():
    assert parse(formula("a = b"), 3.5).holds(BITS)
    assert not parse(formula("a = b")).comparisons[0].has_margin
    assert not parse(formula("a < b")).holds({("a", "1"): 2, ("b", "1"): 2 + 1e-6})


@pytest.mark.parametrize(
    ("short", "chance"),
    [("a<b", 1 / 2), ("a<b & c<d", 1 / 4), ("a<b & a<c", 1 / 3), ("a<b & b<c", 1 / 6), ("a<b&b<c&c<d", 1 / 24)],
)
def test_chance_for_a_conjunction_counts_the_orders_in_which_it_holds(short, chance):
    assert parse(formula(short)).chance == pytest.approx(chance)


def test_chance_for_a_long_conjunction_and_where_there_is_none():
    assert parse(formula("a<b & a<c & a<d & a<e")).chance == pytest.approx(1 / 5, abs=0.005)
    assert [parse(formula(each)).chance for each in ("a=b", "a<b+1", "a<b+c")] == [None] * 3


@pytest.mark.parametrize(
    "text",
    [
        *map(formula, ["", "a", "a <", "[a < b", "a < b]", "a < b < c", "a < b | b < c", "a * b > 0", "a / 0 > b"]),
        *map(formula, ["a < a", "[a < b] + c > 0", "[" * 2000, "9" * 400 + " * a > b"]),
        "__import__('os').getcwd() > 0",
    ],
    ids=lambda text: text[:30],
)
def test_what_is_no_formula_is_refused(text):
    with pytest.raises(HeadscopeError, match="cannot be read"):
        parse(text)


@given(st.lists(st.sampled_from([*"ab<>=&+-*/[]() 2", "a<b"]), max_size=12))
def test_any_text_gives_finite_effects_or_a_message(parts):
    try:
        prediction = parse(formula("".join(parts)))
    except HeadscopeError:
        return
    assert np.isfinite([each.effect(BITS) for each in prediction.comparisons]).all()
