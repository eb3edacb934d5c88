"""The user's files, as people save them."""

import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headscope import core
from headscope.core import paths
from headscope.core.data import reading, tables
from headscope.core.data.hints import AmbiguousError, Hints
from headscope.core.data.reading import TEMPLATE, Reader
from headscope.core.data.suites import OwnSuite

from ..conftest import lacking

PAIRS = [["The cat, sadly, runs.", "The cat, sadly, run."], ["None.", "NA"], ['"Go," she says.', '"Go," she say.']]
CLEAN = (
    '''good,bad\n"The cat, sadly, runs.","The cat, sadly, run."\nNone.,NA\n"""Go,"" she says.","""Go,"" she say."\n'''
)
LANGUAGES = {
    "cp1254": [
        ["Çocuklar bahçede oynuyor.", "Çocuklar bahçede oynuyorum."],
        ["Öğrenci kitabı okudu.", "Öğrenci kitabı okudular."],
        ["Şu kız ağladı.", "Şu kız ağladın."],
    ],
    "cp1251": [
        ["Девочка читает книгу.", "Девочка читают книгу."],
        ["Мальчики пришли домой.", "Мальчики пришёл домой."],
    ],
    "cp1252": [
        ["L’élève est arrivée très tôt.", "L’élève sont arrivée très tôt."],
        ["Ça gêne le garçon.", "Ça gênent le garçon."],
    ],
    "shift_jis": [["猫が三匹います。", "猫が三本います。"], ["先生がいらっしゃいました。", "私がいらっしゃいました。"]],
}


def read(content, name="mine.csv", **hints):
    reader = Reader(Hints(**hints))
    return reader.files({name: content if isinstance(content, bytes) else content.encode()}), reader.notes


def pairs(*arguments, **hints):
    return read(*arguments, **hints)[0][["good", "bad"]].to_numpy().tolist()


