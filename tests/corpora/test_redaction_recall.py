import pytest

from benchmarks.redaction import CASES, STRUCTURED, coverage, removed
from cqaal.corpus.formats import read_corpus
from cqaal.taggers import Example, train


@pytest.fixture(scope="module")
def unseen(data):
    return read_corpus(data / "meddocan/dev.jsonl")


def test_meddocans_identifiers_are_removed_in_any_letter_case(data, unseen, tmp_path):
    notes = read_corpus(data / "meddocan/train.jsonl")
    train([Example(note.text, note.spans) for note in notes]).save(tmp_path)
    written, *others = (coverage(unseen, removed(unseen, tmp_path, case=c)) for c in CASES.values())
    assert written.recall > 99.4
    assert written.precision > 92
    assert min(each.recall for each in others) > 98.5
    assert min(each.precision for each in others) > 85


def test_structured_identifiers_are_removed_with_no_model(unseen):
    found = removed(unseen)
    assert min(coverage(unseen, found, p).whole_identifiers for p in STRUCTURED.values()) >= 99
