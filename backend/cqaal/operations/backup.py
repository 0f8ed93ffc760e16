"""A backup: one zip file with the database as SQLite, the models and the generated secrets."""

import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from alembic import command
from alembic.migration import MigrationContext
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, func, make_url, select

from cqaal.errors import InputError, StorageError
from cqaal.operations.copying import copy_rows
from cqaal.operations.faults import model_faults
from cqaal.settings import Settings, write_secret
from cqaal.store import tables
from cqaal.store.engines import explained_failures, for_reading, for_writing, open_engine
from cqaal.store.model_registry import TERMINOLOGY, ModelRegistry
from cqaal.store.upgrade import alembic_config, upgrade

FORMAT = 1
_MANIFEST, _DATABASE, _MODELS, _SECRETS = "cqaal-backup.json", "cqaal.db", "models", "secrets"
_ATTEMPTS = 3


@dataclass(frozen=True, slots=True)
class Contents:
    projects: int
    notes: int
    annotations: int
    models: int
    faults: tuple[str, ...] = ()  # of the models that were lost or damaged when they were saved


def back_up(settings: Settings, target: Path | IO[bytes]) -> Contents:
    """Save the state of one moment, while servers and workers go on. Nothing is migrated."""
    if not isinstance(target, Path):
        with _scratch(settings.home) as scratch:
            return _write(settings, scratch, target)
    if target.exists():
        raise InputError(f"{target}: exists already, and a backup replaces nothing")
    if not target.parent.is_dir():
        raise InputError(f"{target.parent}: no such folder")
    with _scratch(target.parent) as scratch:
        partial = scratch / "draft.zip"
        partial.touch(mode=0o600)
        with partial.open("wb") as stream:
            contents = _write(settings, scratch, stream)
            stream.flush()
            os.fsync(stream.fileno())
        partial.rename(target)
    return contents


def restore(settings: Settings, source: Path | IO[bytes]) -> Contents:
    """Fill an unused installation. The database comes last, so a failed attempt can be repeated."""
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _scratch(settings.home) as scratch:
        unpacked = _unpack(source, scratch)
        with _opened(_sqlite(unpacked)) as saved, _opened(settings.database_address) as live:
            upgrade(saved)
            upgrade(live)
            with saved.connect() as origin, for_writing(live).begin() as copy:
                _require_unused(copy)
                copy_rows(origin, copy)
                contents = _contents(origin, unpacked)
                _put_files(unpacked, settings)
    return contents


def _write(settings: Settings, scratch: Path, stream: IO[bytes]) -> Contents:
    folder, faults = _gather(settings, scratch)
    with _opened(_sqlite(folder)) as saved, saved.connect() as connection:
        contents = replace(_contents(connection, folder), faults=tuple(faults))
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr(_MANIFEST, json.dumps({"format": FORMAT}))
        for path in sorted(folder.rglob("*")):
            if path.is_file():
                archive.write(path, path.relative_to(folder))
        for path in sorted(settings.secrets_folder.glob("*")):
            if path.is_file():
                archive.write(path, f"{_SECRETS}/{path.name}")
    return contents


def _gather(settings: Settings, scratch: Path) -> tuple[Path, list[str]]:
    """A folder with a snapshot of the database and the models that it names, and their faults."""
    url = make_url(settings.database_address)
    if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
        raise InputError(f"{url.database}: no database to back up; check CQAAL_HOME")
    folder = scratch / "contents"
    with _opened(settings.database_address) as live:
        for _ in range(_ATTEMPTS):
            folder.mkdir()
            models = _copy_database(live, folder)
            faults: list[str] = []
            for project_id, version in sorted(models):
                for model in ModelRegistry(settings.home / _MODELS).folders(project_id, version):
                    copy = folder / model.relative_to(settings.home)
                    # A model that is lost must not stop the labels from being saved.
                    with suppress(FileNotFoundError):
                        _copy_model(model, copy)
                faults += model_faults(settings.home / _MODELS, project_id, version)
            with live.connect() as connection:
                # A model is marked as pruned before its files go.
                if models <= _stored_models(connection):
                    return folder, faults
            shutil.rmtree(folder)
    raise StorageError("models are pruned faster than they can be saved; raise CQAAL_KEEP_MODELS")


