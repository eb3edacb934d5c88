"""The baseline and the clock that the benchmarks share."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import pandas as pd
import torch
import transformers
from peft import PeftModel

from headscope.core.data.task import Item
from headscope.core.live import values
from headscope.core.live.lab import shared_lab
from headscope.core.shapley.game import Scorer
from headscope.core.studies.heads import HeadStudy
from headscope.core.studies.library import Library

from . import interfaces

type Rows = list[dict[str, object]]
GPT2, BERT_MLM, BERT, BERT_PAPER = map(Library.usual().heads, ("gpt2", "bert-mlm", "bert", "bert-paper"))


def timed[T](work: Callable[[], T]) -> tuple[float, T]:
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


def command_line(*words: str) -> dict[str, Any]:
    with empty_home() as environment:
        timing = interfaces.command_line(words, environment)
    return {"seconds": timing["cold"], "peak GB": timing["GB"]}


def attribution_items(study: HeadStudy, paradigm: str) -> list[Item]:
    return study.attribution_items(study.suite().paradigm(paradigm))


def attribution_scorer(study: HeadStudy, paradigm: str) -> Scorer:
    return values.attribution_scorer(shared_lab(), study, study.suite().paradigm(paradigm))


@cache
def plain_model(name: str) -> tuple[Any, Any]:
    """A study's model and tokenizer, as transformers loads them in fp32. An adapter is merged."""
    transformers.logging.set_verbosity_error()
    study = Library.usual().heads(name)
    checkpoint = study.model.find()
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.folder)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    if study.has_adapter:
        base = transformers.AutoModelForSequenceClassification.from_pretrained(checkpoint.folder, dtype="float32")
        adapted: Any = PeftModel.from_pretrained(base, str(study.judge.adapter))
        return adapted.merge_and_unload().eval(), tokenizer
    kind = transformers.AutoModelForCausalLM if checkpoint.causal else transformers.AutoModelForMaskedLM
    return kind.from_pretrained(checkpoint.folder, dtype="float32"), tokenizer


def plain_batch(study: HeadStudy, items: Sequence[Item], one_order: bool = False) -> Any:
    """What the study's judge has to read. For `cloze` that is each masked copy once."""
    tokenizer = plain_model(study.name)[1]
    if study.settings.judge == "cloze":
        copies = [list(each.ids) for item in items for each in shared_lab().judge(study).encode(item)]
        return tokenizer.pad({"input_ids": copies}, return_tensors="pt")
    tokenise = partial(tokenizer, padding=True, return_tensors="pt")
    good, bad = [item.good for item in items], [item.bad for item in items]
    if not study.has_adapter:
        return tokenise(good + bad)
    return tokenise(good, bad) if one_order else tokenise(good + bad, bad + good)


def plain_seconds(study: HeadStudy, items: Sequence[Item], one_order: bool = False) -> float:
    """One plain evaluation: transformers, fp32, one padded batch, tokenising not counted."""
    model, batch = plain_model(study.name)[0], plain_batch(study, items, one_order)
    with torch.inference_mode():
        return min(timed(lambda: model(**batch))[0] for _ in range(2))


def precisions() -> list[str]:
    """This machine's default, then fp32 if that is another."""
    return list(dict.fromkeys([shared_lab().hardware.precision, "fp32"]))


def show(title: str, rows: Rows | pd.DataFrame) -> None:
    table = pd.DataFrame(rows)
    print(f"\n{title} ({shared_lab().hardware.describe()})")
    print(table.to_string(index=False, float_format="{:.4g}".format, na_rep=""), flush=True)
