"""`cqaal.jsonl`: what brat and CCKS files cannot say, in a line for each note of its folder."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from cqaal.corpus.documents import Document
from cqaal.corpus.entities import Findings
from cqaal.corpus.formats import status
from cqaal.corpus.formats.export import lost_fields, place_of
from cqaal.corpus.formats.json_findings import as_attributes
from cqaal.corpus.formats.json_values import dump, read_values
from cqaal.corpus.formats.records import Fields, Record, fold
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.errors import InputError

NAME = "cqaal.jsonl"
_ABOUT = "note_attributes"  # even when empty, it says that more than spans was asked for


class _Entry(NamedTuple):
    path: PurePosixPath
    place: str
    keys: dict[str, Any]
    group: str | None
    lost: list[str]


class Sidecar:
    """Collects what is to be said about each note. Plain notes need no such file."""

    def __init__(self, summary: Summary) -> None:
        self._summary = summary
        self._entries: list[_Entry] = []

    def add(
        self,
        name: str,
        note: Document,
        is_empty: bool = False,
        holds: Collection[str] = (),
        about: Findings | None = None,
    ) -> None:
        """`is_empty` says that the note's `.ann` has nothing in it on purpose."""
        keys = status.of(note) | ({"no_entities": True} if is_empty else {})
        if about and about.detailed and (about.is_flat or about.note_attributes):
            keys[_ABOUT] = dict(about.note_attributes)
        group = None if "group" in holds else note.group
        lost = lost_fields(note, holds)
        self._entries.append(_Entry(PurePosixPath(name), place_of(note), keys, group, lost))

    def files(self) -> Iterator[tuple[str, str]]:
        # Without the groups, a held-out patient's other notes could not be kept out of training.
        with_groups = any("role" in entry.keys for entry in self._entries)
        lines: defaultdict[PurePosixPath, list[str]] = defaultdict(list)
        for path, place, keys, group, lost in self._entries:
            if with_groups and group is not None:
                keys, lost = keys | {"group": group}, [name for name in lost if name != "group"]
            self._summary.add(Rule.FIELDS, place, *lost, count=int(bool(lost)))
            if keys:
                lines[path.with_name(NAME)].append(dump({"file": path.name} | keys) + "\n")
        return ((str(path), "".join(own)) for path, own in lines.items())


def applied(
    sidecars: Iterable[Source], files: Iterable[Source], records: Iterable[Record]
) -> Iterator[Record]:
    """The records that were read from `files`, each with what its line says."""
    lines = {}
    for sidecar in sidecars:
        for place, value in read_values(sidecar):
            line = Fields(value, place)
            if (name := line.take_name("file")) is None:
                raise InputError(f"{place}: there is no 'file' that the line is about")
            lines[sidecar.path.parent, fold(name)] = line
    by_place = {file.name: lines.get((file.path.parent, fold(file.path.name))) for file in files}
    for record in records:
        if found := by_place.get(record.place):
            fields = Fields(found.rest, found.place)
            status.read(fields, record)
            record.group = fields.take_name("group") or record.group
            if fields.key(_ABOUT):
                record.note_attributes[None] = as_attributes(fields.get(_ABOUT), fields.place)
            record.may_be_unopened &= fields.get("no_entities") is not True
        yield record