def _copy_database(live: Engine, folder: Path) -> set[tuple[int, str]]:
    """Returns the models that the copy names."""
    with (
        for_reading(live).connect() as origin,
        _opened(_sqlite(folder)) as saved,
        saved.begin() as copy,
    ):
        revision = MigrationContext.configure(origin).get_current_revision()
        if revision is None:
            raise InputError("CQAAL_DATABASE_URL names a database that cqaal has never used")
        try:
            command.upgrade(alembic_config(copy), revision)
        except CommandError:
            raise StorageError("the database is from a newer cqaal; use that to back up") from None
        copy_rows(origin, copy)
        return _stored_models(copy)


def _copy_model(source: Path, target: Path) -> None:
    for path in source.rglob("*"):
        copy = target / path.relative_to(source)
        if path.is_file() and not copy.exists():  # versions share their terminology
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def _stored_models(connection: Connection) -> set[tuple[int, str]]:
    """Each one's project and version."""
    columns = tables.model_versions.c
    rows = connection.execute(select(columns.project_id, columns.name).where(~columns.pruned))
    return {(project_id, name) for project_id, name in rows}


def _contents(connection: Connection, folder: Path) -> Contents:
    projects, notes, annotations = (
        connection.scalar(select(func.count()).select_from(table)) or 0
        for table in (tables.projects, tables.notes, tables.annotations)
    )
    models = sum(not each.name.startswith(TERMINOLOGY) for each in (folder / _MODELS).glob("*/*"))
    return Contents(projects, notes, annotations, models)


def _unpack(source: Path | IO[bytes], scratch: Path) -> Path:
    """Unpacking checks each file against its checksum."""
    name = source if isinstance(source, Path) else "standard input"
    if not isinstance(source, Path):  # a zip file is read from its end
        with (scratch / "piped.zip").open("wb") as piped:
            shutil.copyfileobj(source, piped)
        source = scratch / "piped.zip"
    try:
        with zipfile.ZipFile(source) as archive:
            is_newer = json.loads(archive.read(_MANIFEST))["format"] > FORMAT
            if not is_newer:
                archive.getinfo(_DATABASE)
                archive.extractall(scratch / "contents")
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        raise InputError(f"{name}: damaged, or not made by `cqaal backup`") from None
    if is_newer:
        raise InputError(f"{name}: made by a newer cqaal than this one; upgrade cqaal")
    return scratch / "contents"


def _require_unused(connection: Connection) -> None:
    for table in (tables.projects, tables.accounts):
        if connection.scalar(select(func.count()).select_from(table)):
            raise InputError(
                f"the database has {table.name} already, and a restore replaces nothing; "
                "give it a new CQAAL_HOME, or an empty CQAAL_DATABASE_URL"
            )


def _put_files(unpacked: Path, settings: Settings) -> None:
    for model in (unpacked / _MODELS).glob("*/*"):
        place = settings.home / model.relative_to(unpacked)
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(place, ignore_errors=True)
        shutil.move(model, place)
    for secret in (unpacked / _SECRETS).glob("*"):
        value = secret.read_text(encoding="utf-8")
        write_secret(settings.secrets_folder / secret.name, value, replace=True)


def _sqlite(folder: Path) -> str:
    return URL.create("sqlite", database=str(folder / _DATABASE)).render_as_string()


@contextmanager
def _opened(url: str) -> Iterator[Engine]:
    """Closing it folds SQLite's write-ahead log into the one file."""
    engine = open_engine(url)
    try:
        with explained_failures():
            yield engine
    finally:
        engine.dispose()


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    """A folder that only its owner can read. The system's own may be small, or in memory."""
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent, prefix=".cqaal-") as folder:
        yield Path(folder)
