"""The user's own suite, from files, a folder or pasted text. Whatever is left out or doubtful is noted by row."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

import pandas as pd

from ..errors import HeadscopeError
from . import catalogue, columns, handout, sentences, tables
from .columns import AmbiguousError, Hints
from .handout import starred, unnumbered
from .tables import Sheet
from .text import decode, lines_of

MOST_PAIRS = 1_000_000
MOST_PARADIGMS = 2000
OWN_COLUMNS = ["paradigm", "phenomenon", "good", "bad", "source"]
"""`source` says where the pair was read. The user's other columns follow."""
TEMPLATE = """paradigm,phenomenon,good,bad,notes
Subject and verb,Agreement,The heron wades slowly.,The heron wade slowly.,Any other column is kept.
Subject and verb,Agreement,These kettles are full.,These kettles is full.,Thirty pairs or more make a clear map.
Reflexives,Binding,The pilots blamed themselves.,The pilots blamed himself.,
"""
_NOT_DATA = ("readme", "license", "licence", "sha256sums", "requirements")


@dataclass
class Reader:
    hints: Hints = field(default_factory=Hints)
    answers: Mapping[tuple[str, ...], Hints] = field(default_factory=dict)
    """To the questions that were asked before, by their topic."""
    notes: list[str] = field(default_factory=list)

    def path(self, path: Path) -> pd.DataFrame:
        found = [path]
        if path.is_dir():
            inside = (each for each in sorted(path.rglob("*")) if each.is_file())
            shown = [each for each in inside if not any(map(_is_hidden, each.relative_to(path).parts))]
            found = [each for each in shown if tables.suffix(each.name) in tables.SUFFIXES]
            self.notes += [f"{each.name} is left out: it is no suite file." for each in shown if each not in found]
        _check_size(sum(each.stat().st_size for each in found))
        return self.files({each.relative_to(path).as_posix().strip(".") or path.name: each for each in found})

    def files(self, files: Mapping[str, bytes | Path]) -> pd.DataFrame:
        """One row for each pair, with `OWN_COLUMNS` first."""
        _check_size(sum(len(content) for content in files.values() if isinstance(content, bytes)))
        parts, stems = [], Counter(PurePath(name).stem for name in files)
        for name, content in files.items():
            title = name if stems[PurePath(name).stem] > 1 else PurePath(name).stem
            parts += list(self._file(name, title, content if isinstance(content, bytes) else content.read_bytes()))
            if sum(map(len, parts)) > MOST_PAIRS:
                raise HeadscopeError(f"A suite may have {MOST_PAIRS:,} pairs, and this one has more. Split it.")
        if not any(map(len, parts)):
            raise HeadscopeError(
                f"No pairs were found. {' '.join(self.notes[:3])} A suite is a table with columns `good` and `bad` "
                f"({', '.join(tables.SUFFIXES)}), or lines of text with the ungrammatical ones starred."
            )
        table = pd.concat(parts, ignore_index=True).fillna("")
        for name in table["paradigm"][table.groupby("paradigm")["phenomenon"].transform("nunique") > 1].unique():
            own = table["paradigm"] == name
            table.loc[own, "paradigm"] = table["phenomenon"][own] + ": " + name
            self.notes.append(f"The paradigm {name} is under several phenomena or files, and is kept apart in each.")
        if (count := table["paradigm"].nunique()) > MOST_PARADIGMS:
            raise HeadscopeError(
                f"A suite may have {MOST_PARADIGMS:,} paradigms, and this one has {count:,}. "
                "If the wrong column was taken for their names, give the right one with --paradigm-column."
            )
        return table

    def _file(self, file: str, title: str, content: bytes) -> Iterator[pd.DataFrame]:
        suffix = tables.suffix(file)
        if suffix in (".xls", ".ods", ".numbers", ".docx", ".pdf", ".zip", ".parquet"):
            raise HeadscopeError(f"{file} is in a format that is not read. Save it as .xlsx, .csv or .txt.")
        if suffix in tables.EXCEL:
            sheets = tables.workbook(content, file)
        else:
            text, encoding = decode(content, file)
            if not encoding.lower().startswith(("utf", "ascii")):
                self.notes.append(
                    f"{file} is not Unicode, and was read as {encoding}. If letters look wrong, save it as UTF-8."
                )
            sheets = tables.records(text, file) if suffix in tables.JSON else [self._text_sheet(file, text)]
        headed = [sheet for sheet in sheets if columns.header_row(sheet.rows, self.hints) is not None]
        for sheet in sheets:
            if not sheet.rows or (headed and sheet not in headed):
                self.notes.append(f"{sheet.name} is left out: it has no columns of good and bad sentences.")
                continue
            for rows in columns.sections(sheet.rows, self.hints):
                section = Sheet(sheet.name, sheet.title if len(headed or sheets) > 1 else title, rows)
                table = sentences.checked(self._sheet(section), self.notes)
                usual = {name: _phenomenon(name, title) for name in table["paradigm"].unique()}
                yield table.assign(phenomenon=table["phenomenon"].fillna(table["paradigm"].map(usual)))

    def _sheet(self, sheet: Sheet) -> pd.DataFrame:
        lines = all(sum(bool(unnumbered(cell)) for cell in cells) <= 1 for _, cells in sheet.rows)
        if not lines and (place := columns.listed(sheet.rows, self.hints)) is not None:
            self.notes.append(f"{sheet.name} has one sentence to a row, in column {place + 1}. No other is read.")
            kept = [(number, cells[place : place + 1]) for number, cells in sheet.rows]
            sheet, lines = replace(sheet, rows=kept), True
        read = self._lines if lines else self._table
        try:
            return read(sheet, self.hints)
        except AmbiguousError as doubt:
            if doubt.topic not in self.answers:
                raise
            labels = {name: getattr(self.hints, name) for name in ("paradigm_column", "phenomenon_column")}
            return read(sheet, replace(self.answers[doubt.topic], **labels))

    def _text_sheet(self, file: str, text: str) -> Sheet:
        if separator := self._separator(file, lines_of(text, 4 * columns.HEADER_REACH)):
            return Sheet(file, "", tables.split(text, separator, file))
        lines = enumerate(lines_of(text), 1)
        return Sheet(file, "", [(number, [line.strip()]) for number, line in lines if line.strip()])

    def _separator(self, file: str, lines: list[str]) -> str | None:
        """The one that shows a header, else one that parts most lines into sentences. None for a sentence to a line."""
        trials = {each: tables.split("\n".join(lines), each, file) for each in tables.SEPARATORS}
        for separator, rows in trials.items():
            if columns.header_row(rows, self.hints) is not None:
                return separator
        delimited = tables.suffix(file) in tables.DELIMITED
        for separator in tables.SEPARATORS if delimited else "\t":
            if separator == "," and not re.search(r",(\S| ?\*)", "\n".join(lines)):
                continue  # These commas are punctuation.
            widths = [sum(bool(unnumbered(cell)) for cell in cells) for _, cells in trials[separator]]
            if sum(width > 1 for width in widths) > len(widths) / 2:
                return separator
        # A spreadsheet of one column still puts quotation marks around some cells.
        return "\t" if delimited else None

    def _lines(self, sheet: Sheet, hints: Hints) -> pd.DataFrame:
        blocks = handout.blocks([(number, " ".join(cells)) for number, cells in sheet.rows])
        lines = [line for block in blocks for line in block]
        if any(line.starred for line in lines):
            pairs = [pair for block in blocks for pair in handout.starred_pairs(block)]
            paired = {line.number for pair in pairs for line in pair}
            self.notes += [
                f"{sheet.name}, line {line.number} is left out: it has no clear partner (“{line.text[:60]}”)."
                for line in lines
                if line.number not in paired
            ]
            self.notes += [
                f"{sheet.name}, lines {good.number} and {bad.number} have little in common. Check that they are a pair."
                for good, bad in pairs
                if not handout.alike(good.text, bad.text)
            ]
        else:
            order = hints.order or ("bad-first" if sheet.title in catalogue.ZORRO else None)
            if order is None:
                raise columns.ask_order(sheet.name, [[line.text] for line in lines[:4]])
            if odd := [block for block in blocks if len(block) % 2]:
                raise HeadscopeError(
                    f"Lines {odd[0][0].number} to {odd[0][-1].number} of {sheet.name} hold an odd number of sentences, "
                    "so they cannot be paired. Add or remove one, or star the ungrammatical ones."
                )
            first, second = lines[::2], lines[1::2]
            pairs = list(zip(*((first, second) if order == "good-first" else (second, first)), strict=True))
        rows = [(good.heading or sheet.title, None, good.text, bad.text, f"line {good.number}") for good, bad in pairs]
        table = pd.DataFrame(rows, columns=OWN_COLUMNS, dtype=str)
        return table.assign(source=f"{sheet.name}, " + table["source"])

    def _table(self, sheet: Sheet, hints: Hints) -> pd.DataFrame:
        found = columns.identify(sheet.rows, hints, sheet.name)
        for number, cells in sheet.rows[: found.start - found.headed]:
            if sum(map(bool, cells)) > 1:
                self.notes.append(f"{sheet.name}, row {number} is left out, as a title or header (“{cells[0][:60]}”).")
        width, kept, rows = len(found.names), [], sheet.rows[found.start :]
        # Some programs end every row with a separator.
        usual = max(width, min((len(cells) for _, cells in rows), default=0))
        delimited = tables.suffix(sheet.name) in (*tables.DELIMITED, ".txt", "")
        for number, cells in rows:
            if delimited and (len(cells) > usual or any(cells[width:])):
                self.notes.append(
                    f"{sheet.name}, row {number} is left out: it has more cells than the header. "
                    "Put quotation marks around a sentence that has the separator in it."
                )
            elif cells != found.names:
                kept.append([*(cells + [""] * width)[:width], f"{sheet.name}, row {number}"])
        raw = pd.DataFrame(kept, columns=range(width + 1), dtype=str)
        paradigm, phenomenon = columns.labels(found, hints, sheet.name)
        table = pd.DataFrame({"good": raw[found.good], "bad": raw[found.bad], "source": raw[width]})
        if not found.headed and not hints.good:
            turned = table["good"].map(starred).astype(bool) & ~table["bad"].map(starred).astype(bool)
            table.loc[turned, ["good", "bad"]] = table.loc[turned, ["bad", "good"]].to_numpy()
        # With phenomena and no paradigms, each phenomenon is one.
        table["paradigm"] = self._labels(raw, phenomenon if paradigm is None else paradigm).fillna(sheet.title)
        table["phenomenon"] = self._labels(raw, phenomenon)
        table = table[OWN_COLUMNS]
        for place, name in enumerate(found.names):
            if place not in (found.good, found.bad, paradigm, phenomenon) and (name or raw[place].ne("").any()):
                name = name or f"column {place + 1}"
                while name in (*table.columns, "margin", "split"):
                    name = f"own_{name}"
                table[name] = raw[place]
        return table

    def _labels(self, raw: pd.DataFrame, column: int | None) -> "pd.Series[str]":
        """A blank continues the name above it, as in merged cells. A name's spellings become its commonest."""
        names = (raw[0].str[:0] if column is None else raw[column]).replace("", None)
        if 0 < (blank := names.isna().sum()) < len(names):
            first = raw.iloc[:, -1][names.isna()].iloc[0]
            self.notes.append(
                f"{blank} rows name no paradigm or phenomenon, and take the one above (the first is {first})."
            )
        usual: dict[str, str] = {}
        spelt = {name: usual.setdefault(_spelling(name), name) for name in map(str, names.value_counts().index)}
        self.notes += [f"“{name}” is taken to be “{same}”." for name, same in spelt.items() if name != same]
        return names.replace({name: same for name, same in spelt.items() if name != same}).ffill()


def _spelling(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def _phenomenon(paradigm: str, file: str) -> str:
    return catalogue.paradigms().get(paradigm) or catalogue.ZORRO.get(paradigm) or file


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX")) or PurePath(name).stem.lower() in _NOT_DATA


def _check_size(size: int) -> None:
    if size > tables.LARGEST_BYTES:
        raise HeadscopeError(f"A suite may take {tables.LARGEST_BYTES >> 20} MB, and this one takes more. Split it.")
