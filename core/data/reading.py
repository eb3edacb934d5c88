"""The user's own suite, from files, a folder or pasted text. Whatever is left out or doubtful is noted by row."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath

import pandas as pd

from ..errors import Cure, HeadscopeError
from . import catalogue, checks, columns, layouts, syntaxgym, tables
from .design import DESIGN_COLUMN
from .formats import check_format
from .found import OWN_COLUMNS as OWN_COLUMNS
from .handout import LineReading
from .hints import AmbiguousError, Hints
from .tables import Sheet
from .text import decode

MOST_PAIRS = 1_000_000
MOST_PARADIGMS = 2000
TEMPLATE = """paradigm,phenomenon,good,bad,notes
Subject and verb,Agreement,The heron wades slowly.,The heron wade slowly.,Any other column is kept.
Subject and verb,Agreement,These kettles are full.,These kettles is full.,Thirty pairs or more make a clear map.
Reflexives,Binding,The pilots blamed themselves.,The pilots blamed himself.,
"""
_ABOUT_THE_SUITE = re.compile(r"(readme|licen[sc]e|sha256sums|requirements)(\.txt|\.md)?", re.IGNORECASE)


@dataclass
class Reader:
    hints: Hints = field(default_factory=Hints)
    answers: Mapping[tuple[str, ...], Hints] = field(default_factory=dict)
    """To the questions that were asked before, by `AmbiguousError.topic`."""
    notes: list[str] = field(default_factory=list)
    """What was left out or is doubtful. Reading adds to it."""
    lines: list[LineReading] = field(default_factory=list)
    """What each line of a handout was taken for. Reading adds to it."""

    def path(self, path: Path) -> pd.DataFrame:
        found = self._suite_files(path) if path.is_dir() else [path]
        _check_size(sum(each.stat().st_size for each in found))
        return self.files({each.relative_to(path).as_posix().strip(".") or path.name: each for each in found})

    def files(self, files: Mapping[str, bytes | Path]) -> pd.DataFrame:
        """One row for each item, with `OWN_COLUMNS` first."""
        _check_size(sum(len(content) for content in files.values() if isinstance(content, bytes)))
        parts: list[pd.DataFrame] = []
        stems = Counter(PurePath(name).stem for name in files)
        for name, content in files.items():
            title = name if stems[PurePath(name).stem] > 1 else PurePath(name).stem
            found = self._file(name, title, content if isinstance(content, bytes) else content.read_bytes())
            parts += [self._finished(table, name, title) for table in found]
            if sum(map(len, parts)) > MOST_PAIRS:
                raise HeadscopeError(f"A suite may have {MOST_PAIRS:,} pairs, and this one has more.", "Split it.")
        # A note about a column would otherwise come once for each file that has it.
        self.notes[:] = dict.fromkeys(self.notes)
        if not any(map(len, parts)):
            raise HeadscopeError(
                f"No pairs were found. {' '.join(self.notes[:3])}".strip(),
                f"A suite is a table with columns `good` and `bad` ({', '.join(tables.SUFFIXES)}), or lines of text "
                "with the ungrammatical ones starred.",
            )
        table = pd.concat(parts, ignore_index=True).fillna("")
        checks.check_not_all_ties(table)
        designs = table.pop(DESIGN_COLUMN)
        if (self.hints.contrast or self.hints.formula or self.hints.margin) and designs.eq("").all():
            self.notes.append("These are plain minimal pairs, so no contrast, formula or margin applies to them.")
        return self._kept_apart(table.assign(**{DESIGN_COLUMN: designs}) if designs.ne("").any() else table)

    def _suite_files(self, folder: Path) -> list[Path]:
        found = []
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder)
            if not path.is_file() or any(part.startswith((".", "~$", "__MACOSX")) for part in name.parts):
                continue
            if _ABOUT_THE_SUITE.fullmatch(path.name):
                self.notes.append(f"{name} is left out: by its name it is about the suite. If it has items, rename it.")
            elif tables.suffix(path.name) not in tables.SUFFIXES:
                self.notes.append(f"{name} is left out: it is no suite file.")
            else:
                found.append(path)
        return found

    def _file(self, file: str, title: str, content: bytes) -> Iterator[pd.DataFrame]:
        check_format(file, content)
        if tables.suffix(file) in tables.EXCEL:
            yield from self._sheets(tables.workbook(content, file), title)
            return
        text, encoding = decode(content, file)
        if not encoding.lower().startswith(("utf", "ascii")):
            self.notes.append(
                f"{file} is not Unicode, and was read as {encoding}. If letters look wrong, save it as UTF-8."
            )
        if tables.suffix(file) not in tables.JSON:
            yield from self._sheets([layouts.text_sheet(file, text, self.hints)], title)
            return
        values = tables.json_values(text, file)
        suites = values[0] if len(values) == 1 and isinstance(values[0], list) else values
        if suites and all(map(syntaxgym.is_suite, suites)):
            yield from (syntaxgym.read(suite, file, title, self.hints, self.notes) for suite in suites)
        else:
            yield from self._sheets(tables.records(values, file), title)

    def _sheets(self, sheets: list[Sheet], title: str) -> Iterator[pd.DataFrame]:
        headed = [sheet for sheet in sheets if layouts.has_header(sheet.rows, self.hints)]
        for sheet in sheets:
            if not sheet.rows or (headed and sheet not in headed):
                self.notes.append(f"{sheet.name} is left out: it has no columns of sentences.")
                continue
            for rows in columns.sections(sheet.rows, self.hints):
                yield self._answered(Sheet(sheet.name, sheet.title if len(headed or sheets) > 1 else title, rows))

    def _answered(self, sheet: Sheet) -> pd.DataFrame:
        """Read a sheet again with each answer that it turns out to need. One answer may lead to another question."""
        hints = self.hints
        used: set[tuple[str, ...]] = set()
        while True:
            notes: list[str] = []
            try:
                table = layouts.read(sheet, hints, notes, self.lines)
            except AmbiguousError as doubt:
                if doubt.topic not in self.answers or doubt.topic in used:
                    raise
                used.add(doubt.topic)
                hints = hints.with_answer(self.answers[doubt.topic])
            else:
                self.notes += notes
                return table

    def _finished(self, table: pd.DataFrame, file: str, title: str) -> pd.DataFrame:
        table = checks.usable(table if DESIGN_COLUMN in table else table.assign(**{DESIGN_COLUMN: ""}), self.notes)
        checks.check_sides(table, file)
        path = PurePath(file)
        if clams := catalogue.CLAMS.get(f"{path.parent.name.removesuffix('_evalset')}_{path.stem}"):
            own = {"language": catalogue.LANGUAGES[clams[0]], "construction": clams[1]}
            table = table.assign(**{name: value for name, value in own.items() if name not in table})
        usual = {name: _phenomenon(name, title) for name in table["paradigm"].unique()}
        return table.assign(phenomenon=table["phenomenon"].fillna(table["paradigm"].map(usual)))

    def _kept_apart(self, table: pd.DataFrame) -> pd.DataFrame:
        for name in table["paradigm"][table.groupby("paradigm")["phenomenon"].transform("nunique") > 1].unique():
            own = table["paradigm"] == name
            table.loc[own, "paradigm"] = table["phenomenon"][own] + ": " + name
            self.notes.append(f"The paradigm {name} is under several phenomena or files, and is kept apart in each.")
        if (count := table["paradigm"].nunique()) > MOST_PARADIGMS:
            raise HeadscopeError(
                f"A suite may have {MOST_PARADIGMS:,} paradigms, and this one has {count:,}.",
                Cure(
                    "If the wrong column was taken for their names, give the right one with --paradigm-column.",
                    "If the wrong column was taken for their names, choose the right one below.",
                ),
            )
        return table


def _phenomenon(paradigm: str, file: str) -> str:
    return catalogue.paradigms().get(paradigm) or catalogue.ZORRO.get(paradigm) or file


def _check_size(size: int) -> None:
    if size > tables.LARGEST_BYTES:
        raise HeadscopeError(f"A suite may take {tables.LARGEST_BYTES >> 20} MB, and this one takes more.", "Split it.")
