"""Notes, their entities, and the files that hold them."""

from cqaal.corpus.documents import Document, Holdout
from cqaal.corpus.entities import Entity, Findings, Mention, Relation
from cqaal.corpus.facts import PartScores, score_findings
from cqaal.corpus.metrics import Score, Scores, score_spans
from cqaal.corpus.spans import Span, Spans
from cqaal.corpus.splits import split_by_group

__all__ = [
    "Document",
    "Entity",
    "Findings",
    "Holdout",
    "Mention",
    "PartScores",
    "Relation",
    "Score",
    "Scores",
    "Span",
    "Spans",
    "score_findings",
    "score_spans",
    "split_by_group",
]
