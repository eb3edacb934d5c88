"""The grid, the address and the result agree, whatever happens to a tab."""

import io
import random
from contextlib import ExitStack

import pandas as pd
import pytest

from benchmarks import browser as driver
from headscope import core

from ..serving.relays import Forward
from .browsing import cell, environment, expect, parameter, saved, settled

STEPS = 3 * ["click", "burst", "preset", "undo", "back"] + 2 * ["reset", "reload", "paradigm"] + ["drop", "restart"]


class Talk:
    """A tab on Pruning, and what its user expects it to show."""

    def __init__(self, page, study, rng):
        self.page, self.study, self.rng = page, study, rng
        self.heads = study.grid.names(range(study.grid.size))
        self.paradigm = next(iter(study.settings.paradigms))
        self.mask, self.undoable, self.visited = frozenset(), [], []

    def _expect(self, mask):
        if mask != self.mask:
            self.undoable.append(self.mask)
            self.visited.append(self.mask)
            self.mask = frozenset(mask)

    def _press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def click(self):
        cell(self.page, head := self.rng.choice(self.heads)).click()
        self._expect(self.mask ^ {head})

    def preset(self):
        rule = self.rng.choice(["top", "bottom", "special"])
        self._press(f"{rule.title()} 3")
        self._expect(set(core.choose_heads(self.study, self.paradigm, rule, 3)))

    def reset(self):
        if self.mask:
            self._press("Reset")
            self._expect(set())

    def burst(self):
        for step in (self.click, self.click, self.rng.choice([self.preset, self.reset]), self.click):
            step()

    def undo(self):
        if self.undoable:
            self._press("Undo")
            if (mask := self.undoable.pop()) != self.mask:
                self.visited.append(self.mask)
                self.mask = mask

    def back(self):
        self.click()
        self.page.go_back()
        self.mask = self.visited.pop()

    def reload(self):
        self.page.reload()

    def change_paradigm(self):
        """With a click before the server has answered, so that its new address holds the old mask."""
        self.paradigm = self.rng.choice([name for name in self.study.settings.paradigms if name != self.paradigm])
        head = self.rng.choice(self.heads)
        self.page.get_by_role("combobox", name="Paradigm").fill(self.paradigm)
        self.page.get_by_role("option", name=self.paradigm).evaluate(
            "(option, head) => { option.click(); setTimeout(() => head.click()); }",
            cell(self.page, head).element_handle(),
        )
        self._expect(self.mask ^ {head})

    def _choice(self, off):
        """The page cross-fits a preset on these small paradigms, as the command does when it is given the rule."""
        for rule in ("top", "bottom", "special") if off else ():
            if set(core.choose_heads(self.study, self.paradigm, rule, len(off))) == set(off):
                return f"--{rule}", len(off)
        return "--heads", ",".join(off)

    def check(self, cli):
        page, off = self.page, [head for head in self.heads if head in self.mask]
        command = ("prune", self.study.name, "--paradigm", self.paradigm, *self._choice(off))
        row = pd.read_csv(io.StringIO(cli(*command)[1])).iloc[0]
        margin = pytest.approx(
            pd.read_csv(io.StringIO(cli(*command, "--sentences")[1]))["margin_after"].mean(), abs=2e-5
        )
        expect(page.get_by_text(f"Live, on mine.csv: {len(off)} head")).to_be_visible()
        expect(page.locator(".hs-tiles")).to_contain_text(f"{row['baseline']:.0%} → {row['pruned']:.0%}")

        def margins():
            return pd.read_csv(io.BytesIO(saved(settled(page), "sentences", "CSV")))["margin_after"].mean()

        # The tiles are too coarse to tell two masks of a tiny model apart.
        for _ in range(20):
            if (shown := margins()) == margin:
                break
            page.wait_for_timeout(500)
        assert shown == margin
        pressed = page.locator(".head[aria-pressed=true]").evaluate_all("cells => cells.map(cell => cell.ariaLabel)")
        assert sorted(pressed) == [f"Head {head}" for head in off]
        assert parameter(page, "off") == ",".join(off)
        expect(page.get_by_label("Heads that are off")).to_have_value(", ".join(off))
        expect(page.get_by_role("combobox", name="Paradigm")).to_have_value(self.paradigm)


def test_the_grid_the_address_and_the_numbers_agree_after_every_step(tabs, own_study, home, cli):
    core.share(own_study)
    rng, port = random.Random(0), driver.free_port()
    with ExitStack() as running, Forward(port) as line:
        running.enter_context(driver.server(environment(home), port=port))
        talk = Talk(tabs(f"{line.address}/Pruning?study=mine&n=3"), own_study, rng)

        def drop():
            line.losing = True
            talk.click()
            line.drop()

        def restart():
            line.losing = True
            talk.click()
            running.close()
            line.drop()
            expect(cell(talk.page, "0.0")).to_be_disabled()
            running.enter_context(driver.server(environment(home), port=port))

        special = {"drop": drop, "restart": restart, "paradigm": talk.change_paradigm}
        talk.check(cli)
        for step in rng.sample(STEPS, len(STEPS)):
            (special.get(step) or getattr(talk, step))()
            talk.check(cli)
