import io

import numpy as np
import pandas as pd
import pytest

from headscope import core
from headscope.core.analysis import profiles
from headscope.core.data import relations
from headscope.core.data.treebank import Sentence, Word

from .. import tiny


def phrase(adjectives):
    """A determiner, some adjectives and their noun."""
    labels = ["det", *["amod"] * adjectives]
    words = [Word((0, 0), "", "", adjectives + 2, label) for label in labels]
    return Sentence("", [*words, Word((0, 0), "", "", 0, "root")])


def test_a_head_that_looks_at_the_next_word_does_not_beat_the_fixed_offset():
    sentences = [phrase(adjectives) for adjectives in [0, 0, 0, 1, 2] * 40]

    def attention(size):
        last, itself = np.zeros((size, size)), np.eye(size)
        last[:, -1] = 0.3
        return np.array([[np.eye(size, k=1), last + 0.7 * itself, itself]])

    rows = profiles.profile(sentences, [attention(len(each.words)) for each in sentences])
    rows = rows.query("relation == 'det' and direction == 'dependent-to-head'")
    assert rows[["accuracy", "baseline", "offset"]].to_numpy().tolist() == [[0.6, 0.6, 1], [1, 0.6, 1], [0, 0.6, 1]]
    assert profiles.beats_baseline(rows).tolist() == [False, True, False]


def test_a_profile_of_the_users_treebank_is_kept_with_their_study(own_study, tmp_path, cli):
    status, output, _ = cli("profile", "mine", "--treebank", tiny.treebank(tmp_path / "toy.conllu"))
    rows = pd.read_csv(io.StringIO(output))
    assert (status, list(rows)[:6]) == (0, ["layer", "head", "relation", "direction", "accuracy", "baseline"])
    assert (len(rows), set(rows.query("relation == 'det'")["baseline"])) == (8 * 3 * 2, {1})
    # A causal model cannot look ahead to a determiner's noun, and the noun sees nothing else.
    assert rows.query("relation == 'det'").groupby("direction")["accuracy"].mean().tolist() == [0, 1]
    pd.testing.assert_frame_equal(core.profile(own_study), rows, check_dtype=False, atol=1e-5)
    example = own_study.table("profile").query("relation == 'det'").iloc[0]
    assert example["example"][example["dependent_start"] : example["dependent_end"]] == "my"
    assert own_study.status == "complete"


def test_a_treebank_that_is_too_small_is_refused(own_study, tmp_path):
    with pytest.raises(core.HeadscopeError, match="larger treebank"):
        core.profile(own_study, treebank=tiny.treebank(tmp_path / "few.conllu", 5))


def test_the_examples_are_the_starter_suites():
    good = set(core.pairs("starter")["good"])
    assert all(example.sentence in good for _, example in relations._known().values())
