"""Simulated annotators who work their queues through Label Studio's API."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from cqaal.demo.stage import Stage
from cqaal.demo.workbench import Workbench
from cqaal.domain.measurements import measurements
from cqaal.labelstudio.api import Api
from cqaal.reports.status import Status
from cqaal.simulated_annotators import SimulatedAnnotator


@dataclass(frozen=True, slots=True)
class RoundResult:
    f1: float  # of the published version, on the held-out notes
    scored_model: str | None
    scored_notes: int | None
    spent: float  # so far
    labelled: dict[str, int]  # in this round


def simulate_rounds(stage: Stage, rounds: int) -> Iterator[RoundResult]:
    """In a round, each person does as many tasks as stood in their queue when it began."""
    status = stage.settled()
    benches = workbenches(stage)
    for _ in range(rounds):
        before = {person.name: person for person in status.people}
        answers = _answers(status)
        for person in stage.team:
            name = person.terms.name
            answers += _work(stage, person, benches[name], before[name].queued)
        status = stage.settled(partial(_has_recorded, answers))
        measured = next(iter(measurements(status.published)), None) if status.published else None
        yield RoundResult(
            f1=round(measured.score.f1, 2) if measured else 0.0,
            scored_model=measured.model if measured else None,
            scored_notes=measured.notes if measured else None,
            spent=round(status.money.spent, 2),
            labelled={
                person.name: person.tally.submitted - before[person.name].tally.submitted
                for person in status.people
            },
        )


def workbenches(stage: Stage) -> dict[str, Workbench]:
    views = {each.name: each.member.view_id or 0 for each in stage.settled().people if each.member}
    return {
        login.email: Workbench(
            Api(stage.label_studio.url, login.token), stage.context.project_id, views[login.email]
        )
        for login in stage.logins
    }


def _work(stage: Stage, person: SimulatedAnnotator, bench: Workbench, tasks: int) -> int:
    for done in range(tasks):
        task = bench.next_task()
        if task is None:
            return done
        if answer := stage.notes.answer_to(task.text):
            spans, seconds = person.annotate(answer, task.shown)
            bench.submit(task, person.detail(answer, spans, bench.schema), seconds)
        else:  # the corpus has no answer to imitate
            bench.submit(task, (), 0, skip=True)
    return tasks


def _has_recorded(answers: int, status: Status) -> bool:
    return _answers(status) >= answers


def _answers(status: Status) -> int:
    return sum(person.tally.submitted + person.tally.skipped for person in status.people)
