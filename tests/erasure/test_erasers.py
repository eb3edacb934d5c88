"""Probes and erasers on planted data, and the nouns that they are fitted to."""

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from headscope import core
from headscope.core.data import nli
from headscope.core.data.treebank import Concept, balanced, open_treebank
from headscope.core.erasure import arguments, conclusion, downstream, fitting, leace, plane, probes
from headscope.core.erasure.erasers import ERASERS

from .. import tiny

WIDTH, RANK = 64, 6
SUBJECTHOOD = Concept.named("subjecthood")


@pytest.fixture(scope="module")
def planted():
    rng = np.random.default_rng(0)
    y = np.arange(4000) % 2 == 0
    x = rng.normal(size=(4000, WIDTH)) * rng.uniform(0.7, 1.3, WIDTH) + 3 + np.outer(2.0 * y - 1, np.full(WIDTH, 0.3))
    return probes.Data(x.astype(np.float32), y, np.arange(4000) >= 3000)


@pytest.fixture(scope="module")
def fitted(planted):
    return fitting.fit(planted, RANK, probes.PENALTY, np.random.default_rng(0))


@pytest.fixture(scope="module")
def recovered(planted, fitted):
    return fitting.recovery(planted, fitted[0], 1.0, 0).set_index("eraser")


def test_each_probe_is_scikit_learns_on_the_projected_data(planted):
    x, y = planted.training
    strength = probes.PENALTY * x.var(0).mean()
    for probe in islice(probes.nullspace_probes(*planted.training), 3):
        plain = LogisticRegression(alpha=strength, tol=1e-8, max_iter=2000).fit(x.astype(float), y)
        np.testing.assert_allclose(probe.weights, plain.coef_[0], atol=2e-3)
        x = x - np.outer(x @ probe.direction, probe.direction)


def test_probes_fall_from_high_to_chance(fitted):
    table = fitted[1]
    assert table["accuracy"][0] > 0.97
    assert np.abs([table["accuracy"].iloc[-1], *table["after_null"]] - np.array(0.5)).max() < 0.06


@pytest.mark.parametrize("name", ["inlp", "inlp-centred", "random", "leace", "rlace"])
def test_projections_are_idempotent(planted, fitted, name):
    eraser = fitted[0].eraser(name)
    np.testing.assert_allclose(eraser(eraser(planted.x)), eraser(planted.x), atol=1e-4)


def test_leace_makes_the_means_equal_and_no_other_reading_does_so_with_less_change():
    rng = np.random.default_rng(0)
    y = np.arange(6000) % 3 == 0
    x = rng.normal(size=(6000, 8)) @ rng.normal(size=(8, 8)) + np.outer(y, rng.normal(size=8))
    x -= x.mean(0)
    read, write = leace.fit(x, y)
    erased = x - np.outer(x @ read, write)
    np.testing.assert_allclose(erased[y].mean(0), erased[~y].mean(0), atol=1e-5)
    for other in (write, *(read + rng.normal(0, 0.2, (5, 8)))):
        assert np.var(x @ read) < np.var(x @ other / (other @ write))


def test_leace_copes_with_fewer_nouns_than_dimensions_and_leaves_equal_means_alone():
    x, y = np.random.default_rng(0).normal(size=(20, WIDTH)), np.arange(20) < 10
    read, write = leace.fit(x, y)
    assert read @ write == pytest.approx(1, abs=1e-5)
    assert not leace.fit(np.tile(x[:10], (2, 1)), y).any()


def test_inlp_nulls_every_classifier(planted, fitted):
    erased = fitted[0].eraser("inlp")(planted.x)
    for probe in islice(probes.nullspace_probes(*planted.training), RANK):
        assert np.abs(erased @ probe.direction).max() < 0.02


def test_removing_erasers_remove_the_concept_and_random_ones_do_not(recovered):
    assert (recovered["linear"][["inlp", "inlp-centred", "leace", "rlace"]] - 0.5).abs().max() < 0.05
    assert recovered["linear"][["none", "random", "random-matched"]].min() > 0.96


def test_alterrep_flips_the_concept_and_at_strength_zero_erases_it(planted, fitted, recovered):
    assert recovered["first_probe"]["alterrep"] == pytest.approx(1 - recovered["first_probe"]["none"], abs=0.01)
    erased = fitted[0].eraser("alterrep", 0)(planted.x)
    np.testing.assert_allclose(erased, fitted[0].eraser("inlp-centred")(planted.x), atol=1e-5)


