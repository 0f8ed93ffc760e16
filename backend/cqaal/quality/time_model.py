"""How long a note takes: time to open it, to read it and to mark it, at each person's pace."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import nnls

from cqaal.quality.arrays import Floats, Integers

# For a task, a token, an entity and a detail, until times are known.
USUAL_SECONDS = (10.0, 0.3, 3.0, 2.0)
LEFT_OPEN = 15.0  # a task that took this many times the usual was not being worked on
_STRAY = np.log(2.5)


@dataclass(frozen=True, slots=True)
class TimeModel:
    seconds_per: Floats  # a task, a token, an entity and a detail
    pace: Floats  # (people,): 2 takes twice as long
    details_per_entity: float

    @classmethod
    def fit(
        cls,
        people: int,
        person: Integers,
        tokens: Floats,
        entities: Floats,
        seconds: Floats,
        details: Floats | float = 0,
    ) -> Self:
        """Learn from finished tasks, whose `seconds` may be NaN, zero or hours too long."""
        work = _work(tokens, entities, details)
        details_per_entity = float(work[:, 3].sum() / max(entities.sum(), 1))
        seconds_per = np.array(USUAL_SECONDS)
        timed = (seconds > 0) & (seconds < LEFT_OPEN * (work @ seconds_per))
        person, work, seconds = person[timed], work[timed], seconds[timed]
        for _ in range(2):
            slowness = np.log(seconds / (work @ seconds_per))
            pace = _log_paces(people, person, slowness)
            typical = abs(slowness - pace[person]) < _STRAY
            seconds_per = _seconds_per(work[typical], (seconds / np.exp(pace[person]))[typical])
        slowness = np.log(seconds / (work @ seconds_per))
        return cls(seconds_per, np.exp(_log_paces(people, person, slowness)), details_per_entity)

    def seconds(self, tokens: Floats, entities: Floats, details: Floats | None = None) -> Floats:
        """(notes,), at a pace of 1. Where the details are not known, entities have the usual."""
        details = entities * self.details_per_entity if details is None else details
        return _work(tokens, entities, details) @ self.seconds_per


def _work(tokens: Floats, entities: Floats, details: Floats | float) -> Floats:
    return np.column_stack(np.broadcast_arrays(1.0, tokens, entities, details))


def _log_paces(people: int, person: Integers, slowness: Floats) -> Floats:
    """Each person's median, with the team's as one more task, so that one stray time is no pace."""
    own = [slowness[person == index] for index in range(people)]
    team = float(np.median([0.0, *(np.median(times) for times in own if len(times))]))
    paces = np.array([np.median([team, *times]) for times in own])
    reach = np.array([_STRAY * len(times) ** 2 / 2 for times in own])
    return np.asarray(paces.clip(team - reach, team + reach))


def _seconds_per(work: Floats, seconds: Floats) -> Floats:
    """Least squares on relative errors, drawn toward the usual figures."""
    usual = np.array(USUAL_SECONDS)
    pull = 0.4
    rows = np.vstack([work * usual / seconds[:, None], pull * np.eye(len(usual))])
    factors, _ = nnls(rows, np.concatenate([np.ones(len(work)), np.full(len(usual), pull)]))
    return np.asarray(usual * factors.clip(0.02))
