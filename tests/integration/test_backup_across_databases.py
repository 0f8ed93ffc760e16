import io
import threading

import pytest
from sqlalchemy import func, select

from cqaal.corpus import Document
from cqaal.operations.backup import back_up, restore
from cqaal.services.importing import import_notes
from cqaal.services.wiring import build_services
from cqaal.settings import Settings
from cqaal.store import tables
from tests.support.installation import PROJECT, TEXTS, all_rows, used_installation


@pytest.fixture
def old(tmp_path, database_url):
    return Settings(home=tmp_path / "old", database_url=database_url)


def restored(old, new):
    back_up(old, stream := io.BytesIO())
    restore(new, io.BytesIO(stream.getvalue()))
    return build_services(new)


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_backup_of_either_database_restores_into_either(old, target, postgres, tmp_path):
    postgres.start()
    url = postgres.new_database() if target == "postgresql" else None
    context = used_installation(old)

    services = restored(old, Settings(home=tmp_path / "new", database_url=url))

    assert all_rows(services) == all_rows(context.services)
    with services.store.snapshot() as session:  # a missing answer has not become JSON's null
        assert session.scalar(select(func.count(tables.notes.c.findings))) == 0
    import_notes(services.context(PROJECT), "test", [Document("later", "a cough")])
    with services.store.reading(PROJECT) as repo:  # the erased note's key is not used again
        assert repo.notes.by_ids(["later"])["later"].key == len(TEXTS) + 1


def test_a_backup_taken_during_writes_is_of_one_moment(old, tmp_path):
    context, finished = used_installation(old), threading.Event()

    def keep_importing():
        for number in range(10_000):
            if not finished.wait(0.005):
                import_notes(context, "writer", [Document(f"w{number}", f"note {number}")])

    writer = threading.Thread(target=keep_importing)
    writer.start()
    try:
        copies = [restored(old, Settings(home=tmp_path / name)) for name in "abc"]
    finally:
        finished.set()
        writer.join()

    sizes = []
    for rows in map(all_rows, copies):
        # Each import adds a note and an audit entry in one transaction.
        sizes.append(sum(note.id.startswith("w") for note in rows["notes"]))
        assert sizes[-1] == sum(entry.actor == "writer" for entry in rows["audit_entries"])
    assert sizes[0] < sizes[-1]
