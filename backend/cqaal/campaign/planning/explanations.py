"""Turning choices into jobs that say why they were made."""

from collections.abc import Iterator, Sequence

import numpy as np

from cqaal.campaign.jobs import DEFAULT_STRATEGY, Candidate, Evidence, Job, Objective, Purpose
from cqaal.campaign.planning.checks import Check, Errand
from cqaal.campaign.planning.desk import Desk
from cqaal.routing import Choice
from cqaal.routing.allowance import Ground
from cqaal.routing.neighbours import nearest
from cqaal.routing.value import Appraisal

_CANDIDATES = 8
_NEIGHBOURS = 3
_ANCHORS = 2000
_AT_ONCE = 2000

_UNSURE = "The model is unsure of this note."
_RANDOM = "This note was drawn at random."
_PER_COST = "{name} has the best record on similar trusted notes for the price."
_BEST = "{name} is the most accurate annotator."
_CHEAPEST = "{name} is the cheapest annotator."
_IN_TURN = "It is {name}'s turn."
_BY_STRATEGY = {
    DEFAULT_STRATEGY: (
        "The model is unsure of phrases here that are common in the pool.",
        "{name} is the best value for it: expected F1 {quality}.",
    ),
    "cqaal": (_UNSURE, _PER_COST),
    "ceal": (_UNSURE, _PER_COST),
    "aq": (_UNSURE, _BEST),
    "rq": (_RANDOM, _BEST),
    "ac": (_UNSURE, _CHEAPEST),
    "rc": (_RANDOM, _CHEAPEST),
    "uncertain": (_UNSURE, _IN_TURN),
    "certain": ("The model is sure of this note.", _IN_TURN),
    "random": (_RANDOM, _IN_TURN),
}
_BY_GROUND = {
    Ground.NEXT_BEST: "The first choice had no room or cost too much, so it goes to {name}.",
    Ground.TRIAL: "{name} is new, and gets a few notes to show their work.",
    Ground.SHARE: "{name} is below the minimum share of the work.",
}
_BY_ERRAND = {
    Errand.FIRST_CHECK: "{name} has not yet been measured against a trusted answer.",
    Errand.CLOSE_CALL: "One more check could change whether {name} is the best value.",
    Errand.PAPER_CHECK: "This strategy has everyone label the trusted notes.",
    Errand.SPOT_CHECK: "A spot check keeps the estimate of {name}'s skill current.",
    Errand.REQUESTED: "A manager asked for a second opinion. {name}'s expected F1 is {quality}.",
    Errand.DOUBLE: "A share of the notes is labelled twice. {name}'s expected F1 is {quality}.",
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
            )
            chosen = evidence.candidates[0]
            purpose = _purpose(desk, pick)
            quality = f"{100 * chosen.quality:.0f} ± {100 * chosen.spread:.0f}"
            reason = _reason(desk, pick, purpose).format(name=chosen.annotator, quality=quality)
            yield Job(
                desk.notes[pick.note].id, chosen.annotator, purpose, chosen.cost, reason, evidence
            )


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
    if note.spans is None or pick.errand is Errand.REQUESTED:
        return Purpose.SECOND_OPINION
    return Purpose.CALIBRATION


def _reason(desk: Desk, pick: Choice | Check, purpose: Purpose) -> str:
    if isinstance(pick, Check):
        return _BY_ERRAND[pick.errand]
    why_note, why_person = _BY_STRATEGY[desk.policy.strategy]
    by_value = desk.policy.strategy == DEFAULT_STRATEGY
    if purpose is Purpose.SECOND_OPINION:
        why_note = "The labels that this note has are doubtful."
    elif desk.survey.labels is None and why_note != _RANDOM:
        why_note = "Cold start: there is no model yet, so this note was picked for variety."
    elif by_value and desk.policy.objective is Objective.CORPUS:
        why_note = "This note fits the money for labelling the corpus."
    if by_value and not desk.tested[pick.person]:
        why_person = "Little is known of {name} yet, so the work is shared out."
    return f"{why_note} {_BY_GROUND.get(pick.ground, why_person)}"
