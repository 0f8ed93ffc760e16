"""Giving every note of a corpus an id of its own, in memory that does not grow with it."""

import sqlite3
import weakref
from collections.abc import Callable
from hashlib import blake2b
from typing import NamedTuple

from cqaal.corpus.documents import Document
from cqaal.corpus.formats.summary import Rule, Summary


class Identity(NamedTuple):
    place: str
    wanted: str  # the note's own id, or else one from its content
    digest: str | None  # of the whole note, if it has an id


Ids = Callable[[Identity], str | None]
"""Gives a note its id, or `None` if the same note has come before."""


def content_id(text: str, group: str | None) -> str:
    """Content alone names a note that has no id, so that any copy of the file agrees."""
    return _digest(ascii((group, text)))


def identity_of(note: Document, place: str) -> Identity:
    if not note.id:
        return Identity(place, content_id(note.text, note.group), None)
    return Identity(place, note.id, _digest(f"{note!r}{note.extra!r}{note.text}"))


class UniqueIds:
    """It remembers digests, and never an id or a text, in a temporary file."""

    def __init__(self, summary: Summary) -> None:
        self._summary = summary
        self._seen = sqlite3.connect("", check_same_thread=False)
        self._seen.execute("CREATE TABLE seen (digest TEXT PRIMARY KEY, times INT) WITHOUT ROWID")
        weakref.finalize(self, self._seen.close)

    def __call__(self, identity: Identity) -> str | None:
        place, wanted, digest = identity
        if digest and self._count(f"note {digest}") > 1:
            self._summary.add(Rule.REPEATED_NOTE, place)
            return None
        if (number := self._count(f"id {wanted}")) == 1:
            return wanted
        self._summary.add(Rule.DUPLICATE_ID, place, count=int(bool(digest)))
        while self._count(f"id {wanted}~{number}") > 1:
            number = self._count(f"id {wanted}")
        return f"{wanted}~{number}"

    def _count(self, key: str) -> int:
        """How often it has now been seen."""
        digest = [_digest(key)]
        if self._seen.execute("INSERT OR IGNORE INTO seen VALUES (?, 1)", digest).rowcount:
            return 1
        self._seen.execute("UPDATE seen SET times = times + 1 WHERE digest = ?", digest)
        return int(
            self._seen.execute("SELECT times FROM seen WHERE digest = ?", digest).fetchone()[0]
        )


def _digest(text: str) -> str:
    return blake2b(text.encode("utf-8", "surrogatepass"), digest_size=10).hexdigest()
