"""A project at a glance: its status, its learning curve, and where it is heading."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from cqaal.campaign.curve import learning_curve
from cqaal.campaign.records import ModelVersion, State
from cqaal.campaign.reports.source import Spell
from cqaal.campaign.services import Campaign
from cqaal.campaign.status import Person, Status, read_status

PACE_OVER = timedelta(days=14)
IDLE_AFTER = timedelta(days=1)
SILENT_AFTER = timedelta(minutes=10)
_FURTHEST_DAYS = 36_500


@dataclass(frozen=True, slots=True)
class Finish:
    day: datetime
    notes_a_day: float
    by_budget: bool  # the money runs out before the notes do


@dataclass(frozen=True, slots=True)
class Overview:
    status: Status
    versions: Sequence[ModelVersion]  # the learning curve's
    finish: Finish | None
    idle: Sequence[Person]
    worker_is_silent: bool

    def curve(self, label: str | None = None) -> list[tuple[float, float]]:
        """(spent, F1), overall or for one label."""
        scores = [(version.spent, version.scores) for version in self.versions if version.scores]
        if label is None:
            return [(spent, each.overall.f1) for spent, each in scores]
        return [
            (spent, each.by_label[label].f1) for spent, each in scores if label in each.by_label
        ]


def read_overview(campaign: Campaign) -> Overview:
    status, now = read_status(campaign), campaign.now()
    with campaign.reading() as book:
        versions = learning_curve(book)
        spell = book.reports.work_since(now - PACE_OVER)
        waiting_since = {
            name: load.since for name, load in book.reports.loads(State.QUEUED).items()
        }
    idle = [each for each in status.people if _is_idle(each, waiting_since.get(each.name), now)]
    heard = max([status.project.connected, *(each.updated for each in status.activities.values())])
    return Overview(status, versions, _finish(status, spell, now), idle, now - heard > SILENT_AFTER)


def _is_idle(person: Person, waiting_since: datetime | None, now: datetime) -> bool:
    if person.member is None or person.member.away:
        return False
    if person.member.idle or waiting_since is None:
        return person.member.idle
    return now - max(waiting_since, person.tally.last_active or waiting_since) > IDLE_AFTER


def _finish(status: Status, spell: Spell, now: datetime) -> Finish | None:
    """At the recent pace. A first busy hour counts as a whole day: nobody labels all night."""
    to_do: float = status.notes.waiting + status.notes.queued
    if spell.began is None or not to_do:
        return None
    notes_a_day = spell.jobs / max((now - spell.began) / timedelta(days=1), 1)
    affordable = to_do
    if status.money.budget is not None and spell.amount:
        affordable = max(status.money.budget - status.money.spent, 0) * spell.jobs / spell.amount
    days = min(min(to_do, affordable) / notes_a_day, _FURTHEST_DAYS)
    return Finish(now + timedelta(days=days), notes_a_day, affordable < to_do)