def test_only_the_centred_erasers_keep_the_mean(planted, fitted):
    x = planted.training[0]
    shifts = {name: np.linalg.norm(fitted[0].eraser(name)(x).mean(0) - x.mean(0)) for name in ERASERS}
    assert {name for name, shift in shifts.items() if shift < 1e-3} == {"inlp-centred", "leace", "alterrep"}


@pytest.mark.parametrize("directions", [2, RANK])
def test_random_matched_moves_each_token_as_far_as_inlp(planted, fitted, directions):
    one, other = (fitted[0].eraser(name).first(directions)(planted.x) for name in ("inlp", "random-matched"))
    np.testing.assert_allclose(*(np.linalg.norm(each - planted.x, axis=1) for each in (one, other)), rtol=1e-3)


def test_no_rank_one_projection_leaves_a_probe_worse_off_than_rlace_does(planted, fitted):
    x, y = planted.training

    def best_loss(direction):
        rest = x - np.outer(x @ direction, direction) / (direction @ direction)
        return -LogisticRegression().fit(rest, y).predict_log_proba(rest)[np.arange(len(y)), y * 1].mean()

    direction = fitted[0].eraser("rlace").read[0]
    assert best_loss(direction) == pytest.approx(np.log(2), abs=1e-4)
    for nudge in np.random.default_rng(0).normal(0, 0.03, (3, WIDTH)):
        assert best_loss(direction + nudge) < best_loss(direction)


def test_a_non_linear_probe_finds_what_a_linear_one_cannot():
    x = np.random.default_rng(0).normal(size=(2000, 4)).astype(np.float32)
    data = probes.Data(x, x[:, 0] * x[:, 1] > 0, np.arange(2000) >= 1500)
    assert probes.linear_accuracy(data) < 0.6 < 0.9 < probes.nonlinear_accuracy(data, 0)


def test_activations_that_never_vary_give_no_nan(planted):
    constant = planted.through(np.ones_like)
    directions, table = fitting.fit(constant, 3, probes.PENALTY, np.random.default_rng(0))
    assert (table[["accuracy", "after_null"]] == 0.5).all().all()
    assert all(np.isfinite(directions.eraser(name)(constant.x)).all() for name in ERASERS)


def test_two_projections_empty_the_plane(planted):
    first, _, last = plane.rounds(planted.x[:, :2].astype(float), planted.y)
    assert (first.accuracy > 0.6, last.accuracy) == (True, 0.5)
    np.testing.assert_allclose(last.points, 0, atol=1e-6)


