"""What a manager is told about the team: skill, pace and cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cqaal.corpus import Document
from cqaal.planning.jobs import Situation
from cqaal.planning.team import Annotator, Team
from cqaal.quality.time_model import LEFT_OPEN
from cqaal.quality.work_history import Record


@dataclass(frozen=True, slots=True)
class Ability:
    """An expected entity F1, from 0 to 1, and its standard error."""

    mean: float
    spread: float


@dataclass(frozen=True, slots=True)
class Assessment:
    name: str
    skill: Ability
    by_label: Mapping[str, Ability]
    tested: bool  # if not, `skill` is only the team's
    tasks: int
    checks: int  # tasks that could be compared with a trusted answer
    seconds_per_note: float  # their pace, on a note of the project's mean length
    accepts_everything: bool


def assess_team(situation: Situation, team: Team) -> list[Assessment]:
    """One assessment for each member, in the team's order."""
    record = Record(situation.notes, situation.history, (p.name for p in team.annotators))
    overall, by_label = record.skill.overall, record.skill.by_label
    length = sum(len(note.text) for note in situation.notes) / max(len(situation.notes), 1)
    seconds = _seconds(record, length) * record.effort.pace
    tasks, checks = record.count(), record.count(record.checked)
    return [
        Assessment(
            annotator.name,
            Ability(float(overall.mean[person]), float(overall.spread[person])),
            {
                label: Ability(*(float(part[person, column]) for part in by_label))
                for label, column in record.labels.items()
            },
            bool(record.skill.tested[person]),
            int(tasks[person]),
            int(checks[person]),
            float(seconds[person]),
            bool(record.idle[person]),
        )
        for person, annotator in enumerate(team.annotators)
    ]


class Prices:
    """What a note would cost in each person's hands, at the pace that they have shown."""

    def __init__(self, situation: Situation) -> None:
        self._record = Record(situation.notes, situation.history)

    def of(self, text: str, annotator: Annotator) -> float:
        record = self._record
        person = record.people.get(annotator.name)
        pace = 1.0 if person is None else float(record.effort.pace[person])
        return annotator.price(_seconds(record, len(text)) * pace)


def money_spent(notes: Sequence[Document], team: Team) -> float:
    """What the team's annotations cost. A missing time, or a tab left open, counts as usual."""
    record = Record(notes, (), (annotator.name for annotator in team.annotators))
    tasks = [task for task in record.tasks if task.person < len(team.annotators)]
    characters, entities, seconds = record.timings(tasks)
    pace = record.effort.pace[[task.person for task in tasks]]
    usual = record.effort.seconds(characters, entities) * pace
    paid = np.where(seconds < LEFT_OPEN * usual, seconds, usual).tolist()
    return sum(team.annotators[t.person].price(s) for t, s in zip(tasks, paid, strict=True))


def _seconds(record: Record, characters: float) -> float:
    length = np.array([characters])
    return float(record.effort.seconds(length, length * record.entities_per_character)[0])
