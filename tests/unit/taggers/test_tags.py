import numpy as np
import pytest

from cqaal.corpus import Span
from cqaal.corpus.tokens import tokenize
from cqaal.taggers.tags import legal_steps, spans_to_tags, tag_names, tags_to_spans

LABELS = ["symptom", "drug"]
NAMES = tag_names(LABELS)


def tags_of(text, *spans):
    tags = spans_to_tags([Span(*span) for span in spans], tokenize(text), LABELS)
    return " ".join(NAMES[tag] for tag in tags)


def spans_of(text, names):
    tags = np.array([NAMES.index(name) for name in names.split()], dtype=np.int64)
    return tags_to_spans(tags, tokenize(text), LABELS)


def test_neighbouring_entities_of_one_label_stay_two():
    spans = ((0, 2, "symptom"), (2, 4, "symptom"))

    assert tags_of("头痛头晕", *spans) == "B-symptom I-symptom B-symptom I-symptom"
    assert spans_of("头痛头晕", tags_of("头痛头晕", *spans)) == spans


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([(3, 10, "drug")], "O B-drug O"),
        ([(2, 11, "drug")], "O B-drug O"),  # spaces at its edges
        ([(5, 8, "drug")], "O B-drug O"),  # part of a word
        ([(2, 3, "drug")], "O O O"),  # only a space
        ([(3, 10, "dose")], "O O O"),  # another label
        ([(3, 10, "drug"), (3, 16, "symptom")], "O B-symptom I-symptom"),
        ([(3, 6, "drug"), (6, 16, "symptom")], "O B-drug B-symptom"),
    ],
)
def test_spans_that_miss_the_token_edges_still_give_legal_tags(spans, expected):
    assert tags_of("on aspirin daily", *spans) == expected


def test_only_a_b_tag_starts_an_entity():
    assert spans_of("a b c", "I-drug I-drug O") == ()
    assert spans_of("a b c", "B-drug I-symptom I-symptom") == ((0, 1, "drug"),)
    assert spans_of("", "") == ()


def test_an_i_tag_may_only_follow_its_own_label():
    illegal = {(NAMES[a], NAMES[b]) for a, b in np.argwhere(~legal_steps(len(NAMES)))}

    assert illegal == {
        *((before, "I-symptom") for before in ("O", "B-drug", "I-drug")),
        *((before, "I-drug") for before in ("O", "B-symptom", "I-symptom")),
    }
