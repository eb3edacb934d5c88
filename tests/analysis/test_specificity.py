import numpy as np
import pandas as pd
import pytest

from headscope.core.analysis import pruning
from headscope.core.analysis.bigrams import bigram_margins
from headscope.core.analysis.pruning import Margins
from headscope.core.analysis.specificity import Controls, Effect, Loss, assess


def losing(share, before=4.0, se=0.05):
    return Effect(0.9, 0.8, before, before * (1 - share), se)


@pytest.mark.parametrize(
    ("own", "controls", "loss", "words"),
    [
        (losing(0.7), Controls(losing(0.02), losing(0.1), losing(0.1), (50, 55)), Loss.SPECIFIC, "loses 70%"),
        (losing(0.7), Controls(losing(-0.02)), Loss.SPECIFIC, "no other phenomena to test"),
        (losing(0.7), Controls(losing(0.4), losing(0.1), losing(0.1)), Loss.GENERAL, "random parts"),
        (losing(0.7), Controls(losing(0), losing(0.4), losing(0.1)), Loss.GENERAL, "unrelated phenomena take 40%"),
        (losing(0.7), Controls(losing(0), losing(0), losing(0.5)), Loss.GENERAL, "other phenomena lose 50%"),
        (losing(0.7), Controls(losing(0), None, losing(0), (87, 147)), Loss.GENERAL, "perplexity rises by 69%"),
        (losing(0.05), Controls(losing(0)), Loss.TOO_SMALL, "falls by 5%"),
        (losing(0.3, se=1), Controls(losing(0)), Loss.TOO_SMALL, "no clear loss"),
        (losing(0.7, before=-1), Controls(losing(0)), Loss.TOO_SMALL, "does not prefer"),
    ],
)
def test_a_loss_is_specific_only_if_no_control_explains_it(own, controls, loss, words):
    found = assess(own, controls)
    assert found.loss is loss
    assert words in found.sentence


def test_a_toss_scores_a_half_and_a_tie_nothing():
    ties = np.array([False, False, False, True])
    counts = pruning.outcome(Margins(np.array([2.0, 1, -1, 0]), ties), Margins(np.array([1.0, 0, 0, 0]), ties))
    row = pruning.with_accuracy(pd.DataFrame([counts])).iloc[0]
    assert row[["baseline", "pruned", "lost", "gained", "tosses"]].tolist() == [0.5, 0.5, 0.5, 0.5, 2]


def test_far_below_chance_is_not_at_chance():
    right, pairs = np.array([10, 48, 90]), np.full(3, 100)
    assert pruning.at_chance(right, pairs).tolist() == [False, True, False]
    assert pruning.below_chance(right, pairs).tolist() == [True, False, False]


def test_bigrams_learn_neighbours_and_nothing_at_a_distance():
    training = [("this cat ran", "this cats ran"), ("these cats ran", "these cat ran")] * 10
    near, far = bigram_margins(training, [("these cats slept", "these cat slept"), ("these old cats", "these old cat")])
    assert near > 1
    assert far == pytest.approx(0, abs=0.01)
