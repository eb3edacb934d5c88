"""Files that are not suites, named for what they are."""

from ..errors import HeadscopeError
from . import tables

_UNPACK = "Unpack it, and give the files or the folder inside."
_SAVE = "Save it in one of those."
_KINDS = (
    # What it is, the cure, its suffixes, and the bytes that it begins with.
    (
        "a Python pickle, which Headscope never opens because opening one can run code",
        "If you trust it, load it in Python and save it as CSV.",
        (".pkl", ".pickle"),
        (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"),
    ),
    ("a tar archive", _UNPACK, (".tar", ".tgz"), ()),
    ("a compressed archive", _UNPACK, (".gz", ".bz2", ".xz", ".7z", ".rar"), (b"\x1f\x8b", b"\xfd7zXZ", b"7z\xbc\xaf")),
    (
        "a document",
        "Copy its examples into a .txt file.",
        (".docx", ".doc", ".odt", ".pdf", ".rtf"),
        (b"%PDF-", b"{\\rtf"),
    ),
    (
        "a spreadsheet of another kind",
        "Save it as .xlsx or .csv.",
        (".xls", ".ods", ".numbers"),
        (b"\xd0\xcf\x11\xe0",),
    ),
    ("a Parquet or Arrow table", _SAVE, (".parquet", ".arrow", ".feather"), (b"PAR1\x15", b"ARROW1\0")),
    ("an R data file", "Save it with write.csv.", (".rds", ".rda", ".rdata"), ()),
    ("a zip archive", _UNPACK, (".zip",), (b"PK\x03\x04",)),
)
_TAR_MARK = slice(257, 263)


def check_format(file: str, content: bytes) -> None:
    suffix = ".tar" if content[_TAR_MARK] == b"ustar\0" or file.lower().endswith(".tar.gz") else tables.suffix(file)
    named = [kind for kind in _KINDS if suffix in kind[2]]
    # A workbook is a zip archive too.
    found = named or [kind for kind in _KINDS if content.startswith(kind[3]) and suffix not in tables.EXCEL]
    if found:
        raise HeadscopeError(
            f"{file} is {found[0][0]}. Suites are read from CSV, TSV, Excel (.xlsx), JSON, JSON Lines and text files.",
            found[0][1],
        )
