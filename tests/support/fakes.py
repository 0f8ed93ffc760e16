"""A Label Studio in memory, for unit tests. The integration tests use the real one."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from cqaal.corpus import Findings
from cqaal.corpus.formats import json_findings
from cqaal.corpus.schema import Schema
from cqaal.domain.labels import Label
from cqaal.errors import LabelStudioError, NotFoundError
from cqaal.labelstudio.label_config import parse_label_config
from cqaal.labelstudio.state import LabelStudioUser, ProjectState, Submission, TaskState


def as_findings(answer):
    return answer if isinstance(answer, Findings) else Findings(tuple(answer))


def _result(findings):
    """Stands for the raw result, and changes whenever the findings do."""
    return [[*span] for span in findings.spans] + [*json_findings.write(findings).values()]


class Clock:
    """Moves a little at every look, so that no two events share a moment."""

    def __init__(self):
        self.moment = datetime(2030, 1, 1, tzinfo=UTC)

    def __call__(self):
        self.moment += timedelta(milliseconds=1)
        return self.moment

    def advance(self, **duration):
        self.moment += timedelta(**duration)


class FakeLabelStudio:
    def __init__(self, clock, users):
        self.clock = clock
        self.people = [
            LabelStudioUser(number, email, clock()) for number, email in enumerate(users, 1)
        ]
        self.ls_projects = {}
        self.last_id = 0
        self.is_down = False

    def projects(self):
        return {number: ls_project.title for number, ls_project in self.ls_projects.items()}

    def accounts(self):
        if self.is_down:
            raise LabelStudioError("Label Studio cannot be reached")
        return list(self.people)

    def user_id(self, email):
        return next(person.id for person in self.people if person.email == email)

    def change_email(self, old, new):
        self.people = [replace(p, email=new) if p.email == old else p for p in self.people]

    def next_id(self):
        self.last_id += 1
        return self.last_id

    def invitation_link(self):
        return "http://studio.invalid/user/signup/?token=invented"

    def create_project(self, title, label_config):
        number = len(self.ls_projects) + 1
        config = parse_label_config(label_config)
        self.ls_projects[number] = FakeProject(
            self, title, self.clock(), config.labels, config.schema, config.shows_context
        )
        return number

    def open(self, project_id):
        if self.is_down:
            raise LabelStudioError("Label Studio cannot be reached")
        if project_id not in self.ls_projects:
            raise NotFoundError(f"Label Studio has no project {project_id}")
        ls_project = self.ls_projects[project_id]
        ls_project.look()
        return ls_project

    def queue_link(self, project_id, view_id):
        return f"http://studio.invalid/projects/{project_id}/data?tab={view_id}&labeling=1"


@dataclass
class FakeProject:
    label_studio: FakeLabelStudio
    title: str
    created: datetime
    labels: tuple[Label, ...]
    schema: Schema = field(default_factory=Schema)
    shows_context: bool = False
    text_key: str = "text"
    guidelines: str = ""
    tasks: dict[int, TaskState] = field(default_factory=dict)
    drafts: set[int] = field(default_factory=set)
    shown: set[int] = field(default_factory=set)
    shows_queue_name: bool = True
    views: dict[str, int] = field(default_factory=dict)
    predictions: list[tuple[int, str]] = field(default_factory=list)
    writes: int = 0

    def look(self):
        self.overview = ProjectState(
            self.title,
            self.created,
            self.label_studio.clock(),
            self.labels,
            self.text_key,
            self.guidelines,
            len(self.tasks),
            sum(task.submissions + task.skips for task in self.tasks.values()),
            self.schema,
            self.shows_context,
            self.shows_queue_name,
        )

    # What the project calls.

    def changed_tasks(self, since):
        return self.tasks_with(
            [t.id for t in self.tasks.values() if not since or t.updated >= since]
        )

    def tasks_with(self, task_ids):
        tasks = [self.tasks[task_id] for task_id in sorted(task_ids)]
        return (tasks[start : start + 1000] for start in range(0, len(tasks), 1000))

    def unchanged_since(self, moment):
        times = [task.updated for task in self.tasks.values() if task.updated < moment]
        return len(times), max(times, default=None)

    def task_times(self):
        return {task.id: task.updated for task in self.tasks.values()}

    def drafted(self, task_ids):
        return self.drafts & set(task_ids)

    def opened(self, task_ids):
        return self.shown & set(task_ids)

    def create_tasks(self, wanted):
        self.writes += 1
        return [
            self.add_task(note.text, note_key=note.key, assignee=place.assignee, rank=place.rank)
            for note, place in wanted
        ]

    def place(self, task_id, created, spec):
        self.writes += 1
        self.edit(task_id, assignee=spec.assignee, rank=spec.rank)
        return True

    def delete_task(self, task_id, created):
        self.tasks.pop(task_id, None)

    def push_predictions(self, version, pre_annotations):
        self.predictions += [(task, version) for task in sorted(pre_annotations)]

    def repair_views(self, view_ids):
        for name in view_ids.keys() - self.views.keys():
            self.views[name] = self.label_studio.next_id()
        return {name: self.views[name] for name in view_ids}

    def attach_backend(self):
        pass

    def show_context(self):
        self.shows_context = True

    def show_queue_name(self):
        self.shows_queue_name = True

    def set_guidelines(self, text):
        self.guidelines = text

    # What people do.

    def add_task(self, text, **fields):
        now = self.label_studio.clock()
        task = TaskState(self.label_studio.next_id(), text, now, now, **fields)
        self.tasks[task.id] = task
        return task.id

    def edit(self, task_id, **fields):
        self.tasks[task_id] = replace(
            self.tasks[task_id], updated=self.label_studio.clock(), **fields
        )

    def assigned(self, name):
        waiting = [t for t in self.tasks.values() if t.assignee == name and not t.submissions]
        return sorted(waiting, key=lambda task: task.rank)

    def queue(self, name):
        """The tasks that this person's link would serve, in order."""
        return [
            task
            for task in self.assigned(name)
            if all(answer.user_id != self.label_studio.user_id(name) for answer in task.answers)
        ]

    def submit(self, task_id, name, spans=(), seconds=60.0, *, skipped=False, **fields):
        now, ids = (
            self.label_studio.clock(),
            (self.label_studio.next_id(), self.label_studio.user_id(name)),
        )
        answer = Submission(*ids, skipped, as_findings(spans), now, now, seconds, **fields)
        self._set_answers(task_id, [*self.tasks[task_id].answers, answer])

    def correct(self, task_id, name, spans=None, **fields):
        if spans is not None:
            fields["findings"] = as_findings(spans)
        now, user_id = self.label_studio.clock(), self.label_studio.user_id(name)
        answers = [
            replace(each, updated=now, **fields) if each.user_id == user_id else each
            for each in self.tasks[task_id].answers
        ]
        self._set_answers(task_id, answers)

    def rename_labels(self, old, new):
        """As the Data Manager's action does: no annotation's own time moves."""
        for task in list(self.tasks.values()):
            if answers := [
                replace(a, findings=a.findings.renamed({old: new})) for a in task.answers
            ]:
                self._set_answers(task.id, answers)

    def backup(self):
        return deepcopy((self.tasks, self.views, self.labels, self.label_studio.last_id))

    def restore(self, backup):
        """Ids are given out again from where the backup stood."""
        self.tasks, self.views, self.labels, self.label_studio.last_id = deepcopy(backup)

    def delete_answers(self, task_id):
        self._set_answers(task_id, [])

    def _set_answers(self, task_id, answers):
        answers = [replace(each, result=_result(each.findings)) for each in answers]
        skips = sum(answer.skipped for answer in answers)
        self.edit(task_id, answers=tuple(answers), submissions=len(answers) - skips, skips=skips)
