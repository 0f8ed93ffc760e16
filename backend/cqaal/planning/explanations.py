"""Turning choices into jobs that say why they were made."""

from collections.abc import Iterator, Sequence

import numpy as np

from cqaal.planning.checks import Check
from cqaal.planning.context import PlanningContext
from cqaal.planning.jobs import (
    DEFAULT_STRATEGY,
    Candidate,
    Evidence,
    Job,
    Objective,
    Purpose,
    Reason,
)
from cqaal.planning.round_budget import Choice, Ground
from cqaal.planning.strategies.value import Estimates
from cqaal.quality.neighbours import nearest

_CANDIDATES = 8
_NEIGHBOURS = 3
_ANCHORS = 2000
_AT_ONCE = 2000

_SENTENCES = {
    Reason.TEACHES: "The model is unsure of phrases here that are common in the pool.",
    Reason.UNSURE: "The model is unsure of this note.",
    Reason.SURE: "The model is sure of this note.",
    Reason.RANDOM: "This note was drawn at random.",
    Reason.COLD_START: "Cold start: there is no model yet, so this note was picked for variety.",
    Reason.FITS_CORPUS: "This note fits the money for labelling the corpus.",
    Reason.DOUBTFUL: "The labels that this note has are doubtful.",
    Reason.BEST_VALUE: "{name} is the best value for it: expected F1 {quality}.",
    Reason.BEST_RECORD: "{name} has the best record on similar trusted notes for the price.",
    Reason.MOST_ACCURATE: "Nobody is known to be more accurate than {name}.",
    Reason.CHEAPEST: "Nobody is cheaper than {name}.",
    Reason.IN_TURN: "It is {name}'s turn.",
    Reason.UNTESTED: "Little is known of {name} yet, so the work is shared out.",
    Reason.NEXT_BEST: "The first choice had no room or cost too much, so it goes to {name}.",
    Reason.TRIAL: "{name} is new, and gets a note to show their work.",
    Reason.MINIMUM_SHARE: "{name} is below the minimum share of the work.",
    Reason.FIRST_CHECK: "{name} has not yet been measured against a trusted answer.",
    Reason.CLOSE_CALL: "One more check could change whether {name} is the best value.",
    Reason.PAPER_CHECK: "This strategy has everyone label the trusted notes, {name} too.",
    Reason.SPOT_CHECK: "A spot check keeps the estimate of {name}'s skill current.",
    Reason.REQUESTED: "A manager asked for a second opinion. {name}'s expected F1 is {quality}.",
    Reason.DOUBLE: "A share of the notes is labelled twice. {name}'s expected F1 is {quality}.",
}
_BY_STRATEGY = {
    DEFAULT_STRATEGY: (Reason.TEACHES, Reason.BEST_VALUE),
    "cqaal": (Reason.UNSURE, Reason.BEST_RECORD),
    "ceal": (Reason.UNSURE, Reason.BEST_RECORD),
    "aq": (Reason.UNSURE, Reason.MOST_ACCURATE),
    "rq": (Reason.RANDOM, Reason.MOST_ACCURATE),
    "ac": (Reason.UNSURE, Reason.CHEAPEST),
    "rc": (Reason.RANDOM, Reason.CHEAPEST),
    "uncertain": (Reason.UNSURE, Reason.IN_TURN),
    "certain": (Reason.SURE, Reason.IN_TURN),
    "random": (Reason.RANDOM, Reason.IN_TURN),
}
_BY_GROUND = {
    Ground.NEXT_BEST: Reason.NEXT_BEST,
    Ground.TRIAL: Reason.TRIAL,
    Ground.SHARE: Reason.MINIMUM_SHARE,
}


def explain(context: PlanningContext, picks: Sequence[Choice | Check]) -> Iterator[Job]:
    phrases = context.features.phrases
    labelled = np.flatnonzero(context.existing)[-_ANCHORS:]
    anchors = phrases.vectors(labelled)
    for start in range(0, len(picks), _AT_ONCE):
        some = picks[start : start + _AT_ONCE]
        notes = np.array([pick.note for pick in some])
        estimates = context.estimate(notes)
        indices, cosines = nearest(phrases.vectors(notes), anchors, _NEIGHBOURS + 1)
        for row, pick in enumerate(some):
            near = zip(labelled[indices[row]].tolist(), cosines[row].tolist(), strict=True)
            similar = [
                (context.notes[n].id, cosine) for n, cosine in near if n != pick.note and cosine
            ]
            evidence = Evidence(
                float(pick.merit) if isinstance(pick, Choice) else 0.0,
                _candidates(context, pick, estimates, row),
                tuple(similar[:_NEIGHBOURS]),
                cold_start=context.features.labels is None,
                causes=_causes(context, pick) if isinstance(pick, Choice) else (pick.cause,),
            )
            yield _job(context, pick, evidence)


def _job(context: PlanningContext, pick: Choice | Check, evidence: Evidence) -> Job:
    chosen = evidence.candidates[0]
    reason = " ".join(_SENTENCES[cause] for cause in evidence.causes).format(
        name=chosen.annotator, quality=f"{100 * chosen.quality:.0f} ± {100 * chosen.spread:.0f}"
    )
    note_id = context.notes[pick.note].id
    return Job(note_id, chosen.annotator, _purpose(context, pick), chosen.cost, reason, evidence)


def _candidates(
    context: PlanningContext, pick: Choice | Check, estimates: Estimates, row: int
) -> tuple[Candidate, ...]:
    """The person chosen, then their closest rivals."""
    scores = pick.scores if isinstance(pick, Choice) else np.zeros(len(context.names))
    ranked = np.lexsort((-estimates.quality[row], -scores))
    rivals = ranked[estimates.allowed[row, ranked]][: _CANDIDATES - 1].tolist()
    columns = (estimates.quality[row], estimates.spread[row], estimates.cost[row], scores)
    return tuple(
        Candidate(context.names[person], *(float(column[person]) for column in columns))
        for person in (pick.person, *rivals)
    )


def _purpose(context: PlanningContext, pick: Choice | Check) -> Purpose:
    note = context.notes[pick.note]
    if isinstance(pick, Choice):
        return Purpose.SECOND_OPINION if note.annotations else Purpose.LABEL
    if note.spans is None or pick.cause is Reason.REQUESTED:
        return Purpose.SECOND_OPINION
    return Purpose.CALIBRATION


def _causes(context: PlanningContext, choice: Choice) -> tuple[Reason, Reason]:
    why_note, why_person = _BY_STRATEGY[context.policy.strategy]
    by_value = context.policy.strategy == DEFAULT_STRATEGY
    if context.notes[choice.note].annotations:
        why_note = Reason.DOUBTFUL
    elif context.features.labels is None and why_note is not Reason.RANDOM:
        why_note = Reason.COLD_START
    elif by_value and context.policy.objective is Objective.CORPUS:
        why_note = Reason.FITS_CORPUS
    if by_value and len(context.names) > 1 and not context.tested[choice.person]:
        why_person = Reason.UNTESTED
    return why_note, _BY_GROUND.get(choice.ground, why_person)
