"""A model version's record, and its scores with what they were measured on."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from cqaal.corpus import Scores, Span
from cqaal.corpus.facts import PartScores
from cqaal.domain.records import KeyedRecord


class Scoring(StrEnum):
    EVALUATION = "evaluation"  # on the evaluation notes
    CROSS_VALIDATION = "cross-validation"  # on bought labels, for want of evaluation notes


class Slip(StrEnum):
    MISSED = "missed"
    INVENTED = "invented"
    EDGES = "edges"
    LABEL = "label"


@dataclass(frozen=True, slots=True)
class Mistake:
    """An example of where a model errs, as offsets."""

    note_key: int
    kind: Slip
    true: Span | None
    found: Span | None


@dataclass(eq=False, kw_only=True)
class ModelVersion(KeyedRecord):
    """One set of weights. Its row outlives its files, as a point of the learning curve."""

    name: str
    created: datetime
    fingerprint: str  # of all that it was fitted to and scored on
    pre_annotator: str
    notes: int = 0
    entities: int = 0
    spent: float = 0.0
    seconds: float = 0.0
    scores: Scores | None = None  # the learner's
    pre_annotator_scores: Scores | None = None  # where that is another model
    part_scores: tuple[PartScores, ...] = ()  # the learner's, where the notes have details
    mistakes: tuple[Mistake, ...] = ()  # a few for each label, while it has its files
    scoring: Scoring | None = None
    scored_notes: int | None = None  # how many notes the scores rest on
    f1_lower_bound: float | None = None  # of the learner's overall F1
    rejected: bool = False  # clearly worse than the published version
    pruned: bool = False
