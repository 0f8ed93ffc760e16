import pytest
from hypothesis import given
from hypothesis import strategies as st

from cqaal.corpus.tokens import tokenize


def words(text):
    return [text[start:end] for start, end in tokenize(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("头痛三天", ["头", "痛", "三", "天"]),
        ("Náusea por cisplatino.", ["Náusea", "por", "cisplatino", "."]),
        ("查CT示36.5℃", ["查", "CT", "示", "36", ".", "5", "℃"]),
        ("HbA1c 7%", ["HbA", "1", "c", "7", "%"]),
        ("Dx:\r\n\r\nasthma", ["Dx", ":", "\r\n\r\n", "asthma"]),
        ("\ufeffna\u0301usea", ["na\u0301usea"]),
        ("🤒❤\ufe0ffever", ["🤒", "❤\ufe0f", "fever"]),
        ("𠮷𠮷 x", ["𠮷", "𠮷", "x"]),
        (" \t\u3000\xa0", []),
        ("", []),
    ],
)
def test_tokens_suit_the_script(text, expected):
    assert words(text) == expected


@given(st.text(st.characters(exclude_categories=["M"]) | st.sampled_from("ab1 \n痛\ud800")))
def test_tokens_hold_each_visible_character_once_and_in_order(text):
    def visible(characters):
        return [c for c in characters if not c.isspace() and c not in "\u200b\ufeff"]

    offsets = tokenize(text)

    assert visible("".join(words(text))) == visible(text)
    assert (offsets[:, 0] < offsets[:, 1]).all()
    assert (offsets[:-1, 1] <= offsets[1:, 0]).all()
