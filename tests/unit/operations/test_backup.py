import io
import json
import os
import shutil
import sqlite3
import stat
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest
from typer.testing import CliRunner

from cqaal.cli import app
from cqaal.errors import InputError, StorageError
from cqaal.operations.backup import Contents, back_up, restore
from cqaal.services.wiring import build_services
from cqaal.settings import Settings
from tests.support.installation import PROJECT, all_rows, publish, used_installation


@pytest.fixture
def old(tmp_path):
    return Settings(home=tmp_path / "old", keep_models=1)


@pytest.fixture
def new(tmp_path):
    return Settings(home=tmp_path / "new")


@pytest.fixture
def context(old):
    return used_installation(old)


@pytest.fixture
def file(tmp_path, old, context):
    back_up(old, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def rewritten(file, name, content):
    stream = io.BytesIO()
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(stream, "w") as copy:
        for each in source.namelist():
            copy.writestr(each, content if each == name else source.read(each))
    return io.BytesIO(stream.getvalue())


def mark_as_newer(database):
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")


def test_a_restore_brings_back_records_models_and_secrets(old, new, context, file):
    new.reveal("secret")  # as a first start would; Label Studio knows only the old one

    assert restore(new, file) == Contents(projects=1, notes=3, annotations=1, models=1)

    services = build_services(new)
    assert all_rows(services) == all_rows(context.services)
    assert services.models.load(PROJECT, "v1-first").pre_annotate(["a fever"])[0].spans
    assert new.reveal("secret") == old.reveal("secret")


def test_only_its_owner_can_read_a_backup_and_no_partial_file_is_left(file, new):
    restore(new, file)
    for path in (file, new.home, new.secrets_folder / "secret"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    assert not list(file.parent.rglob(".cqaal-*"))


def test_a_backup_goes_through_a_pipe(old, new, context):
    saved = CliRunner().invoke(app, ["backup", "-"], env={"CQAAL_HOME": str(old.home)})
    CliRunner().invoke(app, ["restore", "-"], saved.stdout_bytes, {"CQAAL_HOME": str(new.home)})
    assert all_rows(build_services(new)) == all_rows(context.services)


def test_a_backup_redirected_to_a_file_is_private_too(old, context, tmp_path):
    file = tmp_path / "redirected.zip"
    with file.open("wb") as stream:
        file.chmod(0o644)
        env = os.environ | {"CQAAL_HOME": str(old.home)}
        command = [sys.executable, "-m", "cqaal", "backup", "-"]
        subprocess.run(command, stdout=stream, env=env, check=True)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_model_pruned_during_a_backup_makes_it_start_again(old, new, context, monkeypatch):
    copy_file, unpublished = shutil.copyfile, ["v2-second"]

    def publish_first(source, target):
        if unpublished:
            publish(context, unpublished.pop())
        copy_file(source, target)

    monkeypatch.setattr(shutil, "copyfile", publish_first)
    back_up(old, stream := io.BytesIO())
    restore(new, io.BytesIO(stream.getvalue()))

    services = build_services(new)
    (project,) = services.store.projects()
    assert project.published == "v2-second"
    assert services.models.load(PROJECT, project.published).pre_annotate(["a fever"])[0].spans


def test_a_lost_model_does_not_stop_the_labels_from_being_saved(old, context):
    shutil.rmtree(old.home / "models")
    saved = back_up(old, io.BytesIO())
    assert (saved.notes, saved.annotations, saved.models) == (3, 1, 0)
    assert "no such folder" in saved.faults[0]


def test_a_backup_replaces_no_file(old, file):
    before = file.read_bytes()
    with pytest.raises(InputError, match="exists already"):
        back_up(old, file)
    assert file.read_bytes() == before


def test_a_wrong_home_gives_no_empty_backup(new, tmp_path):
    with pytest.raises(InputError, match="CQAAL_HOME"):
        back_up(new, tmp_path / "backup.zip")
    assert not list(tmp_path.iterdir())


def test_a_restore_replaces_nothing_in_use(old, context, file):
    publish(context, "v2-second")
    before = all_rows(context.services)
    with pytest.raises(InputError, match="replaces nothing"):
        restore(old, file)
    assert all_rows(context.services) == before
    assert [path.name for path in old.home.glob("models/*/*")] == ["v2-second"]


def test_a_damaged_backup_is_refused_and_a_sound_one_can_follow(new, file):
    sound = file.read_bytes()
    with zipfile.ZipFile(file) as archive:
        inside = archive.getinfo("cqaal.db").header_offset + 500
    flipped = sound[:inside] + bytes([sound[inside] ^ 1]) + sound[inside + 1 :]
    for damaged in (b"", b"notes", sound[: len(sound) // 2], flipped):
        with pytest.raises(InputError, match="damaged"):
            restore(new, io.BytesIO(damaged))
    assert restore(new, file).notes == 3


def test_a_backup_from_a_newer_release_is_refused(old, new, file, tmp_path):
    with pytest.raises(InputError, match="newer cqaal"):
        restore(new, rewritten(file, "cqaal-backup.json", json.dumps({"format": 2})))
    with zipfile.ZipFile(file) as archive:
        mark_as_newer(archive.extract("cqaal.db", tmp_path))
    with pytest.raises(StorageError, match="newer cqaal"):
        restore(new, rewritten(file, "cqaal.db", (tmp_path / "cqaal.db").read_bytes()))


def test_a_database_from_a_newer_release_is_not_half_saved(old, context):
    mark_as_newer(old.home / "cqaal.db")
    with pytest.raises(StorageError, match="newer cqaal"):
        back_up(old, io.BytesIO())
