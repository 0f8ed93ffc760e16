"""What a reader finds in a file, before the checks make a `Document` of it."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from cqaal.corpus.formats import limits
from cqaal.errors import InputError

# Names of columns and keys, as `fold` gives them. The first of each is our own.
TEXT_NAMES = (
    *("text", "note", "notes", "note text", "clinical note", "report", "report text", "content"),
    *("body", "document", "narrative", "sentence", "transcription", "texto", "nota", "informe"),
    *("texte", "文本", "正文", "内容", "內容", "病历", "病歷", "病历内容", "病歷內容", "原文"),
)
ID_NAMES = ("id", "note id", "doc id", "document id", "report id", "编号", "編號")
GROUP_NAMES = (
    *("group", "patient", "patient id", "subject id", "mrn", "paciente", "id paciente", "nhc"),
    *("患者", "患者编号", "患者id", "病人", "住院号", "病历号", "病歷號"),
)

Pieces = tuple[tuple[int, int], ...]


class Mark(NamedTuple):
    """A span as a file states it: in one piece or several, and perhaps with its text."""

    place: str
    pieces: Pieces
    label: str
    mention: str | None = None
    drawn: bool = False  # in Label Studio, whose offsets are more reliable than its text


@dataclass(slots=True)
class Record:
    place: str
    text: str
    id: str | None = None
    marks: list[Mark] | None = None
    annotations: dict[str, list[Mark]] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    group: str | None = None
    eligible: list[str] | None = None
    extra: dict[str, Any] = field(default_factory=dict)


@lru_cache(maxsize=1024)
def _fold_name(name: str) -> str:
    name = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_\ufeff\u200b]+", " ", name).strip()


def fold(name: str) -> str:
    """What is left of a name without its letter case, width and spacing."""
    return _fold_name(name) if len(name) <= limits.NAME_CHARACTERS else name


class Fields:
    """A JSON object, from which values are taken by name in any letter case."""

    def __init__(self, value: Any, place: str, subject: str = "each record") -> None:
        if not isinstance(value, dict):
            raise InputError(f"{place}: {subject} must be a JSON object")
        self.place = place
        self.rest: dict[str, Any] = dict(value)

    def key(self, *names: str) -> str | None:
        """The key for the first of these names that is there."""
        for name in names:
            if name in self.rest:
                return name
            if found := next((key for key in self.rest if fold(key) == fold(name)), None):
                return found
        return None

    def get(self, *names: str) -> Any:
        key = self.key(*names)
        return None if key is None else self.rest[key]

    def take(self, *names: str) -> Any:
        key = self.key(*names)
        return None if key is None else self.rest.pop(key)

    def take_name(self, *names: str) -> str | None:
        value = self.take(*names)
        return None if value in (None, "") else as_name(value, self.place, repr(names[0]))

    def take_list(self, *names: str) -> list[Any] | None:
        value = self.take(*names)
        if value is not None and not isinstance(value, list):
            raise InputError(f"{self.place}: {names[0]!r} must be a list")
        return value

    def take_text(self, column: str | None, likely: Iterable[str] = ()) -> str:
        """The note, under the name that the user gave, or else one that says it is a note."""
        key = self.key(column) if column else self.key(*likely, "text") or self._other_text_key()
        if key is None:
            raise InputError(
                f"{self.place}: there is no {column or 'text'!r}; "
                "name the key that holds the note with --text-column"
            )
        text = self.rest.pop(key)
        if not isinstance(text, str):
            raise InputError(f"{self.place}: {key!r} must be a string")
        return text

    def _other_text_key(self) -> str | None:
        keys = [k for k, v in self.rest.items() if fold(k) in TEXT_NAMES and isinstance(v, str)]
        return keys[0] if len(keys) == 1 else None


def as_name(value: Any, place: str, subject: str) -> str:
    """An id, label or person, which a spreadsheet may have turned into a number."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"{place}: {subject} must be a string")
    if len(name := str(value)) > limits.NAME_CHARACTERS:
        raise limits.exceeded(place, subject, limits.NAME_CHARACTERS)
    return name


def as_offset(value: Any, place: str) -> int:
    if type(value) is int:
        return value
    if isinstance(value, str | float) and re.fullmatch(r"\s*-?\d{1,12}(\.0+)?\s*", str(value)):
        return int(float(value))
    raise InputError(f"{place}: a span's start and end must be whole numbers")


def as_seconds(value: Any) -> float | None:
    """A duration, or `None` for anything that cannot be one."""
    try:
        seconds = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return seconds if 0 <= seconds < math.inf else None


def as_mark(place: str, start: Any, end: Any, label: Any, mention: Any = None) -> Mark:
    return Mark(
        place,
        ((as_offset(start, place), as_offset(end, place)),),
        as_name(label, place, "a span's label"),
        mention if isinstance(mention, str) else None,
    )


def as_marks(items: Any, place: str) -> list[Mark]:
    """Spans as `[start, end, label]`, or as objects under the names that other tools use."""
    if not isinstance(items, list):
        raise InputError(f"{place}: spans must be a list of [start, end, label]")
    return [_item_as_mark(item, place) for item in items]


def _item_as_mark(item: Any, place: str) -> Mark:
    if isinstance(item, list) and len(item) in (3, 4):
        return as_mark(place, *item)
    if not isinstance(item, Mapping):
        raise InputError(f"{place}: each span must be [start, end, label]")
    span = Fields(item, place)
    return as_mark(
        place,
        span.get("start", "start_offset", "start_pos"),
        span.get("end", "end_offset", "end_pos"),
        span.get("label", "label_type", "type"),
        span.get("text", "mention"),
    )
