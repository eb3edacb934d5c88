from hypothesis import given
from hypothesis import strategies as st

from headscope.core.data.task import Item, Paradigm


@given(st.integers(12, 199), st.integers(1, 3), st.booleans())
def test_the_halves_of_a_small_paradigm_share_no_sentence(size, repeats, permuted):
    paradigm = Paradigm("p", "q", tuple(Item.pair(f"good {n // repeats}", f"bad {n}") for n in range(size)))
    sentences = [set(), set()]
    for item, half in zip(paradigm.items("attribution", permuted=permuted), paradigm.halves, strict=True):
        sentences[half].update(item.sentences)
    assert all(sentences)
    assert not sentences[0] & sentences[1]
