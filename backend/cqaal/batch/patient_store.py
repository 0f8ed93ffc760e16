"""What the first reading of a corpus found, by note and patient, in a nameless temporary file."""

import json
import sqlite3
from collections.abc import Iterable
from typing import Any

from cqaal.deidentification.kinds import Kind, Layer
from cqaal.deidentification.patients import Value


class PatientStore:
    def __init__(self) -> None:
        self._file = sqlite3.connect("")
        self._file.executescript(
            "CREATE TABLE notes (id TEXT PRIMARY KEY, found TEXT);"
            "CREATE TABLE found (patient, text, label, kind, layer, "
            "UNIQUE (patient, text, label, kind, layer));"
        )

    def close(self) -> None:
        self._file.close()

    def add_values(self, values: Iterable[tuple[str, Value]]) -> None:
        rows = ((_storable(who), _storable(text), *map(str, rest)) for who, (text, *rest) in values)
        self._file.executemany("INSERT OR IGNORE INTO found VALUES (?, ?, ?, ?, ?)", rows)

    def values(self, patient: str) -> tuple[Value, ...]:
        """In the order in which they were added."""
        query = "SELECT text, label, kind, layer FROM found WHERE patient = ? ORDER BY rowid"
        rows = self._file.execute(query, [_storable(patient)])
        return tuple(
            Value(text, label, Kind(kind), Layer(layer)) for text, label, kind, layer in rows
        )

    def add_note(self, name: str, found: Any) -> None:
        self._file.execute("INSERT INTO notes VALUES (?, ?)", [_storable(name), json.dumps(found)])

    def note(self, name: str) -> Any:
        row = self._file.execute(
            "SELECT found FROM notes WHERE id = ?", [_storable(name)]
        ).fetchone()
        return row and json.loads(row[0])


def _storable(text: str) -> str:
    return text.encode("utf-8", "replace").decode()
