"""Simulated annotators, who submit, skip, press twice, and change their minds."""

import time
from collections import defaultdict

from cqaal.demo.processes import wait_for
from cqaal.demo.workbench import Workbench
from cqaal.domain.labels import renamed
from cqaal.errors import LabelStudioError
from tests.support.faults.ledger import first_name
from tests.support.faults.rig import PATIENCE_SECONDS


def seconds_for(text):
    """The same at every visit, so that each note has one right price."""
    return 10 + len(text) / 4


class Annotators:
    def __init__(self, rig, random):
        self._random = random
        self._rig = rig
        self._apis = {login.email: rig.studio.client.api_of(login) for login in rig.team}
        self.submitted_on = defaultdict(set)  # task ids, by person and text
        self.deleted = set()  # people and texts
        self.on_old_queues = set()  # likewise
        self.has_old_queues = False  # from a restore until the worker has mended them
        self.look_again()

    def look_again(self):
        """At the label config, forgetting ids, which may now be another annotation's."""
        context = self._rig.context
        names = {first_name(each.name): each.name for each in context.ls_project().overview.labels}
        self._answers = {note.text: renamed(note.spans, names) for note in self._rig.notes}
        self._finished = []
        self._benches = wait_for(self._open_links, "the links", PATIENCE_SECONDS)

    def _open_links(self):
        """Deleting every task deletes the views too, and the worker must make new ones."""
        context = self._rig.context
        with context.reading() as repo:
            ids = {name: member.view_id for name, member in repo.members().items()}
        views = self._rig.studio.client.api.get("api/dm/views/", project=context.project_id)
        if not ids.items() <= {(view["data"]["title"], view["id"]) for view in views}:
            return time.sleep(1)
        return {
            name: Workbench(api, context.project_id, ids[name]) for name, api in self._apis.items()
        }

    def act(self):
        """Somebody does one thing. Returns whether Label Studio confirmed it."""
        actions = {self._submit: 14, self._submit_twice: 1, self._skip: 1}
        if self._finished:
            actions |= {self._edit: 2, self._delete: 1}
        (action,) = self._random.choices(list(actions), list(actions.values()))
        try:
            return action()
        except LabelStudioError:
            return False

    def _submit(self, times=1):
        name, task = self._next_task()
        for _ in range(times if task else 0):
            if self.has_old_queues:
                self.on_old_queues.add((name, task.text))
            spans, seconds = self._answers[task.text], seconds_for(task.text)
            self._finished.append((name, task, self._benches[name].submit(task, spans, seconds)))
            self.submitted_on[name, task.text] |= set() if self.has_old_queues else {task.id}
        return task is not None

    def _submit_twice(self):
        return self._submit(times=2)

    def _skip(self):
        name, task = self._next_task()
        return task is not None and bool(self._benches[name].submit(task, task.shown, 2, skip=True))

    def _edit(self):
        name, task, annotation_id = self._random.choice(self._finished)
        kept = tuple(span for span in self._answers[task.text] if self._random.random() < 0.7)
        change = {"result": self._benches[name].result(task, kept)}
        self._apis[name].patch(f"api/annotations/{annotation_id}/", change)
        return True

    def _delete(self):
        name, task, annotation_id = self._finished.pop(self._random.randrange(len(self._finished)))
        self.deleted.add((name, task.text))
        self._apis[name].request("DELETE", f"api/annotations/{annotation_id}/")
        return True

    def _next_task(self):
        for name in self._random.sample(list(self._benches), len(self._benches)):
            if task := self._benches[name].next_task():
                return name, task
        return None, None
