"""Which scripts a tokenizer does not know."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

lazy from tokenizers import Tokenizer

FEWEST_LETTERS = 0.01
"""The share of all letters below which a script is only a stray symbol."""
MOST_UNKNOWN = 0.2
MOST_TOKENS = {"letter": 0.9, "syllable": 1.5}
"""For each character. One of Chinese, Japanese or Korean is a syllable, and may rightly be a token of its own."""
_UNKNOWN = ("[UNK]", "<unk>")
_NAMES = {"Cjk": "Chinese"}


def unknown_scripts(tokenizer: Tokenizer, sentences: Sequence[str]) -> list[str]:
    """What the tokenizer does with each script that it has no words in, as the end of a sentence about it."""
    letters, unknown, tokens, syllabic = Counter[str](), Counter[str](), Counter[str](), set[str]()
    unknown_ids = set(map(tokenizer.token_to_id, _UNKNOWN))
    for sentence in dict.fromkeys(sentences):
        scripts = [_script(char) for char in sentence]
        letters.update(filter(None, scripts))
        syllabic.update(_script(char) for char in sentence if unicodedata.east_asian_width(char) == "W")
        encoding = tokenizer.encode(sentence, add_special_tokens=False)
        for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            covered = list(filter(None, scripts[start:end]))
            tokens.update(covered[:1])
            if token in unknown_ids:
                unknown.update(covered)
    faults = []
    for script, count in letters.items():
        if count < FEWEST_LETTERS * letters.total():
            continue
        if (share := unknown[script] / count) > MOST_UNKNOWN:
            faults.append(f"does not know {share:.0%} of the text in the {script} script")
        elif tokens[script] / count > MOST_TOKENS["syllable" if script in syllabic else "letter"]:
            faults.append(f"does not know the {script} script, and spells its words out in letters or bytes")
    return faults


def _script(char: str) -> str:
    """Unicode's name for a letter begins with its script. Empty for what is no letter."""
    name = unicodedata.name(char, "").partition(" ")[0].title() if char.isalpha() else ""
    return _NAMES.get(name, name)
