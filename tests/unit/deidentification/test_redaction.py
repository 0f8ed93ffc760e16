import numpy as np
import pytest

from cqaal.corpus import Span
from cqaal.corpus.tokens import tokenize
from cqaal.deidentification.redaction import identifiers, replaced
from cqaal.taggers import Prediction

LABELS = ("name", "place")
TEXT = "Ana Ruiz Bo of Lugo\nwell"
TAGGED = (Span(0, 3, "name"), Span(9, 11, "name"))


def prediction(doubts):
    """Sure of `TAGGED`, and giving each word in `doubts` that probability of being a place."""
    offsets = tokenize(TEXT)
    marginals = np.zeros((len(offsets), 5), np.float32)
    for token, (start, end) in enumerate(offsets):
        marginals[token, 1] = any(span.start == start for span in TAGGED)
        marginals[token, 3:] = doubts.get(TEXT[start:end], 0) / 2
    marginals[:, 0] = 1 - marginals.sum(axis=1)
    return Prediction(TAGGED, (1.0, 1.0), offsets, marginals)


@pytest.mark.parametrize(
    ("threshold", "redacted"),
    [
        (1, "[name] Ruiz [name] of Lugo\nwell"),
        (0.2, "[name] [name] of Lugo\nwell"),
        (0.05, "[name] [name] of [place]\nwell"),
        (0.001, "[name] [name] of [place]\n[place]"),
    ],
)
def test_a_lower_threshold_replaces_more(threshold, redacted):
    doubts = {"Ruiz": 0.4, "Lugo": 0.1, "well": 0.01}
    spans = identifiers(TEXT, prediction(doubts), LABELS, threshold)
    assert replaced(TEXT, spans, mask=False)[0] == redacted


def test_placeholders_come_with_their_new_offsets():
    text, spans = replaced(TEXT, (Span(0, 8, "name"), Span(15, 19, "place")), mask=False)
    assert [text[start:end] for start, end, _ in spans] == ["[name]", "[place]"]


def test_a_mask_keeps_the_length_and_the_lines():
    spans = (Span(0, 8, "name"), Span(15, 22, "place"))
    assert replaced(TEXT, spans, mask=True) == ("******** Bo of ****\n**ll", spans)
