"""The baseline and the clock that the benchmarks share."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import pandas as pd
import torch
import transformers
from peft import PeftModel

from headscope.core import open_study
from headscope.core.data.suites import open_suite
from headscope.core.data.task import Item
from headscope.core.models.judge import ItemGame
from headscope.core.pipelines.lab import checkpoint_of, shared_lab

from . import interfaces

T = TypeVar("T")
Rows = list[dict[str, object]]
BERT = open_study("bert")


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


@contextmanager
def empty_home() -> Iterator[dict[str, str]]:
    """So that no answer is known already."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as home:
        os.environ["HEADSCOPE_HOME"] = home
        try:
            yield dict(os.environ)
        finally:
            os.environ.clear()
            os.environ.update(before)


def command_line(*words: str) -> dict[str, object]:
    with empty_home() as environment:
        timing = interfaces.command_line(words, environment)
    return {"seconds": timing["cold"], "peak GB": timing["GB"]}


def attribution_items(paradigm: str) -> list[Item]:
    return open_suite("blimp").paradigm(paradigm).items("attribution", permuted=True)


def attribution_game(paradigm: str) -> ItemGame:
    return shared_lab().game(BERT, attribution_items(paradigm), "zero")


@cache
def plain_model() -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    folder = checkpoint_of(BERT).folder
    base = transformers.AutoModelForSequenceClassification.from_pretrained(folder, dtype="float32")
    model: Any = PeftModel.from_pretrained(base, str(BERT.adapter))
    return model.merge_and_unload().eval(), transformers.AutoTokenizer.from_pretrained(folder)


def plain_batch(items: Sequence[Item]) -> Any:
    return plain_model()[1](*zip(*(item.shown for item in items), strict=True), padding=True, return_tensors="pt")


def plain_seconds(items: Sequence[Item]) -> float:
    """One plain evaluation: transformers, fp32, one padded batch, adapter merged, tokenising not counted."""
    model, batch = plain_model()[0], plain_batch(items)
    with torch.inference_mode():
        return min(timed(lambda: model(**batch))[0] for _ in range(2))


def precisions() -> list[str]:
    """This machine's default, then fp32 if that is another."""
    return list(dict.fromkeys([shared_lab().hardware.precision, "fp32"]))


def show(title: str, rows: Rows | pd.DataFrame) -> None:
    table = pd.DataFrame(rows)
    print(f"\n{title} ({shared_lab().hardware.describe()})")
    print(table.to_string(index=False, float_format="{:.4g}".format, na_rep=""), flush=True)
