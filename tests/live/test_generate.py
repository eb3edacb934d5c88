import io

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from headscope import core
from headscope.core.ablation import Ablation
from headscope.core.analysis.maps import HeadMap
from headscope.core.heads import Grid
from headscope.core.live import generate, takeover
from headscope.core.live.lab import Lab, shared_lab
from headscope.core.live.prune import Trial


@pytest.fixture
def exact(monkeypatch):
    monkeypatch.setenv("HEADSCOPE_PRECISION", "fp32")
    shared_lab.cache_clear()
    yield
    shared_lab.cache_clear()


def test_the_whole_model_writes_what_transformers_does_and_the_pruned_one_something_else(
    exact, own_study, tiny_gpt2, cli
):
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_gpt2)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_gpt2)
    ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer("The girls", add_special_tokens=False).input_ids]])
    expected = tokenizer.decode(model.generate(ids, max_new_tokens=40, do_sample=False)[0], skip_special_tokens=True)
    table = pd.read_csv(io.StringIO(cli("generate", "mine", "The girls", "--heads", "0.0,0.1,1.2", "--words", 4)[1]))
    whole, pruned = table["text"]
    assert (list(table), table["model"].tolist()) == (["model", "text"], ["whole", "pruned"])
    assert expected.startswith(whole)
    assert 1 <= len(whole.removeprefix("The girls").split()) <= 4
    assert pruned != whole
    assert core.generate(own_study, "The girls", words=4)["text"].tolist() == [whole, whole]


def test_a_masked_model_fills_the_blank_with_its_likeliest_word(exact, tiny_model, home):
    study = core.attribute("m", model=tiny_model, suite="starter", paradigms=["wh_island"], progress=False)
    (best, *_) = transformers.pipeline("fill-mask", str(tiny_model), device="cpu")("the girls [MASK] here .")
    assert core.generate(study, "the girls ___ here .")["text"][0] == best["sequence"].replace(" .", ".").replace(
        ".", " ."
    )
    assert core.generate(study, "the girls ___ here .", likeliest=True)["probability"][0] == pytest.approx(
        best["score"], 1e-3
    )


def test_the_text_is_told_as_it_grows_and_is_never_stored(own_study, home):
    steps = []
    before = {path: path.stat().st_size for path in home.rglob("*") if path.is_file() and "answers" not in path.parts}
    whole, pruned = generate.speak(Lab(tell=steps.append), own_study, "A secret", Ablation((0, 1)), 5)
    assert steps[-1].so_far == (whole.written, pruned.written)
    assert len(steps[0].so_far[0]) < len(whole.written)
    assert {path: path.stat().st_size for path in before} == before
    assert not any(b"secret" in path.read_bytes() for path in home.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("prompt", "words", "message"),
    [
        (" ", 3, "prompt is empty"),
        ("cat " * 200, 3, "reads at most"),
        ("a" * 6000, 3, "longer than"),
        ("a", 0, "from 1 up"),
        ("a", 501, "At most 500"),
    ],
    ids=range(5),
)
def test_a_prompt_that_cannot_be_continued_is_explained(own_study, prompt, words, message):
    with pytest.raises(core.HeadscopeError, match=message):
        core.generate(own_study, prompt, words=words)


def test_a_classifier_does_not_write(study):
    with pytest.raises(core.HeadscopeError, match="untouched model"):
        core.generate(study, "the cat")


def test_contributions_follow_what_switching_each_remaining_head_off_would_cost(study):
    items = tuple(study.suite().paradigm("wh_island").items("development"))
    found = takeover.contributions(shared_lab(), study, Trial(items, Ablation((2, 5))))
    margins = [
        core.prune(study, heads=study.grid.names({2, 5, head}), paradigms=["wh_island"])["margin_after"][0]
        for head in range(8)
    ]
    assert not found.values[[2, 5]].any()
    assert np.corrcoef(found.values, margins[2] - np.array(margins))[0, 1] > 0.8


def test_a_head_takes_over_only_by_a_gain_that_is_clear_and_large():
    def contributing(*values):
        return HeadMap(Grid(1, 4), np.array(values), np.array([0.001, 0.001, 0.001, 1]))

    assert takeover.gains(contributing(1.0, 0.0, 0.0, 0.0), contributing(1.0, 0.5, 0.01, 0.6)) == [1]
