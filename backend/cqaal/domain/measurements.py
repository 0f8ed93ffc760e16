"""A version's scores, each with the model and the notes that it was measured on."""

from dataclasses import dataclass

from cqaal.corpus import Score
from cqaal.domain.versions import ModelVersion, Scoring
from cqaal.taggers import LEARNER, NGRAM_MODEL

SAVED_MODEL = "saved-model"  # the user's own, which may be of any kind
POOLED, TAUGHT = f"{LEARNER}+pool", f"{LEARNER}+teacher"


@dataclass(frozen=True, slots=True)
class Measurement:
    model: str
    score: Score
    scoring: Scoring
    notes: int | None  # None where they were not counted
    lower_bound: float | None = None


def measurements(version: ModelVersion) -> list[Measurement]:
    """The first is the learning curve's point. Cross-validation fits n-gram models only."""
    if version.scores is None or version.scoring is None:
        return []
    model, notes = LEARNER if version.notes else SAVED_MODEL, version.scored_notes
    if version.scoring is Scoring.CROSS_VALIDATION:
        model, notes = NGRAM_MODEL, version.notes
    found = [
        Measurement(model, version.scores.overall, version.scoring, notes, version.f1_lower_bound)
    ]
    if scores := version.pre_annotator_scores:
        found.append(Measurement(version.pre_annotator, scores.overall, version.scoring, notes))
    return found
