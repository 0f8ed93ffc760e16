"""Turning choices into jobs that say why they were made."""

from collections.abc import Iterator, Sequence

import numpy as np

from cqaal.planning.checks import Check
from cqaal.planning.context import PlanningContext
from cqaal.planning.estimates import Estimates
from cqaal.planning.jobs import Candidate, Evidence, Job, Purpose, Reason
from cqaal.planning.round_budget import Choice
from cqaal.planning.strategies import strategy_named
from cqaal.quality.neighbours import nearest

_CANDIDATES = 8
_NEIGHBOURS = 3
_ANCHORS = 2000
_AT_ONCE = 2000


def explain(context: PlanningContext, picks: Sequence[Choice | Check]) -> Iterator[Job]:
    phrases, strategy = context.features.phrases, strategy_named(context.policy.strategy)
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
                causes=strategy.reasons(context, pick)
                if isinstance(pick, Choice)
                else (pick.cause,),
            )
            yield _job(context, pick, evidence)


def _job(context: PlanningContext, pick: Choice | Check, evidence: Evidence) -> Job:
    chosen = evidence.candidates[0]
    f1 = f"{100 * chosen.quality:.0f} ± {100 * chosen.spread:.0f}"
    sentences = " ".join(each.sentence for each in evidence.causes)
    reason = sentences % {"name": chosen.annotator, "f1": f1}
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
    if isinstance(pick, Choice) or pick.cause is Reason.SKIPPED:
        return Purpose.LABEL
    if note.spans is None or pick.cause is Reason.REQUESTED:
        return Purpose.SECOND_OPINION
    return Purpose.CALIBRATION
