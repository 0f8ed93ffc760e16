from hypothesis import given
from hypothesis import strategies as st

from cqaal.corpus import Document, split_by_group


@given(st.lists(st.sampled_from([None, *"abcdefgh"]), max_size=30), st.integers(0, 9))
def test_a_split_keeps_every_note_once_and_every_group_whole(groups, seed):
    notes = [Document(str(number), "text", group=group) for number, group in enumerate(groups)]
    parts = split_by_group(notes, (1, 1, 3), seed)
    assert sorted((note for part in parts for note in part), key=lambda n: int(n.id)) == notes
    for group in set(groups) - {None}:
        assert sum(any(note.group == group for note in part) for part in parts) == 1


def test_shares_count_groups():
    notes = [Document(str(number), "text", group=str(number // 3)) for number in range(30)]
    assert [len(part) for part in split_by_group(notes, (4, 1))] == [24, 6]
