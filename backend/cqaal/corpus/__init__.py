"""Notes, their entities, and the files that hold them."""

from cqaal.corpus.documents import Document, Holdout, Span, Spans
from cqaal.corpus.metrics import Score, Scores, score_spans
from cqaal.corpus.splits import split_by_group

__all__ = [
    "Document",
    "Holdout",
    "Score",
    "Scores",
    "Span",
    "Spans",
    "score_spans",
    "split_by_group",
]
