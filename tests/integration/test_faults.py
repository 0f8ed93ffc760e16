"""A project struck again and again. FAULTS says how often, and FAULT_SEED in what order."""

import json
import os
import time
from contextlib import suppress
from operator import eq
from random import Random

import pytest

from cqaal.demo.processes import free_port, wait_for
from cqaal.demo.servers import local_label_studio, new_admin
from cqaal.domain.assignments import State
from cqaal.errors import CqaalError
from cqaal.reports.status import read_status
from cqaal.services.export import export_documents
from cqaal.services.wiring import build_services
from tests.support.faults.annotators import Annotators, seconds_for
from tests.support.faults.ledger import both_sides, in_label_studio, stored_texts
from tests.support.faults.mishaps import Mishaps
from tests.support.faults.rig import PATIENCE_SECONDS, StoppableStudio, running_rig
from tests.support.label_studio import WITH_RENAME_LABELS, RunningStudio
from tests.support.projects import all_notes, payments
from tests.support.services import Postgres

FAULTS = int(os.environ.get("FAULTS", 0))  # at the least, each kind strikes once
SEED = int(os.environ.get("FAULT_SEED", 0))


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """A Label Studio of this test's own, on PostgreSQL."""
    folder, admin = tmp_path_factory.mktemp("label-studio"), new_admin()
    with Postgres() as postgres:
        env = postgres.studio_env() | WITH_RENAME_LABELS
        with local_label_studio(folder, free_port(), admin, env) as server:
            client = RunningStudio(server.url, admin)
            yield StoppableStudio(server, client, postgres, env["POSTGRE_NAME"])


@pytest.mark.parametrize("shared", [True, False], ids=["postgresql", "sqlite"])
def test_faults_lose_nothing_and_pay_nothing_twice(studio, shared, tmp_path):
    with running_rig(studio, tmp_path, shared=shared, notes=100 + 4 * FAULTS, seed=SEED) as rig:
        annotators = Annotators(rig, Random(SEED + 1))
        mishaps = Mishaps(rig, annotators, Random(SEED))

        loaded = set()

        def after_each(faults):
            print(time.strftime("%X"), mishaps.struck.total(), *(f.__name__ for f in faults))
            if (version := published(rig)) not in loaded:
                check_model(rig, version)
                loaded.add(version)

        wait_for(lambda: published(rig), "a first model", PATIENCE_SECONDS)
        mishaps.run(FAULTS, after_each)
        check_labels_and_queues(rig, annotators)
        mishaps.changes.answer_questions()
        mishaps.changes.accept_work_on_old_queues()
        check_label_names(rig)
        check_pay(rig, annotators)
        check_texts(rig)
        check_model(rig, published(rig))
        check_log(rig)
        print(len(annotators.submitted_on), "submissions,", len(loaded), "models,", mishaps.struck)


def check_labels_and_queues(rig, annotators):
    def has_caught_up():
        return read_status(rig.context).is_caught_up and eq(*both_sides(rig, annotators))

    with suppress(CqaalError):  # the assertions say what differs
        wait_for(lambda: has_caught_up() or time.sleep(2), "the worker", PATIENCE_SECONDS / 2)
    ours, theirs = both_sides(rig, annotators)
    assert ours.answers == theirs.answers
    assert ours.texts == theirs.texts
    assert ours.queues == theirs.queues
    assert read_status(rig.context).is_caught_up


def check_label_names(rig):
    offered = {label.name for label in rig.context.ls_project().overview.labels}
    for note in export_documents(rig.context):
        answers = note.spans or (), *note.annotations.values()
        assert {span.label for spans in answers for span in spans} <= offered


def check_pay(rig, annotators):
    """Work that was deleted before it was ever seen may go unpaid. All other has one price."""
    terms = {annotator.name: annotator for annotator in rig.team.values()}
    standing = {work for work, spans in in_label_studio(rig).answers.items() if spans is not None}
    with rig.context.reading() as repo:
        texts, spent = stored_texts(repo), repo.annotations.spent()
        assignments = repo.assignments.of_notes(texts)
        done = [(each.annotator, each.note_key) for each in assignments if each.state is State.DONE]
        paid = {
            (each.annotator, texts[each.note_key]): each.amount
            for each in repo.annotations.of_notes(texts)
            if each.amount
        }
    assert standing - annotators.deleted <= paid.keys() <= standing | annotators.deleted
    assert paid == {(name, text): terms[name].price(seconds_for(text)) for name, text in paid}
    assert spent == pytest.approx(sum(paid.values()))
    assert spent == pytest.approx(sum(p.amount for p, *_ in payments(rig.context)))
    assert len(done) == len(set(done)), "a note was done twice"
    for work, task_ids in annotators.submitted_on.items():
        assert len(task_ids) <= 1 or work in annotators.deleted, "a note was given out twice"


def check_texts(rig):
    imported = {note.id: note.text for note in rig.notes}
    assert {each.id: each.text for each in all_notes(rig.context)} == imported
    assert set(in_label_studio(rig).texts.values()) <= set(imported.values())


def published(rig):
    with rig.context.reading() as repo:
        return repo.project.published


def check_model(rig, version):
    models = build_services(rig.settings).models.load(rig.context.project_id, version)
    assert any(models.learner.tag([note.text for note in rig.notes[:10]]))


def check_log(rig):
    private = [rig.settings.reveal(name) for name in ("secret", "webhook_secret")]
    private += [rig.studio.client.admin.token, rig.studio.postgres.password]
    private += [note.text[:12] for note in rig.notes]
    log = rig.log.read_text()
    assert not [each for each in private if each in log or json.dumps(each)[1:-1] in log]
