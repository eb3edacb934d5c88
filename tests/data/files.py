"""Reading small files, for the tests of each layout."""

import csv
import io
from pathlib import Path

from headscope.core import paths
from headscope.core.data.hints import Hints
from headscope.core.data.reading import Reader
from headscope.core.data.suites import OwnSuite

from ..conftest import lacking

CASES = Path(__file__).with_name("cases")
"""Model-written files in the shapes of published suites and of handouts."""


def opened(content, name="mine.csv", **hints):
    """The suite, and the reader that made it."""
    reader = Reader(Hints(**hints))
    return OwnSuite(name, reader.files({name: content if isinstance(content, bytes) else content.encode()})), reader


def case(name, **hints):
    return opened((CASES / name).read_bytes(), name, **hints)


def pairs_of(suite):
    return [f"{good}>{bad}" for good, bad in zip(suite.table["good"], suite.table["bad"], strict=True)]


def as_csv(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue()


def published(folder):
    if not paths.corpora() or not (path := paths.corpora() / folder).is_dir():
        lacking(f"{folder} in HEADSCOPE_DATA")
    return path