def joined(separator, rows, end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def excel(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


RECORDS = [{"Sentence_Good": good, "Sentence_Bad": bad} for good, bad in PAIRS]
SAME = {
    "clean.csv": CLEAN,
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.txt": joined("\t", [["good", "bad"], *PAIRS], "\r\n").encode("utf-16"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": "sep=;\n" + joined(";", [[" GOOD Sentence ", "Bad-Sentence"], *PAIRS]),
    "titled.csv": "My pairs, spring,\n,,\n\n" + CLEAN.replace("\n", "\n\n,\n"),
    "repeated-header.csv": CLEAN.replace("None.", "good,bad\nNone."),
    "swapped.tsv": joined("\t", [["Ungrammatical", "Grammatical"], *(pair[::-1] for pair in PAIRS)]),
    "starred.TSV": joined("\t", [["A", "B"], *([f"*{bad}", good] for good, bad in PAIRS)]),
    "multiblimp.tsv": joined("\t", [["sen", "wrong_sen"], *PAIRS]),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "list.json": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "book.xlsx": excel(
        Notes=[["About these pairs"]], Pairs=[["Title"], [], [None, "Good", "Bad"], *([None, *p] for p in PAIRS)]
    ),
    "handout.txt": "".join(f"({n}) a.\t{good}\n    b. * {bad}\n\n" for n, (good, bad) in enumerate(PAIRS, 1)),
    "bad-first.txt": "Some examples\n"
    + "".join(f"{n}a. *{bad}\n{n}b. {good}\n" for n, (good, bad) in enumerate(PAIRS, 1)),
    "by-column.json": pd.DataFrame(RECORDS).to_json(),
    "numbered.tsv": joined("\t", [["good", "bad"], *([f"(1a) ✓{good}", f"(1b) ?*{bad}"] for good, bad in PAIRS)]),
    "stacked.tsv": joined("\t", [["good", "bad"], PAIRS[0], ["Bad", "Good"], *(pair[::-1] for pair in PAIRS[1:])]),
    "asking.tsv": joined("\t", [["Grammatical?", "Ungrammatical?"], *PAIRS]),
    "judged.tsv": joined("\t", [["good", "bad", "Ann", "Bo"], *([*pair, "correct", "incorrect"] for pair in PAIRS)]),
    "column.xlsx": excel(One=[[line] for good, bad in PAIRS for line in (good, f"*{bad}")]),
}


@pytest.mark.parametrize("name", SAME)
def test_files_as_people_save_them_read_like_a_clean_one(name):
    table, _ = read(SAME[name], name)
    assert table[["good", "bad"]].to_numpy().tolist() == PAIRS
    assert set(table["paradigm"]) == {name.rpartition(".")[0]}


@pytest.mark.parametrize("encoding", LANGUAGES)
def test_other_scripts_and_windows_encodings(encoding):
    text = joined(";", [["good", "bad"], *LANGUAGES[encoding]])
    assert [pairs(text.encode(each)) for each in (encoding, "utf-8", "utf-16")] == [LANGUAGES[encoding]] * 3


def test_english_is_told_from_other_languages():
    assert OwnSuite("s", read(TEMPLATE)[0]).looks_english
    for rows in LANGUAGES.values():
        assert not OwnSuite("s", read(joined(";", [["good", "bad"], *rows]))[0]).looks_english


def test_utf8_is_recognised_from_one_late_character():
    assert pairs("good,bad\n" + "a b,a c\n" * 40_000 + "café,cafe\n")[-1] == ["café", "cafe"]


def test_paradigms_come_from_a_column_a_sheet_or_a_heading():
    named = {"one": "x", "two": "x"}
    table, notes = read("Paradigm,PHENOMENON,good,bad,margin\none,x,a,b,007\n,,c,d,\ntwo,x,e,f,1.50\n")
    assert table["paradigm"].tolist() == ["one", "one", "two"]
    assert table["own_margin"].tolist() == ["007", "", "1.50"]
    assert "mine.csv, row 3" in notes[0]
    book = excel(**{name: [["good", "bad"], ["a", "b"]] for name in named})
    for content, file in ((book, "x.xlsx"), ("# one\na\n*b\ntwo:\n*b\na\n", "x.txt")):
        assert read(content, file)[0]["paradigm"].tolist() == list(named)


def test_a_name_in_another_case_is_the_same_paradigm():
    table, notes = read("paradigm,good,bad\nAGREEMENT.,a,b\nAgreement,c,d\nAgreement,e,f\n")
    assert table["paradigm"].tolist() == ["Agreement"] * 3
    assert "is taken to be" in notes[0]


def test_the_template_reads_with_no_note():
    table, notes = read(TEMPLATE)
    assert (len(table), table["phenomenon"].tolist()[-1], notes) == (3, "Binding", [])


def test_faulty_rows_are_reported_by_number():
    table, notes = read(f"Title\ngood,bad\na,b\n\n,b\nsame,same\n{'long ' * 1001},b\n*a,b\na,b,c\na,\n")
    assert table["good"].tolist() == ["a", "same"]
    faults = {
        5: "grammatical sentence is empty",
        6: "same sentence",
        7: "longer",
        8: "starred",
        9: "more cells",
        10: "ungram",
    }
    assert len(notes) == len(faults)
    assert all(any(f"row {row} " in note and fault in note for note in notes) for row, fault in faults.items())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "He left.|*Him left.|*His left.||Dogs bark.|*Dogs barks.",
            "He left.>Him left.|He left.>His left.|Dogs bark.>Dogs barks.",
        ),
        ("(1) a. Ali geldi.|Ali come-PST|'Ali came'|b. *Ali geldim.|Ali come-PST-1", "Ali geldi.>Ali geldim."),
        ("Agreement|*Owls hoots.|Owls hoot.|*Hens lays.|Hens lay.|*Zzz", "Owls hoot.>Owls hoots.|Hens lay.>Hens lays."),
        ("1. Owls hoot.|2. *Owls hoots.|3. Hens lay.|4. *Hens lays.", "Owls hoot.>Owls hoots.|Hens lay.>Hens lays."),
        ("Owls hoot.|??Owls hootz.|*Owls hoots.", "Owls hoot.>Owls hoots."),
        ("1. Mai ist frei.|*1. Mai sind frei.", "1. Mai ist frei.>1. Mai sind frei."),
        (
            "Owls hoot.|*Owls hoots.|*Owls hooting.|Hens lay eggs.|*Hens lays eggs.|She is tired.",
            "Owls hoot.>Owls hoots.|Owls hoot.>Owls hooting.|Hens lay eggs.>Hens lays eggs.",
        ),
        ("(1) *Ben geldin.|'I came.'|(2) a. Sen geldin.|b. *Sen geldim.", "Sen geldin.>Sen geldim."),
        ("Yes, he runs.|*Yes, he run.", "Yes, he runs.>Yes, he run."),
    ],
)
@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_starred_lines_find_their_own_partners(text, expected, name):
    assert "|".join(map(">".join, pairs(text.replace("|", "\n"), name))) == expected


