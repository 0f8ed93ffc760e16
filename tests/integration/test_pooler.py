import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from cqaal.demo.processes import wait_for
from cqaal.domain.activity import WorkerKind
from cqaal.errors import StorageError
from cqaal.operations.backup import back_up
from cqaal.settings import Settings
from cqaal.store.database import Database
from tests.support.installation import PROJECT, used_installation
from tests.support.services import PgBouncer

HOLD_A_LOCK = f"""
import sys
from cqaal.domain.activity import WorkerKind
from cqaal.store.database import Database
with Database(sys.argv[1]).lock({PROJECT}, WorkerKind.QUEUES) as locked:
    input(f"{{locked}}\\n")
"""
END_THE_LOCK_S_SESSION = """
SELECT pg_terminate_backend(pid, 10000) FROM pg_locks JOIN pg_database ON oid = database
WHERE locktype = 'advisory' AND datname = current_database()
"""


@pytest.fixture
def pooled_url(postgres, postgres_url):
    with PgBouncer(postgres) as pooler:
        yield pooler.url(postgres_url)


def test_an_installation_works_through_pgbouncer(pooled_url, tmp_path):
    settings = Settings(home=tmp_path, database_url=pooled_url)
    used_installation(settings)
    assert back_up(settings, io.BytesIO()).annotations == 1


def test_a_claim_through_pgbouncer_is_exclusive_and_ends_with_its_holder(pooled_url):
    store = Database(pooled_url)

    def is_free():
        with store.lock(PROJECT, WorkerKind.QUEUES) as locked:
            return locked

    command = [sys.executable, "-uc", HOLD_A_LOCK, pooled_url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"True\n"
        assert not is_free()
        holder.kill()
    assert wait_for(is_free, "the claim", 30)


def test_a_pooler_that_shares_sessions_is_refused(postgres, postgres_url):
    with PgBouncer(postgres, "transaction") as pooler:
        store = Database(pooler.url(postgres_url))
        with (
            pytest.raises(StorageError, match="session mode"),
            store.lock(PROJECT, WorkerKind.QUEUES),
        ):
            pass


def test_a_lost_claim_stops_only_the_thread_that_held_it(postgres_url):
    store = Database(postgres_url)

    def commit(statement="SELECT 1"):
        with store.transaction() as session:
            return session.scalar(text(statement))

    with store.lock(PROJECT, WorkerKind.QUEUES), ThreadPoolExecutor(1) as other_thread:
        assert other_thread.submit(commit, END_THE_LOCK_S_SESSION).result()
        with pytest.raises(StorageError, match="connection was lost"):
            commit()


def test_the_server_is_told_to_notice_a_vanished_worker(postgres_url):
    store = Database(postgres_url)
    for _ in range(2):  # the setting must outlast a rollback
        with store.snapshot() as session:
            assert session.scalar(text("SHOW tcp_keepalives_idle")) == "30"


def test_a_setting_in_the_url_wins(postgres_url):
    with Database(f"{postgres_url}?options=-c%20tcp_keepalives_idle%3D7").snapshot() as session:
        assert session.scalar(text("SHOW tcp_keepalives_idle")) == "7"
