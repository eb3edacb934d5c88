from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headscope.core import Fast, HeadscopeError, Permutation, Recipe
from headscope.core.shapley.fast import FOR_PAPER
from headscope.core.shapley.game import random_sets, score, sum_check
from headscope.core.shapley.guesses import draw, guess, marginal_factors

from .games import ToyGame, brute_force

rng = np.random.default_rng


@pytest.mark.parametrize("heads", [2, 7, 8])
@pytest.mark.parametrize("width", [0, 0.8, None])
@pytest.mark.parametrize(
    "estimator", [Fast(least=8000, most=8000, flips=30000), Permutation(walks=600, delta=1e-30)], ids=repr
)
def test_estimators_match_brute_force(estimator, width, heads):
    game = ToyGame(heads, curve=0.5)
    estimate, truth = estimator.estimate(game, width, rng(0)), brute_force(game, width)
    assert np.all(np.abs(estimate.values - truth) <= 4 * estimate.sampling_se + 1e-9)
    assert np.abs(estimate.values - truth).max() < 0.1 * np.abs(truth).max()


@pytest.mark.parametrize("estimator", [Fast(least=600, most=600), Permutation(walks=40)], ids=repr)
def test_estimators_are_unbiased_and_their_sampling_error_is_honest(estimator):
    game = ToyGame(curve=0.7)
    runs = [estimator.estimate(game, 0.8, rng(seed)) for seed in range(80)]
    errors = np.array([run.values for run in runs]) - brute_force(game, 0.8)
    assert np.all(np.abs(errors.mean(0)) < 4 * errors.std(0) / np.sqrt(len(runs)))
    stated = np.sqrt(np.mean([run.sampling_se**2 for run in runs]))
    assert stated == pytest.approx(np.sqrt((errors**2).mean()), rel=0.15)


def test_the_full_error_covers_the_choice_of_items():
    population = ToyGame(items=1000)
    runs = []
    for chosen in np.arange(1000).reshape(40, 25):
        game = ToyGame(items=25)
        game.linear, game.offset = population.linear[chosen], population.offset[chosen]
        game.pairwise = population.pairwise
        runs.append(Fast(least=2000, most=2000).estimate(game, 0.8, rng(chosen[0])))
    spread = np.sqrt(np.var([run.values for run in runs], axis=0, ddof=1).mean())
    assert np.sqrt(np.mean([run.se**2 for run in runs])) == pytest.approx(spread, rel=0.2)
    assert np.sqrt(np.mean([run.sampling_se**2 for run in runs])) < 0.7 * spread


@pytest.mark.parametrize("seed", range(3))
def test_fast_finds_a_head_that_gradients_cannot_see(seed):
    game = ToyGame(heads=60, hidden=1.5, seed=seed)
    reference = Permutation(walks=300, delta=1e-30).estimate(game, 0.8, rng(0)).values
    estimate = replace(FOR_PAPER, corrected=6, first_layer=False).estimate(game, 0.8, rng(seed))
    assert estimate.values[0] == pytest.approx(reference[0], rel=0.2)


def test_the_first_layer_is_corrected_even_if_nothing_else_suspects_it():
    game = ToyGame(heads=10, hidden=0.15)
    estimate = Fast(least=2000, most=2000, corrected=1).estimate(game, 0.8, rng(0))
    assert estimate.values[0] == pytest.approx(brute_force(game, 0.8)[0], rel=0.2)


def test_heads_that_were_not_corrected_carry_the_doubt_in_their_error():
    game = ToyGame(heads=10, items=200, curve=0.95)
    estimate = Fast(least=20000, most=20000, corrected=4).estimate(game, 0.8, rng(0))
    assert np.all(np.abs(estimate.values - brute_force(game, 0.8)) < 3 * estimate.se)


def test_fast_stops_when_it_is_precise_and_says_so_when_it_is_not():
    game = ToyGame(heads=30)
    easy, hard = Fast().estimate(game, 0.8, rng(0)), Fast(agreement=0.99999).estimate(game, 0.8, rng(0))
    assert Fast().least <= easy.samples < Fast().most
    assert not easy.noisy
    assert (hard.samples, hard.noisy) == (Fast().most, True)


def test_the_bernstein_stop_spares_evaluations_of_settled_heads():
    stopping, never = ToyGame(), ToyGame()
    Permutation(walks=600).estimate(stopping, 0, rng(0))
    Permutation(walks=600, delta=1e-300).estimate(never, 0, rng(0))
    assert stopping.rows_scored < never.rows_scored
    assert Permutation().bound(np.array([0.01]), np.array([100]))[0] == pytest.approx(0.1281, abs=1e-4)


@pytest.mark.parametrize("estimator", [Fast(), Permutation(walks=5)], ids=repr)
def test_a_game_that_no_head_changes_gives_zeros(estimator):
    game = ToyGame()
    game.linear, game.pairwise = 0 * game.linear, 0 * game.pairwise
    estimate = estimator.estimate(game, 0.8, rng(0))
    assert not estimate.values.any()
    assert not estimate.se.any()


def test_the_values_add_up_as_they_should():
    game = ToyGame(items=100)
    estimate = Fast().estimate(game, 0.8, rng(0))
    expected, error = sum_check(game, estimate, 0.8, rng(1))
    assert abs(expected - brute_force(game, 0.8).sum()) < 3 * error
    assert abs(expected - estimate.values.sum()) < 3 * error


@given(st.integers(2, 200))
def test_the_factors_weigh_every_head_once(n):
    sizes = np.arange((n + 1) // 2, n + 1)
    on = random_sets(sizes, n, rng(n))
    np.testing.assert_array_equal(on.sum(1), sizes)
    assert [marginal_factors(on, balance).mean() for balance in (1, 2, 1000)] == pytest.approx([1, 1, 1])


def test_balancing_on_and_off_cancels_the_error_that_curvature_gives_a_guess():
    class Curved:
        """A gate g is worth 2g - g²: flat where the head is on, and steep where it is off."""

        n_items, n_heads = 10, 40

        def margins(self, items, on):
            return 0.05 * on.sum(1) - 1.5

        def gradients(self, items, on):
            return self.margins(items, on), 0.1 * ~on

    def guessed(balance):
        return guess(Curved(), draw(Curved(), 2000, None, rng(0)), 1, balance, None, rng(0)).terms.mean()

    truth = (score(np.array(0.5), 1) - score(np.array(-0.5), 1)) / 20
    assert [guessed(balance) / truth for balance in (1, 2, 1000)] == pytest.approx([0.52, 0.76, 1], abs=0.06)


def test_width_zero_is_accuracy_and_a_tie_is_wrong():
    np.testing.assert_array_equal(score(np.array([-1.0, 0.0, 1e-6]), 0), [0, 0, 1])
    np.testing.assert_allclose(score(np.array([-1e9, 0.8]), 0.8), [0, 1 / (1 + np.exp(-1))])


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (Fast, "flips", 0),
        (Fast, "corrected", 0),
        (Fast, "least", 10**6),
        (Fast, "most", 2.5),
        (Fast, "balance", float("nan")),
        (Permutation, "walks", 0),
        (Permutation, "delta", 0),
        (Recipe, "warm_up", 0),
        (Recipe, "learning_rate", float("inf")),
    ],
)
def test_a_setting_that_cannot_work_is_refused_when_it_is_made(kind, name, value):
    with pytest.raises(HeadscopeError, match=name):
        kind(**{name: value})
