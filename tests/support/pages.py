"""The manager's pages for tests: a visitor without a browser, and a project worth looking at."""

import html
import re
from dataclasses import replace
from io import BytesIO
from urllib.parse import quote, urlsplit

import pytest

from cqaal.auth.accounts import Accounts
from cqaal.corpus.invented import LABELS, invented_notes
from cqaal.domain.accounts import Access
from cqaal.domain.activity import WorkerKind
from cqaal.domain.refusals import RefusalError
from cqaal.planning.jobs import Policy
from cqaal.reports.review import review_list
from cqaal.reports.status import personal_links
from cqaal.services.background.cycle import run_jobs
from cqaal.services.gold import draw_gold
from cqaal.simulated_annotators import ready_team
from cqaal.web import create_app
from tests.support.projects import ANA, BO, CAI

PASSWORD = "an invented password"


class Visitor:
    """Sends forms as a browser would, with the token of the last page that it saw."""

    def __init__(self, app):
        self.client = app.test_client()
        self.token = None

    def get(self, path, **options):
        return self._seen(self.client.get(path, **options))

    def post(self, path, follow=True, **fields):
        if self.token is None:
            self.get("/login")
        data = {"csrf_token": self.token, **fields}
        return self._seen(self.client.post(path, data=data, follow_redirects=follow))

    def fetch(self, path, **fields):
        """Ask for a file, and download the first that its job has made."""
        page = self.post(path, **fields)
        found = re.search(r'href="([^"]*/files/[^"]*)"', page.text)
        return self.get(found[1]) if found else page

    def upload(self, content, name="notes.jsonl", **choices):
        """The preview of a file, under these choices."""
        data = content if isinstance(content, bytes) else content.encode()
        page = self.post("/projects/1/setup/notes", file=(BytesIO(data), name))
        return self.post(page.request.path, **choices) if choices else page

    def import_(self, content, name="notes.jsonl", **choices):
        preview = self.upload(content, name, **choices)
        return self.post(preview.request.path, **choices, **{"import": "yes"})

    def logged_in_as(self, name):
        self.post("/login", follow=False, name=name, password=PASSWORD)
        self.get("/login")
        return self

    def _seen(self, response):
        if response.mimetype == "text/html":
            found = re.search(r'name="csrf_token" value="([^"]+)"', response.text)
            self.token = found[1] if found else self.token
        return response


def words(response):
    """The text that a page shows."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def refused(obstacle):
    return pytest.raises(RefusalError, check=lambda error: error.obstacle.name == obstacle)


def error_beside(response, field):
    found = re.search(rf'id="{field}-error">.*?</svg> (.*?)</p>', response.text)
    return found and html.unescape(found[1])


def value_of(response, field):
    return html.unescape(re.search(rf'name="{field}"[^>]* value="([^"]*)"', response.text)[1])


def pages_of(live, *, runs_jobs=True):
    """The application, with the manager maria and the reviewer rui. It does its jobs at once."""
    for name, access in (("maria", Access.MANAGER), ("rui", Access.REVIEWER)):
        Accounts(live.services).add(name, PASSWORD, access, "test")
    app = create_app(live.settings, live.services)
    app.testing = True

    @app.after_request
    def run_them(response):
        for project in live.services.job_queue.take(WorkerKind.JOBS) if runs_jobs else ():
            run_jobs(live.services.context(project))
        return response

    return app


def run_project(live, language="en", notes=90, rounds=3, queue_length=4):
    """Simulated annotators work some rounds, and leave something of every kind to show."""
    corpus = invented_notes(notes, language)
    by_text = {note.text: note for note in corpus}
    people = ready_team((ANA, BO, CAI), LABELS, seed=0)
    live.hire(*(person.terms for person in people))
    live.set(
        budget=notes * 1.5,
        currency="EUR",
        queue_length=queue_length,
        policy=Policy(double_share=0.3),
    )
    held_out, trusted = notes // 6, notes // 6 + 8
    live.add(corpus[:held_out], evaluation=True)
    live.add(corpus[held_out:trusted])
    live.add([replace(note, spans=None) for note in corpus[trusted:]])
    draw_gold(live.context, "maria", 2, ANA, CAI)
    for number in range(rounds):
        live.catch_up()
        live.clock.advance(hours=9)
        for person in people:
            for position, task in enumerate(live.queue(person.name)):
                spans, seconds = person.annotate(by_text[task.text])
                flagged = (number, position, person.name) == (1, 0, BO)
                live.ls_project.submit(task.id, person.name, spans, seconds, flagged=flagged)
    live.catch_up()


def leave_decisions(live):
    """Make every kind of change in Label Studio that waits for a manager."""
    space = live.ls_project
    *_, deleted, repeated, rewritten = (task for task in space.tasks.values() if task.submissions)
    del space.tasks[deleted.id]
    done_by = {answer.user_id for answer in repeated.answers}
    space.submit(
        repeated.id, next(p.email for p in live.label_studio.people if p.id not in done_by)
    )
    space.edit(rewritten.id, text="Invented, with a name taken out.")
    space.labels = space.labels[1:]
    del space.views[ANA]
    live.assign()
    space.text_key = "text_deid"
    live.assign()


def page_paths(live):
    """The address of every page behind the login, with the project as it is now."""
    project = f"/projects/{live.id}"
    paths = {"projects": "/projects", "accounts": "/accounts", "password": "/password"}
    paths |= {"overview": project, "missing": f"{project}/assignments/0"}
    for name in (
        "notes",
        "assignments",
        "review",
        "team",
        "models",
        "export",
        "audit",
        "decisions",
    ):
        paths[name] = f"{project}/{name}"
    for name in (
        "rules",
        "team",
        "notes",
        "forecast",
        "gold",
        "labels",
        "guidelines",
        "erase",
        "archive",
    ):
        paths[f"setup-{name}"] = f"{project}/setup/{name}"
    paths["reset"] = "/accounts/password?name=rui"
    for link in personal_links(live.context).values():
        paths["queue"] = urlsplit(link).path
    if assignments := live.open_assignments():
        paths["assignment"] = f"{project}/assignments/{assignments[-1].key}"
        paths["member"] = f"{project}/setup/team/member?name={quote(assignments[-1].annotator)}"
    if to_review := review_list(live.context, None, 1).page.rows:
        most_opinions = max(to_review, key=lambda note: note.opinions)
        paths["note"] = f"{project}/notes/{most_opinions.key}"
        paths["case"] = f"{project}/review/{most_opinions.key}"
    return paths
