"""A project's status as text, and as JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from rich.table import Table

from cqaal.console import messages, results
from cqaal.corpus.metrics import ENOUGH_NOTES, MATCHING_RULE
from cqaal.domain.activity import Step
from cqaal.domain.drafts import preferred
from cqaal.domain.measurements import Measurement, measurements
from cqaal.domain.versions import ModelVersion, Scoring
from cqaal.errors import LabelStudioError
from cqaal.planning.jobs import WaitReason
from cqaal.reports.decisions import describe_decisions
from cqaal.reports.status import Person, Status, personal_links, queue_links
from cqaal.services.context import ProjectContext
from cqaal.services.models import pre_annotator_failure
from cqaal.services.pre_annotation import reports_of

_SCORED_ON = {
    Scoring.EVALUATION: "on {} evaluation notes",
    Scoring.CROSS_VALIDATION: "cross-validated on bought labels of {} notes",
}


def print_status(context: ProjectContext, status: Status) -> None:
    project = status.project
    results.print(f"Project {project.id}: {project.title} (round {project.round})", style="bold")
    for line in (*_notes(status), _money(status), *_model(context, status), *_worker(status)):
        results.print(line)
    if status.to_decide:
        results.print(f"{describe_decisions(status.to_decide)}; see `cqaal decide`.", style="bold")
    table = Table("Annotator", "Queued", "Done", "Skipped", "Earned", box=None, pad_edge=False)
    table.columns[0].overflow = "fold"
    for person in status.people:
        tally = person.tally
        figures = person.queued, tally.submitted, tally.skipped, f"{tally.amount:.2f}"
        table.add_row(person.name + _remark(person), *map(str, figures))
    if status.people:
        results.print(table)
    for name, link in _links(context).items():
        results.print(f"{name}  {link}")
    print_personal_links(context)


def print_personal_links(context: ProjectContext) -> None:
    if links := personal_links(context):
        messages.print("Their own pages, which lead there, show their progress and never change:")
    for name, link in links.items():
        messages.print(f"  {name}  {link}")


def status_figures(context: ProjectContext, status: Status) -> dict[str, Any]:
    project, model, links = status.project, status.published, _links(context)
    pages = personal_links(context)
    return {
        "project": project.id,
        "title": project.title,
        "round": project.round,
        "notes": asdict(status.notes),
        "tasks": asdict(status.work),
        "archived": project.options.archived,
        "deleted_in_label_studio": project.missing,
        "passages": status.passages._asdict(),
        "waiting_reason": project.waiting_reason,
        "to_decide": dict(status.to_decide),
        **asdict(status.money),
        "model": model and _model_figures(model),
        "pre_annotator_failure": pre_annotator_failure(context),
        "sources": {
            each.name: {"f1": each.score.f1, "own_f1": each.own_score.f1, "notes": each.notes}
            | {"shown": each.name in preferred([each]), "error": each.error}
            for each in reports_of(context.services, project)
        },
        "rejected": status.latest.name if status.latest and status.latest.rejected else None,
        "annotators": {
            person.name: {
                "queued": person.queued,
                "submitted": person.tally.submitted,
                "skipped": person.tally.skipped,
                "amount": person.tally.amount,
                "link": links.get(person.name),
                "page": pages.get(person.name),
            }
            for person in status.people
        },
        "errors": [activity.error for activity in status.activities.values() if activity.error],
    }


def _notes(status: Status) -> Iterator[str]:
    counts = {kind.replace("_", " "): n for kind, n in asdict(status.notes).items() if n}
    yield f"Notes: {', '.join(f'{n} {kind}' for kind, n in counts.items()) or 'none'}"
    work = status.work
    yield (
        f"Tasks: {work.done} done, on {work.notes} notes; "
        f"{work.queued} in queues; {work.proposed} to approve"
    )
    if status.project.missing:
        yield "The project was deleted in Label Studio. Its records here are whole."
    if status.project.options.archived:
        yield "The project is archived."
    if (cut := status.passages).passages:
        yield f"Passages: {cut.labelled} labelled, of {cut.passages} in {cut.cut_notes} notes"
    if status.notes.waiting:
        reason = WaitReason(status.project.waiting_reason or WaitReason.POOL)
        why = "No round has seen them yet." if reason is WaitReason.POOL else reason.sentence
        yield f"{status.notes.waiting} wait. {why}"


def _money(status: Status) -> str:
    money, currency = status.money, status.project.options.currency
    left = "no budget" if money.left is None else f"{money.left:.2f} left of {money.budget:.2f}"
    unit = f" ({currency})" if currency else ""
    left += f", of which {money.set_aside:.2f} for gold and review" if money.set_aside else ""
    return f"Money{unit}: {money.spent:.2f} spent, {money.committed:.2f} committed, {left}"


def _model(context: ProjectContext, status: Status) -> Iterator[str]:
    published, latest, advice = status.published, status.latest, status.advice
    yield f"Model: {_described(published) if published else 'none published yet'}"
    if latest and latest.rejected:
        yield f"Held back, as it is not shown to match the model in use: {_described(latest)}"
    if failure := pre_annotator_failure(context):
        yield f"The chosen pre-annotator is not used, and the learner marks the notes: {failure}"
    for each in reports_of(context.services, status.project):
        scores = f"F1 {each.score.f1:.1f}, against the project's own {each.own_score.f1:.1f}"
        verdict = f"{scores}, on {each.notes} notes" if each.is_judged else "not measured yet"
        use = "shown" if preferred([each]) else "not shown"
        yield f"Source {each.name}: {use}; {verdict}{f'; last: {each.error}' if each.error else ''}"
    if status.project.pinned:
        yield "A manager has rolled back, so newer models are not published."
    if advice.stop:
        yield f"Advice: {advice.stop.sentence}"
    elif forecast := advice.forecast:
        yield (
            f"Advice: another {advice.next_sum:.2f} should add {forecast.gain:.1f} points of F1 "
            f"({forecast.low:.1f} to {forecast.high:.1f})."
        )


def _described(version: ModelVersion) -> str:
    """A line for the version, and one for each score."""
    lines = [f"{version.name}, {version.pre_annotator} from {version.notes} notes"]
    lines += [f"  {_measured(each)}" for each in measurements(version)]
    if version.scored_notes is not None and version.f1_lower_bound is None:
        lines.append(f"  Too few to decide by: that takes {ENOUGH_NOTES} notes with entities.")
    return "\n".join(lines)


def _measured(measurement: Measurement) -> str:
    notes, bound = measurement.notes, measurement.lower_bound
    basis = _SCORED_ON[measurement.scoring].format(notes or "an unknown number of")
    least = "" if bound is None else f", at least {bound:.1f} with 95% confidence"
    return f"{measurement.model}: F1 {measurement.score.f1:.1f} {basis}{least} ({MATCHING_RULE})"


def _model_figures(version: ModelVersion) -> dict[str, Any]:
    measured = measurements(version)
    first = measured[0] if measured else None
    f1s = {each.model: each.score.f1 for each in measured}
    return {
        "version": version.name,
        "f1": first and first.score.f1,
        "scoring": version.scoring,
        "scored_model": first and first.model,
        "scored_notes": first and first.notes,
        "f1_lower_bound": version.f1_lower_bound,
        "pre_annotator": version.pre_annotator,
        "pre_annotator_f1": f1s.get(version.pre_annotator),
    }


def _worker(status: Status) -> Iterator[str]:
    if not status.activities:
        yield "Worker: has not run yet; start `cqaal serve`."
    for kind, activity in status.activities.items():
        step = activity.step.replace("-", " ")
        if activity.step is not Step.IDLE and activity.total:
            step += f" ({activity.done} of {activity.total})"
        failure = f"; its last run failed: {activity.error}" if activity.error else ""
        moment = activity.updated.astimezone()
        yield f"Worker ({kind}): {step} at {moment:%Y-%m-%d %H:%M:%S}{failure}"


def _remark(person: Person) -> str:
    if person.member is None:
        return " (not in the team)"
    if person.member.reviewer:
        return " (reviewer)"
    return " (away)" if person.member.away else " (inactive)" if person.member.inactive else ""


def _links(context: ProjectContext) -> dict[str, str]:
    try:
        return queue_links(context)
    except LabelStudioError:  # the rest of the status needs no Label Studio
        return {}
