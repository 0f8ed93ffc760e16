"""The queries about a project's imports."""

from collections.abc import Collection

from sqlalchemy import delete, select, update

from cqaal.domain.imports import Import, ImportChange
from cqaal.store.queries import Queries, batched
from cqaal.store.tables import import_changes, imports, notes


class ImportQueries(Queries[Import]):
    record = Import
    table = imports

    def standing(self) -> list[Import]:
        """Those that are not undone, the latest first."""
        return self._list(self._query(imports.c.undone.is_(None)).order_by(imports.c.key.desc()))

    def claim(self, key: int, note_keys: Collection[int]) -> None:
        for batch in batched(note_keys):
            self._session.execute(
                update(notes).where(notes.c.key.in_(batch)).values(import_key=key)
            )

    def added_by(self, key: int) -> list[int]:
        """The keys of its notes."""
        query = select(notes.c.key).filter_by(project_id=self._project_id, import_key=key)
        return sorted(self._session.scalars(query))

    def notes_from(self, name: str) -> set[int]:
        """The keys of the notes that files of this name added, and that nothing has replaced."""
        named = select(imports.c.key).where(self._ours, imports.c.name == name)
        query = select(notes.c.key).filter_by(project_id=self._project_id, replaced=False)
        return set(self._session.scalars(query.where(notes.c.import_key.in_(named))))

    def changes_by(self, key: int, limit: int) -> list[ImportChange]:
        query = select(ImportChange).filter_by(import_key=key)
        return list(self._session.scalars(query.order_by(import_changes.c.key.desc()).limit(limit)))

    def changed_later(self, key: int, note_keys: Collection[int]) -> set[int]:
        query = select(import_changes.c.note_key).where(import_changes.c.import_key > key)
        return {
            note_key
            for batch in batched(note_keys)
            for note_key in self._session.scalars(query.where(import_changes.c.note_key.in_(batch)))
        }

    def forget(self, changes: Collection[ImportChange]) -> None:
        keys = [each.key for each in changes]
        self._session.execute(delete(ImportChange).where(import_changes.c.key.in_(keys)))