SAMPLE = """# text = Zoë’s dog wasn't seen, but cats chase it and mice sleep; Ann is a vet.
1-2\tZoë’s\t_\t_\t_\t_\t_\t_\t_\t_
1\tZoë\t_\tPROPN\t_\t_\t3\tnmod:poss\t_\t_
2\t’s\t_\tPART\t_\t_\t1\tcase\t_\t_
3\tdog\t_\tNOUN\t_\tNumber=Sing\t4\tnsubj:pass\t_\t_
4\tseen\t_\tVERB\t_\tVoice=Pass\t0\troot\t_\tSpaceAfter=No
5\t,\t_\tPUNCT\t_\t_\t4\tpunct\t_\t_
6\tcats\t_\tNOUN\t_\tNumber=Plur\t7\tnsubj\t_\t_
7\tchase\t_\tVERB\t_\t_\t4\tconj\t_\t_
7.1\tchase\t_\tVERB\t_\t_\t_\t_\t_\t_
8\tit\t_\tPRON\t_\tNumber=Sing\t7\tobj\t_\t_
9\tMax\t_\tPROPN\t_\t_\t7\tobj\t_\t_
10\tmice\t_\tNOUN\t_\t_\t11\tnsubj\t_\t_
11\tsleep\t_\tVERB\t_\t_\t4\tconj\t_\t_
12\tAnn\t_\tPROPN\t_\t_\t13\tnsubj\t_\t_
13\tvet\t_\tNOUN\t_\t_\t4\tconj\t_\t_
14\tbone\t_\tNOUN\t_\t_\t4\tnsubj\t_\t_
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
@pytest.mark.parametrize(
    ("concept", "expected"),
    [("subjecthood", {"cats": True, "Max": False, "mice": True}), ("number", {"dog": True, "cats": False})],
)
def test_which_nouns_count(tmp_path, encoding, newline, concept, expected):
    (file := tmp_path / "a.conllu").write_text(SAMPLE, encoding=encoding, newline=newline)
    nouns = open_treebank(file).nouns(Concept.named(concept))
    assert nouns[0].sentence.startswith("Zoë’s dog seen, cats")
    assert {noun.sentence[slice(*noun.span)]: noun.label for noun in nouns} == expected


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [("6\tcats\t", "6 cats ", "8 tab"), ("6\tcats", "six\tcats", "not a word number"), ("6\tcats", "9\tcats", "word 6"),
     ("Plur\t7", "Plur\t70", "past the end"), ("Plur\t7", "Plur\t_", "head")],
)  # fmt: skip
def test_a_malformed_line_is_named_by_number(tmp_path, old, new, fault):
    (file := tmp_path / "a.conllu").write_text(SAMPLE.replace(old, new), encoding="utf-8")
    with pytest.raises(core.HeadscopeError, match=f"Line 8 of a.conllu .*{fault}"):
        open_treebank(file).nouns(SUBJECTHOOD)


def test_classes_are_balanced_on_both_sides_of_a_split_by_sentence(tmp_path):
    concept = Concept.named("number")
    nouns = balanced(open_treebank(tiny.treebank(tmp_path / "a.conllu")).nouns(concept), concept, 0)
    for held_out in (True, False):
        assert np.mean([noun.label for noun in nouns if noun.held_out == held_out]) == 0.5
    assert not {n.sentence for n in nouns if n.held_out} & {n.sentence for n in nouns if not n.held_out}


def test_too_few_nouns_are_counted(tmp_path):
    nouns = open_treebank(tiny.treebank(tmp_path / "a.conllu", 20)).nouns(SUBJECTHOOD)
    with pytest.raises(core.HeadscopeError, match="20 of class subject and 20 of class object"):
        balanced(nouns, SUBJECTHOOD, 0)


def test_labels_are_read_in_the_models_order_or_refused():
    named = {"id2label": {"1": "NEUTRAL", "0": "CONTRADICTION", "2": "ENTAILMENT"}}
    bare = {"id2label": {str(n): f"LABEL_{n}" for n in range(3)}}
    assert nli.label_order(named, "m") == ["contradiction", "neutral", "entailment"]
    assert nli.label_order({}, "m", ["not_entailment", "entailment"]) == ["non-entailment", "entailment"]
    for given in ([], ["entailment", "neutral"], ["entailment", "entailment", "neutral"]):
        with pytest.raises(core.HeadscopeError, match="--labels"):
            nli.label_order(bare, "m", given)


def test_neutral_and_contradiction_are_both_non_entailment():
    assert nli.agree(np.array([1, 2, 0, 1, 3, 3]), np.array([3, 3, 3, 2, 1, 0])).tolist() == [1, 1, 0, 0, 1, 0]


@pytest.mark.parametrize(
    ("premise", "hypothesis", "passive", "swapped"),
    [
        ("The crew painted the hull.", "The hull was painted by the crew.", True, True),
        ("The fox chased the hen.", "The hen chased the fox.", False, True),
        ("The fox chased the hen.", "A fox chased a bird.", False, False),
        ("The lid wasn't really taken.", "It is indeed red.", True, False),
    ],
)
def test_the_rule_for_pairs_about_arguments(premise, hypothesis, passive, swapped):
    assert (arguments.has_passive(premise) or arguments.has_passive(hypothesis)) == passive
    assert arguments.swaps_arguments(premise, hypothesis) == swapped


def answers(**lost):
    rows = [(name, 3, "hans-passive", row, 0, 0, 2 * (row < n)) for name, n in lost.items() for row in range(500)]
    columns = ["eraser", "layer", "task", "row", "gold", "baseline", "prediction"]
    return downstream.mark(pd.DataFrame(rows, columns=columns))


@pytest.mark.parametrize(
    ("lost", "words"),
    [
        ({"inlp": 2, "leace": 0}, "no layer clearly loses 2 points or more under inlp or leace"),
        ({"inlp": 100, "leace": 5, "random": 1}, "side effect"),
        ({"inlp": 100, "leace": 90, "random": 1}, "suggests that the model uses"),
        ({"inlp": 100, "leace": 90, "random": 80}, "Random directions do much the same"),
        ({"inlp": 100}, "cannot be put down"),
        ({"alterrep": 100}, "20.0 points, under alterrep at layer 3"),
    ],
)
def test_the_conclusion_follows_the_numbers(lost, words):
    assert words in conclusion.in_words(downstream.accuracy(answers(**lost)))


def test_erasers_are_compared_on_the_pairs_that_they_share():
    marked = answers(inlp=100, rlace=10).query("eraser == 'inlp' or row < 50")
    table = downstream.accuracy(downstream.on_same_pairs(marked))
    assert (table["n"].tolist(), table["accuracy"].tolist()) == ([50, 50], [0, 0.8])
