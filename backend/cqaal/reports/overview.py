"""A project at a glance: its money, its learning curve, and where it is heading."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from cqaal.domain.activity import Activity, WorkerKind
from cqaal.domain.assignments import State
from cqaal.domain.people import Member
from cqaal.domain.versions import ModelVersion
from cqaal.planning.stopping import Advice
from cqaal.reports.status import Money, Work, read_money_and_work
from cqaal.services.context import ProjectContext
from cqaal.services.stopping import learning_curve, stopping_advice
from cqaal.store.notes import NoteCounts
from cqaal.store.passages import PassageCounts
from cqaal.store.queries import Tally
from cqaal.store.reports import Load, RecentWork

PACE_OVER = timedelta(days=14)
INACTIVE_AFTER = timedelta(days=1)
SILENT_AFTER = timedelta(minutes=10)
_FURTHEST_DAYS = 36_500


@dataclass(frozen=True, slots=True)
class Finish:
    day: datetime
    notes_a_day: float
    by_budget: bool  # the money runs out before the notes do


@dataclass(frozen=True, slots=True)
class Overview:
    money: Money
    work: Work
    notes: NoteCounts
    passages: PassageCounts
    has_team: bool
    versions: Sequence[ModelVersion]  # the learning curve's
    advice: Advice
    finish: Finish | None
    inactive: Mapping[str, datetime | None]  # when each last did anything
    activities: Mapping[WorkerKind, Activity]
    worker_is_silent: bool

    def curve(self, label: str | None = None) -> list[tuple[float, float]]:
        """(spent, F1), overall or for one label."""
        scores = [(version.spent, version.scores) for version in self.versions if version.scores]
        if label is None:
            return [(spent, each.overall.f1) for spent, each in scores]
        return [
            (spent, each.by_label[label].f1) for spent, each in scores if label in each.by_label
        ]


def read_overview(context: ProjectContext) -> Overview:
    """From sums alone: loading every open assignment, as `read_status` does, is too slow here."""
    now = context.now()
    with context.reading() as repo:
        members, tallies = repo.people(), repo.annotations.tallies()
        queues = repo.reports.loads(State.QUEUED)
        money, work = read_money_and_work(repo, tallies)
        notes, activities = repo.notes.counts(), repo.activities()
        passages = repo.passages.counts()
        last_active = {name: tallies.get(name, Tally()).last_active for name in members}
        heard = max([repo.project.connected, *(each.updated for each in activities.values())])
        return Overview(
            money=money,
            work=work,
            notes=notes,
            passages=passages,
            has_team=bool(members),
            versions=learning_curve(repo),
            advice=stopping_advice(repo),
            finish=_finish(
                _tasks_left(notes, passages), money, repo.reports.work_since(now - PACE_OVER), now
            ),
            inactive={
                name: moment
                for name, moment in last_active.items()
                if _is_inactive(members[name], queues.get(name), moment, now)
            },
            activities=activities,
            worker_is_silent=now - heard > SILENT_AFTER,
        )


def _is_inactive(
    member: Member, queue: Load | None, last_active: datetime | None, now: datetime
) -> bool:
    left_alone = (
        queue is not None and now - max(queue.since, last_active or queue.since) > INACTIVE_AFTER
    )
    return not member.away and (member.inactive or left_alone)


def _tasks_left(notes: NoteCounts, passages: PassageCounts) -> float:
    """The notes that are not yet cut are taken to be like those that are."""
    each = passages.passages / passages.cut_notes if passages.cut_notes else 1
    begun = notes.annotated * each - passages.labelled if passages.cut_notes else 0
    return notes.to_label * each + max(begun, 0)


def _finish(to_do: float, money: Money, recent: RecentWork, now: datetime) -> Finish | None:
    """At the recent pace. A first busy hour counts as a whole day: nobody labels all night."""
    if recent.began is None or not to_do:
        return None
    notes_a_day = recent.jobs / max((now - recent.began) / timedelta(days=1), 1)
    affordable = to_do
    if money.budget is not None and recent.amount:
        affordable = max(money.budget - money.spent, 0) * recent.jobs / recent.amount
    days = min(min(to_do, affordable) / notes_a_day, _FURTHEST_DAYS)
    return Finish(now + timedelta(days=days), notes_a_day, affordable < to_do)
