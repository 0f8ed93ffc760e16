"""Bringing a database up to this release's tables."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, func, select

from cqaal.errors import StorageError
from cqaal.store.engines import for_writing

_MIGRATIONS = Path(__file__).with_name("migrations")
_UPGRADE_LOCK = 0x6371_0000


def upgrade(engine: Engine) -> None:
    """Run the missing migrations in one transaction, one process at a time."""
    with engine.connect() as connection:
        if not _is_behind(connection):
            return
    with for_writing(engine).connect() as connection:
        if engine.dialect.name == "sqlite":
            # Alembic alters a table by dropping it, which would cascade to all its children.
            connection.connection.cursor().execute("PRAGMA foreign_keys = OFF")
            connection.detach()
        else:
            connection.execute(select(func.pg_advisory_xact_lock(_UPGRADE_LOCK)))
        if not connection.in_transaction():
            connection.begin()
        command.upgrade(alembic_config(connection), "head")
        connection.commit()


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    return config


def _is_behind(connection: Connection) -> bool:
    current = MigrationContext.configure(connection).get_current_revision()
    known = [script.revision for script in ScriptDirectory(_MIGRATIONS).walk_revisions()]
    if current is not None and current not in known:
        raise StorageError(
            f"the database has format {current}, from a newer cqaal than this one "
            f"(format {known[0]}); upgrade cqaal, or restore a backup"
        )
    return current != known[0]
