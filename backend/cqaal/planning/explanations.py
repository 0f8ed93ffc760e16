"""Turning choices into jobs that say why they were made."""

from collections.abc import Iterator, Sequence

import numpy as np

from cqaal.planning.checks import Check
from cqaal.planning.context import Desk
from cqaal.planning.jobs import (
    DEFAULT_STRATEGY,
    Candidate,
    Cause,
    Evidence,
    Job,
    Objective,
    Purpose,
)
from cqaal.planning.round_budget import Choice, Ground
from cqaal.planning.strategies.value import Appraisal
from cqaal.quality.neighbours import nearest

_CANDIDATES = 8
_NEIGHBOURS = 3
_ANCHORS = 2000
_AT_ONCE = 2000

_SENTENCES = {
    Cause.TEACHES: "The model is unsure of phrases here that are common in the pool.",
    Cause.UNSURE: "The model is unsure of this note.",
    Cause.SURE: "The model is sure of this note.",
    Cause.RANDOM: "This note was drawn at random.",
    Cause.COLD_START: "Cold start: there is no model yet, so this note was picked for variety.",
    Cause.FITS_CORPUS: "This note fits the money for labelling the corpus.",
    Cause.DOUBTFUL: "The labels that this note has are doubtful.",
    Cause.BEST_VALUE: "{name} is the best value for it: expected F1 {quality}.",
    Cause.BEST_RECORD: "{name} has the best record on similar trusted notes for the price.",
    Cause.MOST_ACCURATE: "Nobody is known to be more accurate than {name}.",
    Cause.CHEAPEST: "Nobody is cheaper than {name}.",
    Cause.IN_TURN: "It is {name}'s turn.",
    Cause.UNTESTED: "Little is known of {name} yet, so the work is shared out.",
    Cause.NEXT_BEST: "The first choice had no room or cost too much, so it goes to {name}.",
    Cause.TRIAL: "{name} is new, and gets a note to show their work.",
    Cause.MINIMUM_SHARE: "{name} is below the minimum share of the work.",
    Cause.FIRST_CHECK: "{name} has not yet been measured against a trusted answer.",
    Cause.CLOSE_CALL: "One more check could change whether {name} is the best value.",
    Cause.PAPER_CHECK: "This strategy has everyone label the trusted notes, {name} too.",
    Cause.SPOT_CHECK: "A spot check keeps the estimate of {name}'s skill current.",
    Cause.REQUESTED: "A manager asked for a second opinion. {name}'s expected F1 is {quality}.",
    Cause.DOUBLE: "A share of the notes is labelled twice. {name}'s expected F1 is {quality}.",
}
_BY_STRATEGY = {
    DEFAULT_STRATEGY: (Cause.TEACHES, Cause.BEST_VALUE),
    "cqaal": (Cause.UNSURE, Cause.BEST_RECORD),
    "ceal": (Cause.UNSURE, Cause.BEST_RECORD),
    "aq": (Cause.UNSURE, Cause.MOST_ACCURATE),
    "rq": (Cause.RANDOM, Cause.MOST_ACCURATE),
    "ac": (Cause.UNSURE, Cause.CHEAPEST),
    "rc": (Cause.RANDOM, Cause.CHEAPEST),
    "uncertain": (Cause.UNSURE, Cause.IN_TURN),
    "certain": (Cause.SURE, Cause.IN_TURN),
    "random": (Cause.RANDOM, Cause.IN_TURN),
}
_BY_GROUND = {
    Ground.NEXT_BEST: Cause.NEXT_BEST,
    Ground.TRIAL: Cause.TRIAL,
    Ground.SHARE: Cause.MINIMUM_SHARE,
}


def explain(desk: Desk, picks: Sequence[Choice | Check]) -> Iterator[Job]:
    phrases = desk.survey.phrases
    labelled = np.flatnonzero(desk.existing)[-_ANCHORS:]
    anchors = phrases.vectors(labelled)
    for start in range(0, len(picks), _AT_ONCE):
        some = picks[start : start + _AT_ONCE]
        notes = np.array([pick.note for pick in some])
        appraisal = desk.appraise(notes)
        indices, cosines = nearest(phrases.vectors(notes), anchors, _NEIGHBOURS + 1)
        for row, pick in enumerate(some):
            near = zip(labelled[indices[row]].tolist(), cosines[row].tolist(), strict=True)
            similar = [
                (desk.notes[n].id, cosine) for n, cosine in near if n != pick.note and cosine
            ]
            evidence = Evidence(
                float(pick.merit) if isinstance(pick, Choice) else 0.0,
                _candidates(desk, pick, appraisal, row),
                tuple(similar[:_NEIGHBOURS]),
                cold_start=desk.survey.labels is None,
                causes=_causes(desk, pick) if isinstance(pick, Choice) else (pick.cause,),
            )
            yield _job(desk, pick, evidence)


def _job(desk: Desk, pick: Choice | Check, evidence: Evidence) -> Job:
    chosen = evidence.candidates[0]
    reason = " ".join(_SENTENCES[cause] for cause in evidence.causes).format(
        name=chosen.annotator, quality=f"{100 * chosen.quality:.0f} ± {100 * chosen.spread:.0f}"
    )
    note_id = desk.notes[pick.note].id
    return Job(note_id, chosen.annotator, _purpose(desk, pick), chosen.cost, reason, evidence)


def _candidates(
    desk: Desk, pick: Choice | Check, appraisal: Appraisal, row: int
) -> tuple[Candidate, ...]:
    """The person chosen, then their closest rivals."""
    scores = pick.scores if isinstance(pick, Choice) else np.zeros(len(desk.names))
    ranked = np.lexsort((-appraisal.quality[row], -scores))
    rivals = ranked[appraisal.allowed[row, ranked]][: _CANDIDATES - 1].tolist()
    columns = (appraisal.quality[row], appraisal.spread[row], appraisal.cost[row], scores)
    return tuple(
        Candidate(desk.names[person], *(float(column[person]) for column in columns))
        for person in (pick.person, *rivals)
    )


def _purpose(desk: Desk, pick: Choice | Check) -> Purpose:
    note = desk.notes[pick.note]
    if isinstance(pick, Choice):
        return Purpose.SECOND_OPINION if note.annotations else Purpose.LABEL
    if note.spans is None or pick.cause is Cause.REQUESTED:
        return Purpose.SECOND_OPINION
    return Purpose.CALIBRATION


def _causes(desk: Desk, choice: Choice) -> tuple[Cause, Cause]:
    why_note, why_person = _BY_STRATEGY[desk.policy.strategy]
    by_value = desk.policy.strategy == DEFAULT_STRATEGY
    if desk.notes[choice.note].annotations:
        why_note = Cause.DOUBTFUL
    elif desk.survey.labels is None and why_note is not Cause.RANDOM:
        why_note = Cause.COLD_START
    elif by_value and desk.policy.objective is Objective.CORPUS:
        why_note = Cause.FITS_CORPUS
    if by_value and len(desk.names) > 1 and not desk.tested[choice.person]:
        why_person = Cause.UNTESTED
    return why_note, _BY_GROUND.get(choice.ground, why_person)
