"""The search and its measurements, on a toy model whose circuits are known."""

import numpy as np
import pytest

from headscope.core.data import fluency
from headscope.core.data.suites import open_suite
from headscope.core.data.topics import Topic, find_topic
from headscope.core.errors import HeadscopeError
from headscope.core.lesions.find import Wish, find
from headscope.core.lesions.lesion import Lesion
from headscope.core.lesions.plan import plan
from headscope.core.lesions.search import Target, search
from headscope.core.lesions.subject import Subject
from headscope.core.lesions.verdict import Verdict

from . import toys


def found(target="cat", suite=None, size=None, model=None, **options):
    suite = suite or toys.suite()
    subject = Subject(model or toys.ToyModel(), "neurons", {})
    return find(subject, plan(suite, find_topic(target, suite.phenomena)), size or 200, **options)


@pytest.fixture(scope="module")
def cat():
    return found()


def test_it_takes_the_targets_own_parts_and_not_the_stronger_ones_that_others_need(cat):
    assert set(cat.parts) <= set(toys.CIRCUITS["cat"])
    assert cat.accuracy.before > 0.95
    assert 0.3 < cat.accuracy.after < 0.6
    assert cat.change("others").loss < 0.01
    assert cat.change("perplexity").ratio == pytest.approx(1)
    assert cat.spared == ("dog", "eel")


def test_what_is_not_spared_may_be_lost():
    model = toys.ToyModel()
    model.is_language_model = False
    lesion = found(model=model, unspared=["dog", "eel"])
    assert {toys.HUB, toys.FLUENT} <= set(lesion.parts)
    assert (lesion.spared, lesion.text, lesion.change("perplexity")) == ((), None, None)
    assert [score.name for score in lesion.phenomena] == ["dog", "eel"]


def test_it_stops_at_the_size():
    lesion = found(size=1)
    assert (lesion.size, lesion.verdict) == (1, Verdict.NOT_FOUND)


def test_it_stops_when_no_part_helps():
    scorer = toys.Linear(np.ones(50), -np.ones((50, 100)) / 200)
    assert search(Target(scorer, np.zeros(50, int), 100), [], 20) == []


def test_the_curve_falls_and_random_parts_do_nothing(cat):
    assert [dose.size for dose in cat.doses][:: len(cat.doses) - 1] == [0, cat.size]
    assert (np.diff([dose.target for dose in cat.doses]) <= 0).all()
    assert cat.random.size == cat.size
    assert cat.random.target > cat.accuracy.before - 0.02
    assert [(score.name, score.pairs) for score in cat.paradigms] == [("cat_a", 100), ("cat_b", 100)]


@pytest.mark.parametrize("pairs", [20, 400])
def test_the_search_sees_nothing_that_is_scored(pairs):
    suite, model = toys.suite(pairs), toys.ToyModel()
    lesion = found("cat_a", suite, model=model)
    planned = plan(suite, Topic("paradigm", "cat_a"))
    scored = [item.terms for each in (planned.target, *planned.others.values()) for item in each.scored.items]
    assert model.differentiated
    assert not model.differentiated & {*scored, *fluency.measuring_text()}
    assert lesion.paradigms[0].pairs == {20: 10, 400: 100}[pairs]
    assert lesion.relatives.pruned < lesion.relatives.baseline


def test_a_repeated_pair_is_not_searched_on_if_it_is_scored():
    suite = toys.suite(400, ["cat"])
    suite.table.loc[200:399, ["good", "bad"]] = suite.table.loc[:199, ["good", "bad"]].to_numpy()
    target = plan(suite, Topic("paradigm", "cat_a")).target
    assert not {item.terms for item in target.searched.items} & {item.terms for item in target.scored.items}


def test_a_lone_phenomenon_spares_the_starter_suites_that_are_unlike_it():
    model = toys.ToyModel()
    row = model._row
    # Here nothing is shared but the circuits, and every starter sentence is like a dog.
    model._row = lambda item: (row(item)[0] + 2, row(item)[1] * (np.arange(toys.PARTS) != toys.HUB))
    cat, dog = (found(name, toys.suite(40, [name]), model=model) for name in ("cat", "dog"))
    assert cat.spared_are_borrowed
    assert set(cat.spared) == set(open_suite("starter").phenomena.values())
    assert (dog.spared, dog.change("others"), dog.text) == ((), None, "ordinary")


def test_another_language_spares_its_own_sentences_and_no_english():
    suite = toys.suite(40, ["cat"], article="Le")
    planned = plan(suite, Topic("phenomenon", "cat"))
    assert planned.others == {}
    assert all(sentence.startswith("Le cat") for sentence in planned.searched_text + planned.scored_text)
    assert not set(planned.searched_text) & set(planned.scored_text)
    assert found("cat", suite).text == "own"


def test_refusals():
    with pytest.raises(HeadscopeError, match=r"at least 20 pairs.*cat_a has 19"):
        found("cat_a", toys.suite(19))
    with pytest.raises(HeadscopeError, match=r"only 50% of coin right.*nothing to remove"):
        found("coin", toys.suite(phenomena=["coin", "dog"]))
    with pytest.raises(HeadscopeError, match="from 1 to 2,000 parts, not 0"):
        Wish(size=0)
    with pytest.raises(HeadscopeError, match="no kind of part called 'layers'"):
        Wish("layers")


def test_progress_is_told_and_can_cancel():
    steps = []
    found(report=steps.append)
    assert list(dict.fromkeys(step.title for step in steps)) == [
        "Finding what to spare",
        "Searching",
        "Scoring the lesion",
    ]

    def cancel(step):
        if step.title == "Searching" and step.done:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        found(report=cancel)


def test_a_lesion_is_repeatable_and_survives_storage(cat):
    assert Lesion.from_json(cat.to_json()) == cat == found()


def test_a_dose_is_a_beginning(cat):
    assert cat.ablation(2).neurons == tuple(sorted(cat.parts[:2]))
    assert cat.ablation(0).is_empty
    assert cat.part_names(1) == [f"0:{cat.parts[0]}"]
    assert cat.per_layer() == [cat.size, 0, 0, 0]
    with pytest.raises(HeadscopeError, match="99 cannot be switched off"):
        cat.ablation(99)


def test_it_stops_short_of_a_part_that_would_reverse_the_preference():
    weights = np.zeros((200, 700))
    weights[:, :2] = 0.97, 0.96
    scorer = toys.Linear(np.tile(np.linspace(0, 2, 40), 5) - weights.sum(1), weights)
    assert search(Target(scorer, np.zeros(200, int), 700), [], 20) == [0]


def test_it_does_not_stop_for_a_sample_that_happens_to_be_at_chance():
    weights = np.zeros((1200, 700))
    weights[:, :60] = 0.02
    margins = np.tile(np.linspace(-0.5, 1.5, 40), 30) - 0.3 * (np.arange(1200) < 240) - 0.2 * (np.arange(1200) >= 600)
    scorer = toys.Linear(margins - weights.sum(1), weights)
    off = search(Target(scorer, np.zeros(1200, int), 700), [], 60)
    assert np.mean(margins[:600] > 0.02 * len(off)) <= 0.52