@pytest.mark.parametrize("label", ["7", "agreement"])
def test_a_table_of_one_sentence_to_a_row_pairs_no_label_with_it(label):
    rows = [[label, sentence] for sentence in ("Owls hoot.", "*Owls hoots.", "*Hens lays.", "Hens lay.")]
    found = pairs(joined(",", [["item", "sentence"], *rows]))
    assert found == [["Owls hoot.", "Owls hoots."], ["Hens lay.", "Hens lays."]]


def test_a_first_record_with_no_star_is_no_header():
    assert pairs('[{"x": "a", "y": "b"}, {"x": "c", "y": "*d"}]', "a.json") == [["a", "b"], ["c", "d"]]


def test_judgements_under_an_unknown_header_are_no_header():
    with pytest.raises(AmbiguousError):
        read("doğru,yanlış,1,2\nBen geldim.,Ben geldin.,good,bad\nO gitti.,O gittim.,good,bad")


def test_paradigms_of_one_name_are_not_merged():
    files = dict.fromkeys(["en/agr.csv", "de/agr.csv"], b"good,bad\na,b")
    files["more.csv"] = b"phenomenon,paradigm,good,bad\nP,simple,a,b\nQ,simple,c,d"
    assert Reader().files(files)["paradigm"].tolist() == ["en/agr.csv", "de/agr.csv", "P: simple", "Q: simple"]


def test_an_answer_about_one_file_does_not_turn_another_round():
    reader = Reader(answers={("good", "x", "y"): Hints("1", "2", header=True)})
    table = reader.files({"a.csv": b"x,y\nfine,odd", "b.csv": b"bad,good\nodd,fine"})
    assert table["good"].tolist() == ["fine", "fine"]
    with pytest.raises(core.HeadscopeError, match="says the opposite"):
        read("bad,good\nodd,fine", good="1", bad="2")


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("A dog runs.,A dog run.\nOwls hoot.,*Owls hoots.", "row 1 is left out"),
        ("good,bad,notes\nYes, he runs.,Yes he run.,\na,b,", "row 2 is left out"),
        ("Owls hoot.\n*Why me?", "little in common"),
        ('good,bad\n"Go,x\nStop",Go y.', "line break"),
    ],
)
def test_no_row_is_dropped_or_split_without_a_note(content, note):
    assert note in read(content)[1][0]


def test_a_line_with_no_partner_is_reported():
    table, notes = read("Week 3\nThe hen lays.\n*The hen lay.\nthe hen lay-PL\nOwls hoot.\n*Owls hoots.\n", "a.txt")
    assert table["good"].tolist() == ["The hen lays.", "Owls hoot."]
    assert [note.split(" is")[0] for note in notes] == ["a.txt, line 1", "a.txt, line 4"]


