"""A unit of work: one maker on one paradigm. It gives the same rows whenever and wherever it runs."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name

import pandas as pd

from .. import collector
from ..data.task import Paradigm
from ..live.lab import Lab
from ..studies.heads import HeadStudy

type Maker = Callable[[Lab, HeadStudy, Paradigm], dict[str, pd.DataFrame]]


@dataclass(frozen=True)
class Done:
    paradigm: str
    tables: dict[str, pd.DataFrame]
    seconds: float
    machine: str


@dataclass(frozen=True)
class Unit:
    paradigm: Paradigm
    makers: tuple[str, ...]

    def run(self, lab: Lab, study: HeadStudy) -> Done:
        machine = lab.judge(study).network.hardware.describe()
        start = time.perf_counter()
        tables: dict[str, pd.DataFrame] = {}
        for name in self.makers:
            maker: Maker = resolve_name(name)
            tables |= maker(lab, study, self.paradigm)
        collector.release()
        return Done(self.paradigm.name, tables, time.perf_counter() - start, machine)
