"""What a manager is told about the team: skill, pace and cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from cqaal.corpus import Document
from cqaal.corpus.tokens import count_tokens
from cqaal.planning.jobs import PlanningInput
from cqaal.planning.team import Annotator, Team
from cqaal.quality.time_model import LEFT_OPEN
from cqaal.quality.work_history import WorkHistory


class SkillLevel(NamedTuple):
    """An expected entity F1, from 0 to 1, and its standard error."""

    mean: float
    spread: float


@dataclass(frozen=True, slots=True)
class Assessment:
    name: str
    skill: SkillLevel
    by_label: Mapping[str, SkillLevel]
    tested: bool  # if not, `skill` is only the team's
    accepts_everything: bool


def assess_team(inputs: PlanningInput, team: Team) -> list[Assessment]:
    """One assessment for each member, in the team's order."""
    history = WorkHistory(inputs.notes, inputs.history, (p.name for p in team.annotators))
    overall, by_label = history.skill.overall, history.skill.by_label
    return [
        Assessment(
            annotator.name,
            SkillLevel(float(overall.mean[person]), float(overall.spread[person])),
            {
                label: SkillLevel(*(float(part[person, column]) for part in by_label))
                for label, column in history.labels.items()
            },
            bool(history.skill.tested[person]),
            bool(history.rubber_stamps[person]),
        )
        for person, annotator in enumerate(team.annotators)
    ]


class Prices:
    """What a note would cost in each person's hands, at the pace that they have shown."""

    def __init__(self, inputs: PlanningInput) -> None:
        self._history = WorkHistory(inputs.notes, inputs.history)

    def of(self, text: str, annotator: Annotator) -> float:
        return annotator.price(self.seconds(text) * self.pace(annotator.name))

    def seconds(self, text: str) -> float:
        """At a pace of 1."""
        history, length = self._history, np.array([count_tokens(text)])
        return float(history.time_model.seconds(length, length * history.entities_per_token)[0])

    def usual_seconds(self, texts: Sequence[str]) -> float:
        """For one of these, at the team's usual pace."""
        paces = self._history.time_model.pace
        pace = float(np.median(paces)) if len(paces) else 1.0
        return pace * fmean(map(self.seconds, texts)) if texts else 0.0

    def pace(self, name: str) -> float:
        person = self._history.people.get(name)
        return 1.0 if person is None else float(self._history.time_model.pace[person])


def money_spent(notes: Sequence[Document], team: Team) -> float:
    """What the team's annotations cost. A missing time, or a tab left open, counts as usual."""
    history = WorkHistory(notes, (), (annotator.name for annotator in team.annotators))
    tasks = [task for task in history.tasks if task.person < len(team.annotators)]
    tokens, entities, seconds, details = history.timings(tasks)
    pace = history.time_model.pace[[task.person for task in tasks]]
    usual = history.time_model.seconds(tokens, entities, details) * pace
    paid = np.where(seconds < LEFT_OPEN * usual, seconds, usual).tolist()
    return sum(team.annotators[t.person].price(s) for t, s in zip(tasks, paid, strict=True))
