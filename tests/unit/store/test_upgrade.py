"""What a release stored opens whole. `tests/released/*/make.py` says how the files were made."""

import json
import shutil
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

import pytest
from alembic import command
from sqlalchemy import create_engine, text

from cqaal.auth.accounts import Accounts
from cqaal.corpus import Findings, Span
from cqaal.labelstudio.label_config import ready_config
from cqaal.labelstudio.state import Submission, TaskState
from cqaal.operations.backup import restore
from cqaal.services.history import note_history
from cqaal.store.upgrade import alembic_config
from cqaal.taggers import load_tagger
from tests.support.fakes import Clock, FakeLabelStudio
from tests.support.projects import ANA, BO, LiveProject, all_notes, payments

RELEASE = Path(__file__).parents[2] / "released" / "e5bf9d9"
EXPECTED = json.loads((RELEASE / "expected.json").read_text())


def as_json(value):
    return json.loads(json.dumps(value, default=datetime.isoformat))


class UpgradedProject(LiveProject):
    """With Label Studio as the release left it, whose queues were under other keys."""

    def __init__(self, settings):
        self.settings, self.clock = settings, Clock()
        self.clock.moment = datetime(2026, 1, 2, 1, tzinfo=UTC)
        self.label_studio = FakeLabelStudio(self.clock, (ANA, BO))
        self.id = self.label_studio.create_project("Invented notes", ready_config("clinical"))
        self.ls_project = self.label_studio.ls_projects[self.id]
        self.ls_project.created = datetime.fromisoformat(EXPECTED["label_studio"]["created"])
        self.ls_project.tasks = {t["id"]: self._task(t) for t in EXPECTED["label_studio"]["tasks"]}
        self.label_studio.last_id = 1000
        self.restart()

    def _task(self, task):
        kept = {
            key: task[key] for key in ("id", "text", "note_key", "data", "submissions", "skips")
        }
        answers = tuple(map(self._answer, task["answers"]))
        return TaskState(
            **kept, created=self.ls_project.created, updated=self.clock(), answers=answers
        )

    def _answer(self, answer):
        return Submission(
            **{key: answer[key] for key in ("id", "skipped", "seconds", "ground_truth")},
            **{key: datetime.fromisoformat(answer[key]) for key in ("created", "updated")},
            user_id=self.label_studio.user_id(answer["annotator"]),
            findings=Findings(tuple(Span(*span) for span in answer["spans"])),
            result=answer["spans"],
        )


@pytest.fixture(params=["home", "backup"])
def upgraded(request, live_settings):
    if request.param == "backup":
        restore(live_settings, RELEASE / "backup.zip")
    elif live_settings.database_url:
        pytest.skip("that home's database is SQLite")
    else:
        shutil.unpack_archive(RELEASE / "home.zip", live_settings.home)
    return UpgradedProject(live_settings)


def check_record(project):
    documents = all_notes(project.context)
    notes = [{key: getattr(each, key) for key in EXPECTED["notes"][0]} for each in documents]
    assert as_json(notes) == EXPECTED["notes"]
    ledger = payments(project.context)
    pay = [[name, note, paid.booked, paid.amount] for paid, name, note, _ in ledger if paid.amount]
    assert as_json(pay) == EXPECTED["pay"]


def test_the_notes_labels_pay_accounts_and_predictions_are_the_same(upgraded):
    check_record(upgraded)
    assert asdict(upgraded.status.notes) == EXPECTED["counts"] | {"proposed": 0}
    assert Accounts(upgraded.services).log_in("maria", "an invented password", "")
    pre_annotations = upgraded.models().pre_annotate(EXPECTED["texts"])
    assert (
        as_json([pre_annotation.spans for pre_annotation in pre_annotations])
        == EXPECTED["pre_annotations"]
    )


def test_the_first_sync_changes_no_label_or_pay_and_the_work_goes_on(upgraded, fits):
    queued, tasks = upgraded.open_assignments(), set(upgraded.ls_project.tasks)
    upgraded.catch_up()
    check_record(upgraded)
    assert upgraded.status.to_decide.keys() <= {"links"}
    assert {t.id for name in (ANA, BO) for t in upgraded.queue(name)} & tasks == {
        each.task_id for each in queued
    }
    spent = upgraded.status.money.spent
    upgraded.work(ANA)
    upgraded.assign()
    assert upgraded.status.money.spent == pytest.approx(spent + 1.5)


def test_each_trusted_answer_gets_the_source_that_the_record_shows(upgraded):
    trusted = [note["id"] for note in EXPECTED["notes"] if note["spans"] is not None]
    histories = [note_history(upgraded.context, "test", each)["answers"] for each in trusted]
    sources = sorted(answer["source"] for (answer,) in histories)
    assert sources == ["ground-truth", "review", *["unknown"] * 8]


def test_the_first_migration_makes_the_tables_that_the_release_made(tmp_path):
    """A backup of a database that is not yet upgraded is copied into them."""

    def schema(connection):
        rows = connection.execute(text("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL"))
        return {name: {line.strip(" \t,") for line in sql.splitlines()} for name, sql in rows}

    shutil.unpack_archive(RELEASE / "home.zip", tmp_path)
    with (
        create_engine(f"sqlite:///{tmp_path}/cqaal.db").connect() as released,
        create_engine("sqlite://").begin() as made,
    ):
        command.upgrade(alembic_config(made), "0001")
        assert schema(made) == schema(released)


def test_a_saved_model_tags_as_it_did(tmp_path):
    shutil.unpack_archive(RELEASE / "model.zip", tmp_path)
    assert any(EXPECTED["tagged"])
    assert as_json(load_tagger(tmp_path).tag(EXPECTED["texts"])) == EXPECTED["tagged"]
