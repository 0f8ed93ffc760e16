"""A Label Studio in memory, for unit tests. The integration tests use the real one."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import count

from cqaal.campaign.records import Label
from cqaal.campaign.workspace import Overview, Submission, TaskState
from cqaal.errors import NotFoundError, StudioError
from cqaal.studio.label_config import parse_label_config


class Clock:
    """Moves a little at every look, so that no two events share a moment."""

    def __init__(self):
        self.moment = datetime(2030, 1, 1, tzinfo=UTC)

    def __call__(self):
        self.moment += timedelta(milliseconds=1)
        return self.moment

    def advance(self, **duration):
        self.moment += timedelta(**duration)


class FakeStudio:
    def __init__(self, clock, users):
        self.clock = clock
        self.emails = list(users)
        self.workspaces = {}
        self.ids = count(1)
        self.is_down = False

    def projects(self):
        return {number: workspace.title for number, workspace in self.workspaces.items()}

    def users(self):
        return sorted(self.emails)

    def invitation_link(self):
        return "http://studio.invalid/user/signup/?token=invented"

    def create_project(self, title, label_config):
        number = len(self.workspaces) + 1
        labels = parse_label_config(label_config).labels
        self.workspaces[number] = FakeWorkspace(self, title, self.clock(), labels)
        return number

    def open(self, project_id):
        if self.is_down:
            raise StudioError("Label Studio cannot be reached")
        if project_id not in self.workspaces:
            raise NotFoundError(f"Label Studio has no project {project_id}")
        workspace = self.workspaces[project_id]
        workspace.look()
        return workspace

    def queue_link(self, project_id, view_id):
        return f"http://studio.invalid/projects/{project_id}/data?tab={view_id}&labeling=1"


@dataclass
class FakeWorkspace:
    studio: FakeStudio
    title: str
    created: datetime
    labels: tuple[Label, ...]
    guidelines: str = ""
    tasks: dict[int, TaskState] = field(default_factory=dict)
    changed: dict[int, datetime] = field(default_factory=dict)
    drafts: set[int] = field(default_factory=set)
    views: dict[str, int] = field(default_factory=dict)
    predictions: list[tuple[int, str]] = field(default_factory=list)
    writes: int = 0

    def look(self):
        self.overview = Overview(
            self.title,
            self.created,
            self.studio.clock(),
            self.labels,
            self.guidelines,
            len(self.tasks),
            sum(task.submissions + task.skips for task in self.tasks.values()),
        )

    # What the campaign calls.

    def changed_tasks(self, since):
        tasks = [t for t in self.tasks.values() if since is None or self.changed[t.id] >= since]
        return (tasks[start : start + 1000] for start in range(0, len(tasks), 1000))

    def task_ids(self):
        return set(self.tasks)

    def drafted(self, task_ids):
        return self.drafts & set(task_ids)

    def create_tasks(self, placements):
        self.writes += 1
        return [
            self.add_task(each.text, note_key=each.note_key, assignee=each.assignee, rank=each.rank)
            for each in placements
        ]

    def place(self, task_id, placement):
        self.writes += 1
        fields = {"assignee": placement.assignee, "rank": placement.rank, "data": placement.data}
        self.edit(task_id, text=placement.text, **fields)

    def push_hints(self, version, hints):
        self.predictions += [(task, version) for task in sorted(hints)]

    def repair_views(self, view_ids):
        for name in view_ids.keys() - self.views.keys():
            self.views[name] = next(self.studio.ids)
        return {name: self.views[name] for name in view_ids}

    def attach_backend(self):
        pass

    def set_guidelines(self, text):
        self.guidelines = text

    # What people do.

    def add_task(self, text, **fields):
        task = TaskState(next(self.studio.ids), text, **fields)
        self.tasks[task.id], self.changed[task.id] = task, self.studio.clock()
        return task.id

    def edit(self, task_id, **fields):
        self.tasks[task_id] = replace(self.tasks[task_id], **fields)
        self.changed[task_id] = self.studio.clock()

    def queue(self, name):
        """The tasks that this person's link would serve, in order."""
        waiting = [
            task
            for task in self.tasks.values()
            if task.assignee == name and not task.submissions
            if all(answer.annotator != name for answer in task.answers)
        ]
        return sorted(waiting, key=lambda task: task.rank)

    def submit(self, task_id, name, spans=(), seconds=60.0, *, skipped=False, **fields):
        now = self.studio.clock()
        number = next(self.studio.ids)
        answer = Submission(number, name, skipped, tuple(spans), now, now, seconds, **fields)
        self._set_answers(task_id, [*self.tasks[task_id].answers, answer])

    def correct(self, task_id, name, **fields):
        answers = [
            replace(each, updated=self.studio.clock(), **fields) if each.annotator == name else each
            for each in self.tasks[task_id].answers
        ]
        self._set_answers(task_id, answers)

    def delete_answers(self, task_id):
        self._set_answers(task_id, [])

    def _set_answers(self, task_id, answers):
        skips = sum(answer.skipped for answer in answers)
        self.edit(task_id, answers=tuple(answers), submissions=len(answers) - skips, skips=skips)
