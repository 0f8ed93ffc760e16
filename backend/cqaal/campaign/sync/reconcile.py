"""Deciding what to read from Label Studio. Webhooks are only a hint that something changed."""

from dataclasses import replace
from datetime import datetime, timedelta

from cqaal.campaign.records import Project
from cqaal.campaign.services import Campaign
from cqaal.campaign.sync.answers import record_answers
from cqaal.campaign.sync.copies import forget_tasks, record_tasks
from cqaal.campaign.workspace import Overview, Workspace
from cqaal.progress import Progress, unwatched

# A change gets its time before it is committed, so each read reaches back a little.
_OVERLAP = timedelta(seconds=10)


def reconcile(campaign: Campaign, workspace: Workspace, progress: Progress = unwatched) -> None:
    overview = workspace.overview
    with campaign.writing() as book:
        _follow_settings(book.project, overview)
        since = book.project.synced_to
    was_quiet = _read_changes(campaign, workspace, since, progress) == 0
    with campaign.reading() as book:
        tasks, _ = book.tasks.totals()
    if tasks > overview.tasks:
        _forget_deleted(campaign, workspace)
    with campaign.writing() as book:
        # Label Studio can save an annotation and die before it marks the task as changed. When
        # nothing is moving, the totals show that, and the next sync reads everything.
        missed = was_quiet and book.tasks.totals() != (overview.tasks, overview.annotations)
        book.project.synced_to = None if missed else overview.read - _OVERLAP


def _follow_settings(project: Project, overview: Overview) -> None:
    added = {label.name: label.added for label in project.labels}
    labels = tuple(
        replace(label, added=added.get(label.name, overview.read)) for label in overview.labels
    )
    project.title = overview.title
    if labels != project.labels:
        project.labels = labels
        project.revision += 1


def _read_changes(
    campaign: Campaign, workspace: Workspace, since: datetime | None, progress: Progress
) -> int:
    """Returns how many tasks were read."""
    read = 0
    for states in workspace.changed_tasks(since):
        with campaign.writing() as book:
            notes_changed = record_tasks(book, states, campaign.now())
            answers_changed = record_answers(book, states, campaign.now())
            book.project.revision += notes_changed or answers_changed
        read += len(states)
        progress(read, max(read, workspace.overview.tasks) if since is None else read)
    return read


def _forget_deleted(campaign: Campaign, workspace: Workspace) -> None:
    """A deleted task leaves no trace in Label Studio, so it is found by its absence."""
    present = workspace.task_ids()
    with campaign.writing() as book:
        if gone := book.tasks.ids() - present:
            forget_tasks(book, list(book.tasks.by_ids(gone).values()), campaign.now())
            book.project.revision += 1
