"""A live project for unit tests: the real store and round, a fake Label Studio, a quick learner."""

from dataclasses import replace

import pytest

from cqaal.corpus import Document
from cqaal.corpus.invented import invented_notes
from cqaal.domain import fitting
from cqaal.labelstudio.label_config import ready_config
from cqaal.planning.team import Annotator, Team
from cqaal.reports.status import read_status
from cqaal.services import setup
from cqaal.services.background.cycle import run_jobs
from cqaal.services.cycles import run_assignment_cycle, run_training_cycle
from cqaal.services.export import export_documents, with_unlabelled
from cqaal.services.importing import ImportChoices, import_notes
from cqaal.services.wiring import build_services
from cqaal.settings import Settings
from cqaal.taggers import LEARNER, NGRAM_MODEL, Example, train
from tests.support.fakes import Clock, FakeLabelStudio

ANA, BO, CAI = "ana@example.org", "bo@example.org", "cai@example.org"
NOTES = invented_notes(120, "en")
ANSWERS = {note.text: note.spans for note in NOTES}


def unlabelled(notes):
    return [Document(note.id, note.text) for note in notes]


def ungrouped(notes):
    return [replace(note, group=None) for note in notes]


class LiveProject:
    def __init__(self, settings, label_studio, label_config=None):
        self.settings, self.label_studio, self.clock = settings, label_studio, label_studio.clock
        self.restart()
        self.id = label_studio.create_project(
            "Invented notes", label_config or ready_config("clinical")
        )
        self.ls_project = label_studio.ls_projects[self.id]
        setup.connect(self.services, self.id, "test")

    def restart(self):
        built = build_services(self.settings)
        self.services = replace(built, label_studio=lambda: self.label_studio, now=self.clock)

    @property
    def context(self):
        return self.services.context(self.id)

    @property
    def status(self):
        return read_status(self.context)

    def hire(self, *people, budget=None):
        """Each a name, paid 60 an hour, or an `Annotator`."""
        team = [Annotator(p, hourly_rate=60) if isinstance(p, str) else p for p in people]
        setup.set_team(self.context, "test", Team(tuple(team), budget))

    def set(self, **options):
        setup.set_options(self.context, "test", **options)

    def add(self, notes, **options):
        return import_notes(self.context, "test", notes, ImportChoices(**options)).result

    def assign(self):
        run_assignment_cycle(self.context, {})

    def fit(self):
        run_training_cycle(self.context)

    def run_jobs(self):
        run_jobs(self.context)

    def catch_up(self):
        self.assign()
        self.fit()
        self.assign()

    def queue(self, name):
        return self.ls_project.queue(name)

    def work(self, name, count=1):
        """Label the head of a queue rightly, and return those tasks."""
        tasks = self.queue(name)[:count]
        for task in tasks:
            self.ls_project.submit(task.id, name, ANSWERS.get(task.text, ()))
        return tasks

    def note(self, note_id):
        with self.context.reading() as repo:
            return repo.notes.by_ids([note_id]).get(note_id)

    def note_of(self, task):
        return self.note(next(note.id for note in NOTES if note.text == task.text))

    def labels(self):
        """By note id, the trusted answer and each person's."""
        return {d.id: (d.spans, dict(d.annotations)) for d in export_documents(self.context)}

    def audit_actions(self):
        return [
            entry.action for entry in self.context.read(lambda repo: repo.reports.audit(1)).rows
        ]

    def open_assignments(self):
        with self.context.reading() as repo:
            return repo.assignments.open()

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
    return LiveProject(live_settings, FakeLabelStudio(Clock(), (ANA, BO, CAI)))


@pytest.fixture
def users_model(live, tmp_path):
    """As with `cqaal serve --model`."""
    train([Example(note.text, note.spans) for note in NOTES[40:]], NGRAM_MODEL).save(tmp_path / "m")
    live.settings = live.settings.model_copy(update={"model": str(tmp_path / "m")})
    live.restart()


def all_notes(context, **options):
    return list(with_unlabelled(context, export_documents(context, **options)))


def payments(context):
    return context.read(lambda repo: list(repo.annotations.payments(None, None)))