@pytest.mark.parametrize(
    ("content", "name", "flag", "hints"),
    [
        ("x\ny\n", "a.txt", "--order", {"order": "bad-first"}),
        ("x,y\n", "a.csv", "--order", {"order": "bad-first"}),
        ("x;y\n", "a.csv", "--good 1", {"good": "2", "bad": "1"}),
        ("First,Second\nx,y\n", "a.csv", "--good NAME", {"good": "second", "bad": "First"}),
        ("A,A\nx,y\n", "a.csv", "--good", {"good": "2", "bad": "1", "header": True}),
        ("good,correct,bad\nz,y,x\n", "a.csv", "--good", {"good": "correct", "bad": "bad"}),
        ('[{"s1": "x", "s2": "y"}]', "a.json", "--order", {"order": "bad-first"}),
        ("s1,s2,correct,wrong\nx,y,12,3", "a.csv", "--good", {"good": "s2", "bad": "s1"}),
        ("A,B\nx,y\n", "a.csv", "--good", {"good": "2", "bad": "A", "header": True}),
        ('[["x", "y"]]', "a.json", "--order", {"order": "bad-first"}),
    ],
)
def test_what_is_ambiguous_is_asked_and_never_guessed(content, name, flag, hints):
    with pytest.raises(AmbiguousError, match=flag):
        read(content, name)
    assert pairs(content, name, **hints) == [["y", "x"]]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "No pairs"),
        ("good,bad\n", "a.csv", "No pairs"),
        ('{"good": "a", "bad": "b"}\n{"good": ', "a.jsonl", "line 2"),
        ("[" * 100_000, "a.json", "not valid JSON"),
        ("good,bad", "a.xlsx", "Excel workbook"),
        ("x", "a.xls", "Save it as .xlsx"),
        (bytes(range(256)) * 9, "a.csv", "a.csv"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_says_why(content, name, message):
    with pytest.raises(core.HeadscopeError, match=message):
        read(content, name)


def test_limits_refuse(monkeypatch):
    monkeypatch.setattr(reading, "MOST_PAIRS", 2)
    with pytest.raises(core.HeadscopeError, match="may have 2 pairs"):
        read(CLEAN)
    monkeypatch.setattr(tables, "LARGEST_BYTES", 1 << 20)
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("sheet", bytes(2 << 20))
    for content, name in ((bytes(2 << 20), "a.csv"), (bomb.getvalue(), "a.xlsx")):
        with pytest.raises(core.HeadscopeError, match="1 MB"):
            read(content, name)


@given(st.text('ab*"\n\r\t,;:#(1).{}[] good bad'), st.sampled_from(["a.csv", "a.txt", "a.json"]), st.booleans())
def test_any_text_gives_pairs_or_a_message(text, name, headed):
    try:
        table, _ = read("good,bad\n" * headed + text, name, order="good-first")
    except core.HeadscopeError:
        return
    assert all(table["good"].str.len() * table["bad"].str.len())


def test_a_folder_and_the_flags_on_the_command_line(tmp_path, cli):
    for name, content in {"a.txt": "x\ny", "README.txt": "Hello", "~$b.xlsx": "", "more/b.csv": "A,B\n*q,r"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    status, _, message = cli("pairs", tmp_path)
    assert status == 1
    assert "--order" in message
    assert cli("pairs", tmp_path, "--order", "good-first")[1] == "paradigm,phenomenon,good,bad\na,a,x,y\nb,b,r,q\n"


@pytest.mark.parametrize(
    ("folder", "paradigms", "count"),
    [("blimp", 67, 67_000), ("other_suites/rublimp", 45, 45_000), ("other_suites/zorro", 23, 46_000)],
)
def test_published_suites_load_as_they_are(folder, paradigms, count):
    if not paths.corpora() or not (path := paths.corpora() / folder).is_dir():
        lacking(f"{folder} in HEADSCOPE_DATA")
    table = core.pairs(path)
    assert (table["paradigm"].nunique(), len(table)) == (paradigms, count)
    if folder == "blimp":
        own, named = (
            each.sort_values("paradigm", kind="stable", ignore_index=True) for each in (table, core.pairs("blimp"))
        )
        assert own[["paradigm", "good"]].equals(named[["paradigm", "good"]])
    if folder.endswith("zorro"):
        assert table["bad"][0] == min(path.glob("*.txt")).read_text().splitlines()[0]
