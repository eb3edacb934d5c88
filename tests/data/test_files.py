"""Encodings, formats, folders, and reading Headscope's own tables back."""

import csv
import io
import pickle
import tarfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headscope.core.data.cells import protected, restored
from headscope.core.data.reading import Reader
from headscope.core.data.text import decode
from headscope.core.data.topics import Topic, find_topic, topics
from headscope.core.errors import HeadscopeError
from headscope.core.figures.tables import csv_text

from .files import case, opened


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")) | st.sampled_from(["a +AGE- b", "~{a~}", "Ã©"])
)
def test_valid_utf8_is_utf8(text):
    assert decode(text.encode(), "a.txt")[0] == text


def archive():
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as tar:
        tar.addfile(tarfile.TarInfo("pairs.csv"))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "name", "kind"),
    [
        (pickle.dumps([1]), "a.csv", "pickle"),
        (pickle.dumps([1], protocol=0), "a.pkl", "pickle"),
        (archive(), "a", "tar archive"),
        (b"\x1f\x8b", "a.tar.gz", "tar archive"),
        (b"PK\x03\x04", "a.docx", "document"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_another_kind_is_named_with_the_formats_that_work(content, name, kind):
    with pytest.raises(HeadscopeError, match=f"{kind}.*CSV, TSV, Excel"):
        opened(content, name)


def test_licensing_is_a_topic_and_a_licence_is_left_out_with_a_note(tmp_path):
    (tmp_path / "license.csv").write_text("good,bad\nNobody ever left.,Somebody ever left.")
    (tmp_path / "LICENSE.txt").write_text("All rights reserved.")
    reader = Reader()
    assert reader.path(tmp_path)["paradigm"].tolist() == ["license"]
    assert [note.split(":")[0] for note in reader.notes] == ["LICENSE.txt is left out"]


def test_a_printed_table_has_no_formula_and_reads_back_the_same():
    suite = case("case-and-formulas.csv")[0]
    assert suite.select() == ["vP", "VP", "+wh"]
    table = suite.table.drop(columns="source").assign(note=["'=a", "'tis", "-", "''+", "-1"])
    printed = csv_text(table.assign(effect=-1.5))
    rows = list(csv.reader(io.StringIO(printed)))
    assert not [cell for row in rows for cell in row[:-1] if cell.startswith(tuple("=+-@\ufeff"))]
    assert rows[1][-1] == "-1.5"
    pd.testing.assert_frame_equal(opened(printed)[0].table[table.columns], table)


@given(st.text("'=+-@a\t"))
def test_protection_is_undone_exactly(text):
    assert restored(protected(text)) == text


def test_a_paradigm_and_a_phenomenon_of_one_name_are_two_topics():
    phenomena = {"binding": "binding", "nothing": "binding"}
    assert [find_topic(topic.key, phenomena) for topic in topics(phenomena)] == topics(phenomena)
    assert find_topic("binding", phenomena).paradigms(phenomena) == ["binding"]
    assert Topic("phenomenon", "binding").paradigms(phenomena) == ["binding", "nothing"]
