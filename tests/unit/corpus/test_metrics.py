import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2

from cqaal.corpus import score_spans
from cqaal.corpus.tokens import tokenize
from cqaal.taggers.tags import tag_names, tags_to_spans

LABELS = ["drug", "exam"]
NAMES = tag_names(LABELS)
any_tag = st.sampled_from(NAMES)


def spans_of(names):
    tags = np.array([NAMES.index(name) for name in names], dtype=np.int64)
    return tags_to_spans(tags, tokenize("字" * len(names)), LABELS)


@given(st.lists(st.lists(st.tuples(any_tag, any_tag), min_size=1, max_size=12), max_size=5))
def test_scores_equal_seqevals_under_strict_iob2(notes):
    notes.append([("B-drug", "B-drug")])  # seqeval cannot report on no entities
    true, found = ([[pair[side] for pair in note] for note in notes] for side in (0, 1))

    scores = score_spans(map(spans_of, true), map(spans_of, found))
    judged = classification_report(
        true, found, mode="strict", scheme=IOB2, output_dict=True, zero_division=0
    )

    assert set(scores.by_label) == set(judged) - {"micro avg", "macro avg", "weighted avg"}
    for name, score in {"micro avg": scores.overall, **scores.by_label}.items():
        expected = [100 * judged[name][figure] for figure in ("precision", "recall", "f1-score")]
        assert [score.precision, score.recall, score.f1] == pytest.approx(expected)
        assert score.true == judged[name]["support"]


def test_i_tags_without_a_b_tag_match_nothing():
    scores = score_spans([spans_of(["B-drug", "I-drug"])], [spans_of(["I-drug", "I-drug"])])

    assert (scores.overall.correct, scores.overall.true, scores.overall.f1) == (0, 1, 0)
