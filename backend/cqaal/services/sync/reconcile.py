"""Deciding what to read from Label Studio. Webhooks are only a hint that something changed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from cqaal.labelstudio.project import StudioProject
from cqaal.labelstudio.state import Overview, TaskState
from cqaal.progress import Progress, unwatched
from cqaal.services.context import STUDIO, Campaign
from cqaal.services.renaming import count_dropped, follow_labels
from cqaal.services.sync.answers import Reading, record_answers
from cqaal.services.sync.copies import forget_tasks, record_tasks
from cqaal.services.sync.people import follow_accounts
from cqaal.store.repository import Book

# A change gets its time before it is committed, so each read reaches back a little.
_OVERLAP = timedelta(seconds=10)


def reconcile(campaign: Campaign, workspace: StudioProject, progress: Progress = unwatched) -> bool:
    """False if nothing may be read or written, since the config shows another field as the text."""
    overview, accounts = workspace.overview, campaign.services.studio().accounts()
    with campaign.writing() as book:
        project = book.project
        if not _follow_settings(campaign, book, overview):
            return False
        # A time that lies ahead is from a clock that has since been put right.
        since = project.synced_to if (project.synced_to or overview.read) <= overview.read else None
        names = follow_accounts(campaign, book, accounts)
        reading = Reading(overview.read, since, names, project.new_text_key is not None)
    sync = _Sync(campaign, workspace, reading, progress)
    read = sync.record(workspace.changed_tasks(since))
    if since is None:
        sync.forget_all_but(read)
    # A task that changes between the two questions looks like a difference, so ask twice.
    elif not sync.agrees(since, read):
        read = sync.record(workspace.changed_tasks(since))
        if not sync.agrees(since, read):
            sync.compare_every_task()
    with campaign.writing() as book:
        # Label Studio can save an annotation and die before it marks the task as changed. When
        # nothing is moving, the totals show that, and the next sync reads everything.
        missed = not read and book.tasks.totals() != (overview.tasks, overview.annotations)
        book.project.synced_to = None if missed else overview.read - _OVERLAP
        book.project.new_text_key = None
    return True


def _follow_settings(campaign: Campaign, book: Book, overview: Overview) -> bool:
    project = book.project
    project.title = overview.title
    follow_labels(campaign, book, overview.labels, overview.read)
    if project.text_key is None:  # upgraded from format 0001, and not synced since
        count_dropped(book)
        book.notes.set_relatives_aside()
    if project.text_key in (None, overview.text_key) or not next(book.notes.batches(), None):
        project.text_key = overview.text_key
        return True
    project.new_text_key = overview.text_key
    return False


@dataclass(slots=True)
class _Sync:
    campaign: Campaign
    workspace: StudioProject
    reading: Reading
    progress: Progress

    def record(self, pages: Iterable[list[TaskState]]) -> set[int]:
        """Returns the ids of the tasks."""
        read = set[int]()
        for states in pages:
            self._meet({answer.user_id for state in states for answer in state.answers})
            with self.campaign.writing() as book:
                notes_changed = record_tasks(book, states)
                answers_changed = record_answers(self.campaign, book, states, self.reading)
                book.project.revision += notes_changed or answers_changed
            read |= {state.id for state in states}
            total = self.workspace.overview.tasks if self.reading.since is None else 0
            self.progress(len(read), max(len(read), total))
        return read

    def agrees(self, since: datetime, read: set[int]) -> bool:
        """A deletion or a restore marks nothing as changed, but shows in the tasks not read."""
        with self.campaign.reading() as book:
            unread, ours = book.tasks.changed_since(since) - read, book.tasks.unchanged_since(since)
        return not unread and ours == self.workspace.unchanged_since(since)

    def compare_every_task(self) -> None:
        theirs = self.workspace.task_times()
        self.forget_all_but(set(theirs))
        with self.campaign.reading() as book:
            ours = book.tasks.times()
        if differing := [task_id for task_id in theirs if ours.get(task_id) != theirs[task_id]]:
            self.record(self.workspace.tasks_with(differing))
            with self.campaign.writing() as book:
                book.project.attached = False  # a restore may have undone that too

    def forget_all_but(self, present: set[int]) -> None:
        with self.campaign.writing() as book:
            if gone := book.tasks.times().keys() - present:
                forget_tasks(book, list(book.tasks.by_ids(gone).values()))
                self.campaign.audit(book, STUDIO, "lose-tasks", count=len(gone))
                book.project.revision += 1

    def _meet(self, user_ids: set[int]) -> None:
        """Somebody may have signed up since the sync began."""
        if not user_ids <= self.reading.names.keys():
            accounts = self.campaign.services.studio().accounts()
            with self.campaign.writing() as book:
                names = follow_accounts(self.campaign, book, accounts)
            self.reading = replace(self.reading, names=names)
