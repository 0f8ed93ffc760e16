"""What a reader finds in a file, before the checks make a `Document` of it."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Self

from cqaal.corpus.documents import Holdout
from cqaal.corpus.entities import Attributes, Pieces
from cqaal.corpus.formats import limits
from cqaal.corpus.formats.headings import best_heading, names_text
from cqaal.corpus.formats.headings import fold as fold
from cqaal.corpus.formats.links import Link
from cqaal.corpus.formats.options import ReadOptions
from cqaal.errors import InputError
from cqaal.messages import phrase

_EACH_RECORD = phrase("each record")
SCORE_KEYS = ("score", "confidence", "probability", "prob")
_WORD = re.compile(r"[\u2e80-\u9fff]|(?<!\S)[^\W\d_]")


class Mark(NamedTuple):
    """A span as a file states it: in one piece or several, and perhaps with its text."""

    place: str
    pieces: Pieces
    label: str
    mention: str | None = None
    drawn: bool = False  # in Label Studio, whose offsets are more reliable than its text
    scored: bool = False  # by the model that found it
    cut_at_lines: bool = False  # its tool makes two pieces of a span that runs over a line end
    id: str = ""
    attributes: Attributes = MappingProxyType({})
    codes: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()  # the relations that start from it


class Coverage(NamedTuple):
    """The ranges that a record's spans cover, each person's, and those of them that are trusted."""

    labelled: list[tuple[int, int]] | None
    by: dict[str, list[tuple[int, int]]]
    trusted: list[tuple[int, int]]


@dataclass(slots=True)
class Record:
    place: str
    text: str
    id: str | None = None
    marks: list[Mark] | None = None
    annotations: dict[str, list[Mark]] = field(default_factory=dict)
    # By annotator, or `None` for `marks`. An entry, even empty, says that details were asked for.
    note_attributes: dict[str | None, Attributes] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    group: str | None = None
    eligible: list[str] | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    role: Holdout | None = None
    predicted_by: str | None = None
    unsettled: bool = False  # its marks are a merge of annotations
    may_be_unopened: bool = False  # its tool writes no marks also where nobody has looked
    has_stale_entities: bool = False  # they stay in `extra`, since its spans say otherwise
    is_row: bool = False  # of a table
    parent: str | None = None
    offset: int = 0
    coverage: Coverage | None = None  # where its labels cover only some of it


class Fields:
    """A JSON object, from which values are taken by name in any letter case."""

    def __init__(self, value: Any, place: str, subject: str = _EACH_RECORD) -> None:
        if not isinstance(value, dict):
            raise InputError(f"{place}: {subject} must be a JSON object")
        self.place = place
        self.rest: dict[str, Any] = dict(value)

    def key(self, *names: str) -> str | None:
        """The key for the first of these names that is there."""
        return _key_among(tuple(self.rest), names)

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

    def under_our_names(self, options: ReadOptions) -> Self:
        """With the id and the patient that the user named, in a task's `data` if it has that."""
        is_task = isinstance(self.rest.get("data"), dict)
        for role, column in options.named_columns.items():
            holder = Fields(self.rest["data"], self.place) if is_task else self
            if column and fold(column) != role:
                if holder.key(column) is None:
                    raise InputError(f"{self.place}: there is no {column!r}")
                if holder.key(role):
                    holder.rest[f"original {role}"] = holder.take(role)
                holder.rest[role] = holder.get(column)
                self.rest |= {"data": holder.rest} if is_task else {}
        return self

    def take_id(self) -> str | None:
        """Under our own key, or else under one such as `note_id`, which is also kept."""
        return self.take_name("id") or self._named("id")

    def take_group(self) -> str | None:
        """Under our own key, or else under one such as `patient_id`, which is also kept."""
        return self.take_name("group") or self._named("group")

    def _named(self, role: Literal["id", "group"]) -> str | None:
        named = (k for k, v in self.rest.items() if type(v) in (str, int, float) and v != "")
        key = best_heading(named, role)
        return key and as_name(self.rest[key], self.place, repr(key))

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
        strings = {key: value for key, value in self.rest.items() if isinstance(value, str)}
        keys = list(filter(names_text, strings))
        if len(keys) != 1:
            return None
        text = strings.pop(keys[0])
        # Beside a far longer text, a "note" may be only a remark.
        longer = (other for other in strings.values() if len(other) > len(text))
        return None if any(words_in(each) > 3 * words_in(text) for each in longer) else keys[0]


@lru_cache(maxsize=1024)
def _key_among(keys: tuple[str, ...], names: tuple[str, ...]) -> str | None:
    """A file's records have the same keys, and each is asked for dozens."""
    for name in names:
        alike = (key for key in keys if fold(key) == fold(name))
        if (found := name if name in keys else next(alike, None)) is not None:
            return found
    return None


def has_score(span: Fields) -> bool:
    """A model gives a number, whereas a person's confidence is a word or a grade."""
    return isinstance(span.get(*SCORE_KEYS), float)


def words_in(text: str) -> int:
    """Counts Chinese characters too, but no numbers or dates."""
    return len(_WORD.findall(text))


def by_person(fields: Fields, key: str) -> Iterator[tuple[str, Any]]:
    people = Fields(fields.take(key) or {}, fields.place, f"{key!r}, which goes by annotator,")
    for person, value in people.rest.items():
        if not person.strip():
            raise InputError(f"{fields.place}: an annotator in {key!r} has no name")
        if value is not None:
            yield as_name(person, fields.place, "an annotator's name"), value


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
