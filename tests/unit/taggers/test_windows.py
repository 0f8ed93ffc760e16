import pytest
from hypothesis import given
from hypothesis import strategies as st

from cqaal.corpus.tokens import tokenize
from cqaal.taggers.windows import cut_windows, pauses_after


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("无发热。有咳嗽，无痰", ["无发热。", "有咳嗽，无痰"]),
        ("无发热，有咳嗽及咳痰", ["无发热，", "有咳嗽及咳痰"]),
        ("一二三四五六七八九十", ["一二三四五六七八", "九十"]),
        ("She is well, at 36.5 since noon", ["She is well,", "at 36.5 since noon"]),
        ("短。句", ["短。句"]),
    ],
)
def test_a_window_ends_at_its_strongest_pause(text, expected):
    offsets = tokenize(text)
    windows = cut_windows(pauses_after(text, offsets), 8)

    assert [text[offsets[first, 0] : offsets[stop - 1, 1]] for first, stop in windows] == expected


@given(st.text("痛a1 ，。.\n", max_size=200), st.integers(1, 20))
def test_windows_hold_each_token_once(text, size):
    offsets = tokenize(text)
    windows = cut_windows(pauses_after(text, offsets), size)

    assert [token for window in windows for token in range(*window)] == list(range(len(offsets)))
    assert all(0 < stop - first <= size for first, stop in windows)
