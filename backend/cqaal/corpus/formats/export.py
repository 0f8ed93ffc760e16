"""What the writers of formats narrower than our own have in common."""

import re
from collections.abc import Collection
from hashlib import blake2b
from urllib.parse import quote

from cqaal.corpus.documents import Document, Spans
from cqaal.corpus.formats.summary import Rule, Summary

_UNSAFE_IN_FILE_NAMES = re.compile(r'[\0-\x1f\x7f%/\\:*?"<>|]')
# Hidden or ignored when a folder is read, or a device on Windows.
_UNSAFE_START = re.compile(r"(?i)[.~ ]|(con|prn|aux|nul|com\d|lpt\d|readme|licen[cs]e)(\.|$)")
_FILE_NAME_BYTES = 200


def place_of(note: Document) -> str:
    return f"note {note.id!r}"


def one_labelling(note: Document, summary: Summary, holds: Collection[str] = ()) -> Spans | None:
    """The spans for a format that has one set a note, counting the fields that it has no room for.

    `holds` names the fields that it does keep, with "*" for all of `extra`.
    """
    present = {
        "group": note.group is not None,
        "annotations": bool(note.annotations),
        "seconds": bool(note.seconds),
        "eligible": note.eligible is not None,
    } | dict.fromkeys(note.extra, "*" not in holds)
    if lost := [name for name, is_there in present.items() if is_there and name not in holds]:
        summary.add(Rule.FIELDS, place_of(note), *lost)
    if note.spans is not None:
        return tuple(sorted(note.spans))
    opinions = {tuple(sorted(spans)) for spans in note.annotations.values()}
    if opinions:
        summary.add(Rule.AUTHOR if len(opinions) == 1 else Rule.DISAGREEMENT, place_of(note))
    return opinions.pop() if len(opinions) == 1 else None


def label_as_word(label: str, note: Document, summary: Summary) -> str:
    word = re.sub(r"\s", "_", label)
    summary.add(Rule.LABEL_SPACES, place_of(note), label, count=int(word != label))
    return word


def on_one_line(mention: str) -> str:
    return re.sub(r"\s", " ", mention)


class FileNames:
    """Gives each note a file name that is safe, and distinct on any file system.

    Characters that a name cannot have are written as in a URL, which the readers undo.
    """

    def __init__(self, summary: Summary) -> None:
        self._summary = summary
        self._taken: set[str] = set()

    def claim(self, note: Document, ending: str = "") -> str:
        """The name without its extension. `ending` is added to an id that lacks it."""
        body = _escaped(note.id.removesuffix(ending))
        changed = not note.id.endswith(ending)
        while not self._is_free(body + ending):
            body = f"{body[:30]}~{blake2b(body.encode(), digest_size=4).hexdigest()}"
            changed = True
        self._taken.add((body + ending).casefold())
        self._summary.add(Rule.ID_CHANGED, place_of(note), count=int(changed))
        return body + ending

    def _is_free(self, name: str) -> bool:
        name = name.casefold()
        fits = 0 < len(name.encode()) <= _FILE_NAME_BYTES
        return fits and name not in self._taken and not name.endswith(".txtoriginal")


def _escaped(name: str) -> str:
    name = _UNSAFE_IN_FILE_NAMES.sub(lambda match: quote(match[0], safe=""), name)
    return f"%{ord(name[0]):02X}{name[1:]}" if _UNSAFE_START.match(name) else name
