"""What the labels of published suites mean."""

import re
import unicodedata

_YES_OR_NO = dict.fromkeys(["1", "true", "yes", "t", "y"], True) | dict.fromkeys(["0", "false", "no", "f", "n"], False)
_GOOD = "good gram grammatical acceptable correct wellformed right ok okay felicitous"
_BAD = "bad ungram ungrammatical unacceptable incorrect illformed wrong infelicitous"
_WORDS = dict.fromkeys(_GOOD.split(), True) | dict.fromkeys(_BAD.split(), False)
_NAME = re.compile(r"(gold)?label|gold|class|judge?ment|grammaticality|acceptability|correctness")


def spelt(label: str) -> str:
    """One spelling for `1` and `1.0`, or `True` and `TRUE`."""
    return re.sub(r"^(\d+)(?:[.,]0+)?(?:e\+?0+)?$", r"\1", unicodedata.normalize("NFKC", label).casefold())


def by_word(label: str) -> bool | None:
    """Whether a word such as `acceptable` says that a sentence is good. None if it is no such word."""
    return _WORDS.get(re.sub(r"[\W_]", "", label.casefold()))


def by_yes_or_no(label: str) -> bool | None:
    return _YES_OR_NO.get(spelt(label))


def yes_means(header: str) -> bool | None:
    """Whether 1 or `true` under this header says that a sentence is good. None if it is no header of labels."""
    key = re.sub(r"[\W_]", "", header.casefold())
    return True if _NAME.fullmatch(key) else by_word(key.removeprefix("is"))
