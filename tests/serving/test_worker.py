"""The worker's queue, with questions that the test holds and releases."""

import shutil
import threading
from dataclasses import dataclass, field

import numpy as np
import pytest

from headscope import core
from headscope.core.ablation import Ablation
from headscope.core.progress import Step
from headscope.core.serving import worker as live
from headscope.core.serving.questions import Score

from .. import tiny


@dataclass(frozen=True)
class Held:
    name: str
    priority: int = 0
    log: list = field(default_factory=list, compare=False)
    started: threading.Event = field(default_factory=threading.Event, compare=False)
    released: threading.Event = field(default_factory=threading.Event, compare=False)

    def answer(self, lab):
        self.started.set()
        while not self.released.wait(0.002):
            lab.between()
        self.log.append(self.name)
        return 1 / len(self.name)


STEP = Step("Searching", "neurons", 1, 2, None)


@dataclass(frozen=True)
class Search(Held, live.Pausable):
    def answer(self, lab):
        self.log.append("start")
        lab.tell(STEP)
        self.started.set()
        while not self.released.wait(0.002):
            lab.tell(STEP)
            lab.between()
        return self.name


def free(name, priority=0, log=None):
    question = Held(name, priority, [] if log is None else log)
    question.released.set()
    return question


def answer(worker, question):
    worker.wait([question], 60)
    return worker.answer(question)


@pytest.fixture
def worker():
    return live.Worker()


def test_a_newer_wish_stops_the_older_one_midway(worker):
    old, new = Held("old"), free("newest")
    worker.want("visitor", [old])
    old.started.wait(60)
    worker.want("visitor", [new])
    assert answer(worker, new).value == 1 / 6
    assert worker.answer(old) is None


def test_urgent_work_interrupts_background_work_which_then_resumes(worker):
    background, urgent = Held("background", 2), free("urgent")
    worker.want("one", [background])
    background.started.wait(60)
    worker.want("another", [urgent])
    assert answer(worker, urgent)
    background.released.set()
    assert answer(worker, background).value == 0.1


def test_a_search_pauses_for_a_click_and_is_not_started_again(worker):
    log = []
    search, click, controls = Search("search", 0, log), Held("click", 0, log), free("controls", 2, log)
    worker.want("teacher", [search])
    search.started.wait(60)
    worker.want("one", [click, controls])
    worker.want("another", [click])
    assert click.started.wait(60)
    assert worker.step(search) == STEP
    click.released.set()
    assert answer(worker, click)
    assert worker.answer(search) is None
    search.released.set()
    assert answer(worker, search).value == "search"
    assert answer(worker, controls)
    assert log == ["start", "click", "controls"]


def test_a_search_goes_on_when_the_click_that_it_paused_for_is_withdrawn(worker):
    search, click = Search("search"), Held("click")
    worker.want("teacher", [search])
    search.started.wait(60)
    worker.want("student", [click])
    assert click.started.wait(60)
    worker.want("student", [])
    search.released.set()
    assert answer(worker, search).value == "search"
    assert (search.log, worker.answer(click)) == (["start"], None)


def test_visitors_take_turns_and_equal_questions_are_computed_once(worker):
    log = []
    first, last = Held("a1", 0, log), free("b2", 0, log)
    worker.want("a", [first, free("a2", 0, log), free("both", 0, log)])
    first.started.wait(60)
    worker.want("b", [free("b1", 0, log), free("both", 0, log), last])
    first.released.set()
    answer(worker, last)
    assert log == ["a1", "b1", "a2", "both", "b2"]


def test_a_closed_tabs_work_is_dropped(worker, monkeypatch):
    abandoned, later = Held("abandoned"), free("later", 2)
    worker.want("closed", [abandoned])
    abandoned.started.wait(60)
    worker._wishes["closed"].renewed -= live.PATIENCE_SECONDS
    worker.want("open", [later])
    assert answer(worker, later)


def test_a_failure_is_an_answer_and_can_be_forgotten(worker):
    broken, fine = free(""), free("fine")
    worker.want("visitor", [broken, fine])
    assert answer(worker, fine).value == 0.25
    assert "ZeroDivisionError" in str(worker.answer(broken).error)
    worker.want("visitor", [])
    worker.forget_errors()
    assert worker.answer(broken) is None


def test_eight_visitors_each_get_the_answer_they_would_get_alone(worker, study, tmp_path, monkeypatch):
    scores = [Score(study, "toy", "wh_island", Ablation(tuple(sorted((head, (head + 3) % 8))))) for head in range(8)]
    for visitor, score in enumerate(scores):
        worker.want(str(visitor), [score])
    together = []
    for visitor, score in enumerate(scores):
        worker.want(str(visitor), [score])
        together.append(answer(worker, score).value.sentences()["margin_after"])
    monkeypatch.setenv("HEADSCOPE_HOME", str(tmp_path / "no-answers"))
    for score, margins in zip(scores, together, strict=True):
        alone = core.prune(study, heads=study.grid.names(score.ablation.heads), paradigms=["wh_island"], sentences=True)
        np.testing.assert_array_equal(margins, alone["margin_after"])
    assert len(worker.lab._loaded) == 1


def test_a_study_made_again_under_its_name_gets_none_of_the_old_answers(study, tiny_model):
    old = Score(study, "toy", "wh_island", Ablation())
    assert old == Score(study, "toy", "wh_island", Ablation())
    shutil.rmtree(study.folder)
    assert old != Score(tiny.attribute("tiny", tiny_model, seed=1), "toy", "wh_island", Ablation())


def test_a_guess_that_comes_true_is_not_started_again(worker):
    @dataclass(frozen=True)
    class Guess(Held):
        priority: int = field(default=0, compare=False)

        def answer(self, lab):
            self.log.append("start")
            self.started.set()
            self.released.wait(60)
            lab.between()
            return True

    log = []
    guess, click = Guess("mask", 1, log), Guess("mask", 0, log)
    click.released.set()
    worker.want("pointer", [guess])
    guess.started.wait(60)
    worker.want("click", [click])
    guess.released.set()
    assert answer(worker, click).value
    assert log == ["start"]
