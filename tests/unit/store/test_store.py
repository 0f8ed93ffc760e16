import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, text

from cqaal.domain.activity import WorkerKind
from cqaal.errors import InputError, NotFoundError, StorageError
from cqaal.services import setup
from cqaal.services.wiring import build_services
from cqaal.settings import Settings, load_settings
from cqaal.store import tables
from cqaal.store.database import Database
from cqaal.worker.loop import Worker
from tests.support.projects import ANA, NOTES, LiveProject, unlabelled

HOLD_A_LOCK = """
import sys
from cqaal.domain.activity import WorkerKind
from cqaal.store.database import Database
with Database(sys.argv[1]).lock(1, WorkerKind.QUEUES) as locked:
    print(locked, flush=True)
    sys.stdin.read()
"""


def test_the_migrations_give_exactly_the_tables_that_the_code_expects(live):
    with live.services.store.engine.connect() as connection:
        differences = compare_metadata(MigrationContext.configure(connection), tables.metadata)
    assert differences == []


def test_a_database_from_a_newer_release_is_refused(live):
    with live.services.store.engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StorageError, match="format 9999, from a newer cqaal"):
        Database(live.settings.database_address)


def test_a_damaged_database_is_one_line(tmp_path):
    (tmp_path / "cqaal.db").write_bytes(b"not a database" * 100)
    with pytest.raises(StorageError, match="file is not a database"):
        build_services(Settings(home=tmp_path))


def test_the_home_folder_may_have_any_name(tmp_path):
    home = tmp_path / "病历 ?a=%41#"
    build_services(Settings(home=home))
    assert (home / "cqaal.db").exists()
    assert list(tmp_path.iterdir()) == [home]


def test_writers_take_turns(live):
    def count_a_round(_):
        with live.context.writing() as repo:
            repo.project.round += 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_a_round, range(20)))
    assert live.status.project.round == 20


def test_an_unknown_project_is_named(live):
    for project_id in (2, 10**12):
        with pytest.raises(NotFoundError, match=f"project {project_id} is not connected"):
            live.services.context(project_id).ls_project()


def test_a_killed_worker_s_round_is_taken_over(live):
    live.hire(ANA)
    live.add(unlabelled(NOTES[:2]))
    worker = Worker(live.services, WorkerKind.QUEUES, timer_seconds=1e6)
    command = [sys.executable, "-c", HOLD_A_LOCK, live.settings.database_address]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline().strip() == b"True"
        worker.run_once()
        assert live.queue(ANA) == []
        other.kill()
    while not live.queue(ANA):
        assert worker.run_once()


def test_disconnecting_erases_one_project_and_leaves_the_other(live):
    other = LiveProject(live.settings, live.label_studio)
    for project in (live, other):
        project.hire(ANA)
        project.add([*NOTES[:2], *unlabelled(NOTES[2:4])])
        project.catch_up()
    folder = live.services.models.folder(live.id, live.status.published.name)
    setup.disconnect(live.context)
    with live.services.store.engine.connect() as connection:
        owners = {
            owner
            for table in tables.metadata.sorted_tables
            if "project_id" in table.c
            for owner in connection.scalars(select(table.c.project_id))
        }
    assert owners == {other.id}
    assert not folder.exists()
    assert other.models().learner is not None


def test_generated_secrets_differ_last_and_are_private(tmp_path):
    names = "secret", "webhook_secret", "session_secret"
    first, second = ([Settings(home=tmp_path).reveal(name) for name in names] for _ in range(2))
    assert first == second
    assert len(set(first)) == 3
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "secrets").iterdir()} == {0o600}


@pytest.mark.parametrize(
    ("variable", "value"),
    [("CQAAL_PORT", "eighty"), ("LABEL_STUDIO_URL", "localhost:8080"), ("CQAAL_BACKEND_URL", "x")],
)
def test_a_bad_setting_is_named(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(InputError, match=f"^{variable}: "):
        load_settings()
