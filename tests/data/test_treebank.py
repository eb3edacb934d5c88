import pytest

from headscope.core.data.treebank import Treebank
from headscope.core.errors import HeadscopeError

PLAIN = """1 Owls _ NOUN _ _ 2 nsubj _ CorrectSpaceAfter=No
2 hoot _ VERB _ _ 0 root _ A=b|SpaceAfter=No
3 . _ PUNCT _ _ 2 punct _ _
""".replace(" ", "\t")


def sentences(text):
    return list(Treebank("t", "", {"t.conllu": text.encode()}).sentences())


def test_only_space_after_itself_closes_a_gap():
    assert sentences(PLAIN)[0].text == "Owls hoot."


def test_conllu_plus_is_read_by_its_own_columns():
    header = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC PARSEME:MWE\n"
    assert sentences(header + PLAIN.replace("\n", "\t*\n")) == sentences(PLAIN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN.replace("Owls", "_").replace("hoot", "_").replace(".", "_"), "withheld"),
        (PLAIN.replace("2\tnsubj", "_\t_"), "Line 1 .* no dependency tree"),
        ("# global.columns = ID FORM UPOS\n1\tOwls\tNOUN\n", "CoNLL-U Plus, and lacks these columns: HEAD, DEPREL"),
    ],
)
def test_a_treebank_that_cannot_be_used_says_why(text, cause):
    with pytest.raises(HeadscopeError, match=cause):
        sentences(text)
