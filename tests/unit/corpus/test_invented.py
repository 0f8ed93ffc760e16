from itertools import pairwise

import pytest

from cqaal.corpus.invented import LABELS, invented_notes
from cqaal.corpus.tokens import tokenize
from cqaal.errors import InputError


@pytest.fixture(scope="module", params=["zh", "en"])
def notes(request):
    return invented_notes(600, request.param)


def mentions(notes):
    return [note.text[start:end] for note in notes for start, end, _ in note.spans]


def test_every_note_says_that_it_is_invented(notes):
    assert all(
        "虚构" in note.text[:8] or note.text.lower().startswith("invented") for note in notes
    )


def test_entities_are_ordered_and_lie_on_token_edges(notes):
    off_edge = 0
    for note in notes:
        starts, ends = map(set, tokenize(note.text).T.tolist())
        off_edge += sum(span.start not in starts or span.end not in ends for span in note.spans)
        assert all(left.end <= right.start for left, right in pairwise(note.spans))
    assert off_edge == 0


def test_all_labels_occur_and_a_few_notes_have_none(notes):
    assert {span.label for note in notes for span in note.spans} == set(LABELS)
    assert 0.01 < sum(note.spans == () for note in notes) / len(notes) < 0.1


def test_new_mentions_still_turn_up_after_hundreds_of_notes(notes):
    seen, later = set(mentions(notes[:500])), mentions(notes[500:])
    assert 0.05 < sum(mention not in seen for mention in later) / len(later) < 0.4


def test_ids_are_unique_and_patients_have_several_notes(notes):
    assert len({note.id for note in notes}) == len(notes)
    assert 2 < len(notes) / len({note.group for note in notes}) < 4


def test_a_seed_fixes_the_notes_and_a_larger_count_appends():
    assert invented_notes(30, seed=1)[:10] == invented_notes(10, seed=1)
    assert mentions(invented_notes(10, seed=1)) != mentions(invented_notes(10, seed=2))


def test_an_unknown_language_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match="zh or en, not in 'sv'"):
        invented_notes(1, "sv")
