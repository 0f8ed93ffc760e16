import numpy as np
import pytest

from cqaal.campaign.planning import survey_pool
from cqaal.corpus import Document
from cqaal.routing.coverage import Coverage

TEXTS = ["chest pain at dawn", "chest pain at dawn", "itchy rash on both arms", ""]
NONE, FIRST = np.zeros(0, dtype=int), np.array([0])


def freshness(trust):
    """For the notes after the first, to its author and to somebody else."""
    phrases = survey_pool([Document(str(n), text) for n, text in enumerate(TEXTS)], None).phrases
    coverage = Coverage(phrases, FIRST, np.array([trust]), NONE)
    return coverage.freshness(np.array([1, 2, 3]), [FIRST, NONE])


def test_a_labelled_phrase_gains_more_from_somebody_else_than_from_its_author():
    twin, unlike, empty = freshness(trust=1.0)
    assert twin == pytest.approx([2 / 3, 2 / 1.4])
    assert [*unlike, *empty] == pytest.approx([1] * 4)


def test_worthless_labels_make_no_phrase_stale():
    assert freshness(trust=0.0) == pytest.approx(1)
