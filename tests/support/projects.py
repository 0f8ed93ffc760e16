"""A live project for unit tests: the real store and round, a fake Label Studio, a quick learner."""

from dataclasses import replace

import pytest

from cqaal.corpus import Document
from cqaal.corpus.invented import invented_notes
from cqaal.labelstudio.label_config import ready_config
from cqaal.planning.team import Annotator, Team
from cqaal.reports.listings import audit_log
from cqaal.reports.status import read_status
from cqaal.services import setup
from cqaal.services.cycles import tend_models, tend_queues
from cqaal.services.export import export_documents
from cqaal.services.importing import import_notes
from cqaal.services.training import fitting
from cqaal.services.wiring import build_services
from cqaal.settings import Settings
from cqaal.taggers import LEARNER, NGRAM_MODEL, Example, train
from tests.support.fakes import Clock, FakeStudio

ANA, BO, CAI = "ana@example.org", "bo@example.org", "cai@example.org"
NOTES = invented_notes(120, "en")
ANSWERS = {note.text: note.spans for note in NOTES}


def unlabelled(notes):
    return [Document(note.id, note.text) for note in notes]


def ungrouped(notes):
    return [replace(note, group=None) for note in notes]


class LiveProject:
    def __init__(self, settings, studio, label_config=None):
        self.settings, self.studio, self.clock = settings, studio, studio.clock
        self.restart()
        self.id = studio.create_project("Invented notes", label_config or ready_config("clinical"))
        self.workspace = studio.workspaces[self.id]
        setup.connect(self.services, self.id, "test")

    def restart(self):
        built = build_services(self.settings)
        self.services = replace(built, studio=lambda: self.studio, now=self.clock)

    @property
    def campaign(self):
        return self.services.campaign(self.id)

    @property
    def status(self):
        return read_status(self.campaign)

    def hire(self, *people, budget=None):
        """Each a name, paid 60 an hour, or an `Annotator`."""
        team = [Annotator(p, hourly_rate=60) if isinstance(p, str) else p for p in people]
        setup.set_team(self.campaign, "test", Team(tuple(team), budget))

    def set(self, **options):
        setup.set_options(self.campaign, "test", **options)

    def add(self, notes, **options):
        return import_notes(self.campaign, "test", notes, **options)

    def tend(self):
        tend_queues(self.campaign, {})

    def fit(self):
        tend_models(self.campaign)

    def settle(self):
        self.tend()
        self.fit()
        self.tend()

    def queue(self, name):
        return self.workspace.queue(name)

    def work(self, name, count=1):
        """Label the head of a queue rightly, and return those tasks."""
        tasks = self.queue(name)[:count]
        for task in tasks:
            self.workspace.submit(task.id, name, ANSWERS.get(task.text, ()))
        return tasks

    def note(self, note_id):
        with self.campaign.reading() as book:
            return book.notes.by_ids([note_id]).get(note_id)

    def note_of(self, task):
        return self.note(next(note.id for note in NOTES if note.text == task.text))

    def labels(self):
        """By note id, the trusted answer and each person's."""
        return {d.id: (d.spans, dict(d.annotations)) for d in export_documents(self.campaign)}

    def audit_actions(self):
        return [entry.action for entry in audit_log(self.campaign, 1).rows]

    def open_assignments(self):
        with self.campaign.reading() as book:
            return book.assignments.open()

    def models(self):
        return self.services.models.load(self.id, self.status.project.published)


@pytest.fixture
def storage_env(request):
    """Nothing, which means SQLite, or with --servers an empty PostgreSQL and Redis."""
    if not request.config.getoption("--servers"):
        return {}
    return {
        "CQAAL_DATABASE_URL": request.getfixturevalue("postgres_url"),
        "CQAAL_REDIS_URL": request.getfixturevalue("redis_url"),
    }


@pytest.fixture
def live_settings(tmp_path, storage_env):
    fields = {name.removeprefix("CQAAL_").lower(): value for name, value in storage_env.items()}
    return Settings(home=tmp_path / "home", secret="invented-secret", **fields)


@pytest.fixture
def fits(monkeypatch):
    """Every fit of the learner, as (examples, start_from). Only its n-gram part is trained."""
    calls = []

    def quick(examples, model=LEARNER, *, start_from=None, bert=None, **options):
        if model == LEARNER:
            calls.append((examples, start_from))
        return train(examples, NGRAM_MODEL, **options)

    monkeypatch.setattr(fitting, "train", quick)
    return calls


@pytest.fixture
def live(live_settings, fits):
    return LiveProject(live_settings, FakeStudio(Clock(), (ANA, BO, CAI)))


@pytest.fixture
def users_model(live, tmp_path):
    """As with `cqaal serve --model`."""
    train([Example(note.text, note.spans) for note in NOTES[40:]], NGRAM_MODEL).save(tmp_path / "m")
    live.settings = live.settings.model_copy(update={"model": tmp_path / "m"})
    live.restart()
