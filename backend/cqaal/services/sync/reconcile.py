"""Deciding what to read from Label Studio. A webhook says only that something changed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from cqaal.labelstudio.project import LabelStudioProject
from cqaal.labelstudio.state import ProjectState, TaskState
from cqaal.progress import Progress, unwatched
from cqaal.services.context import LABEL_STUDIO, ProjectContext
from cqaal.services.renaming import count_dropped, follow_labels
from cqaal.services.sync.answers import Reading, record_answers
from cqaal.services.sync.copies import forget_tasks, record_tasks
from cqaal.services.sync.people import follow_accounts
from cqaal.store.repository import Repository

# A change gets its time before it is committed, so each read reaches back a little.
_OVERLAP = timedelta(seconds=10)


def reconcile(
    context: ProjectContext, ls_project: LabelStudioProject, progress: Progress = unwatched
) -> bool:
    """False if nothing may be read or written, since the config shows another field as the text."""
    overview, accounts = ls_project.overview, context.services.label_studio().accounts()
    with context.writing() as repo:
        project = repo.project
        if not _follow_settings(context, repo, overview):
            return False
        # A time that lies ahead is from a clock that has since been put right.
        since = project.synced_to if (project.synced_to or overview.read) <= overview.read else None
        names = follow_accounts(context, repo, accounts)
        reading = Reading(overview.read, since, names, project.new_text_key is not None)
    sync = _Sync(context, ls_project, reading, progress)
    read = sync.record(ls_project.changed_tasks(since))
    if since is None:
        sync.forget_all_but(read)
    # A task that changes between the two questions looks like a difference, so ask twice.
    elif not sync.agrees(since, read):
        read = sync.record(ls_project.changed_tasks(since))
        if not sync.agrees(since, read):
            sync.compare_every_task()
    with context.writing() as repo:
        # Label Studio can save an annotation and die before it marks the task as changed. When
        # nothing is moving, the totals show that, and the next sync reads everything.
        missed = not read and repo.tasks.totals() != (overview.tasks, overview.annotations)
        repo.project.synced_to = None if missed else overview.read - _OVERLAP
        repo.project.new_text_key = None
    return True


def _follow_settings(context: ProjectContext, repo: Repository, overview: ProjectState) -> bool:
    project = repo.project
    project.title = overview.title
    follow_labels(context, repo, overview.labels, overview.read)
    if (project.schema, project.guidelines) != (overview.schema, overview.guidelines):
        project.schema, project.guidelines = overview.schema, overview.guidelines
        project.revision += 1
    if project.text_key is None:  # upgraded from format 0001, and not synced since
        count_dropped(repo)
        repo.notes.set_relatives_aside()
    if project.text_key in (None, overview.text_key) or not next(repo.notes.batches(), None):
        project.text_key = overview.text_key
        return True
    project.new_text_key = overview.text_key
    return False


@dataclass(slots=True)
class _Sync:
    context: ProjectContext
    ls_project: LabelStudioProject
    reading: Reading
    progress: Progress

    def record(self, pages: Iterable[list[TaskState]]) -> set[int]:
        """Returns the ids of the tasks."""
        read = set[int]()
        for states in pages:
            self._meet({answer.user_id for state in states for answer in state.answers})
            with self.context.writing() as repo:
                notes_changed = record_tasks(repo, states)
                answers_changed = record_answers(self.context, repo, states, self.reading)
                repo.project.revision += notes_changed or answers_changed
            read |= {state.id for state in states}
            total = self.ls_project.overview.tasks if self.reading.since is None else 0
            self.progress(len(read), max(len(read), total))
        return read

    def agrees(self, since: datetime, read: set[int]) -> bool:
        """A deletion or a restore marks nothing as changed, but shows in the tasks not read."""
        with self.context.reading() as repo:
            unread, ours = repo.tasks.changed_since(since) - read, repo.tasks.unchanged_since(since)
        return not unread and ours == self.ls_project.unchanged_since(since)

    def compare_every_task(self) -> None:
        theirs = self.ls_project.task_times()
        self.forget_all_but(set(theirs))
        with self.context.reading() as repo:
            ours = repo.tasks.times()
        if differing := [task_id for task_id in theirs if ours.get(task_id) != theirs[task_id]]:
            self.record(self.ls_project.tasks_with(differing))
            with self.context.writing() as repo:
                repo.project.attached = False  # a restore may have undone that too

    def forget_all_but(self, present: set[int]) -> None:
        with self.context.writing() as repo:
            if gone := repo.tasks.times().keys() - present:
                forget_tasks(repo, list(repo.tasks.by_ids(gone).values()))
                self.context.audit(repo, LABEL_STUDIO, "lose-tasks", count=len(gone))
                repo.project.revision += 1

    def _meet(self, user_ids: set[int]) -> None:
        """Somebody may have signed up since the sync began."""
        if not user_ids <= self.reading.names.keys():
            accounts = self.context.services.label_studio().accounts()
            with self.context.writing() as repo:
                names = follow_accounts(self.context, repo, accounts)
            self.reading = replace(self.reading, names=names)
