"""What a language must supply for notes to be invented in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product


@dataclass(frozen=True, slots=True)
class Section:
    """One style of note: a heading, then between `fewest` and `most` of its sentences."""

    heading: str
    sentences: Sequence[str]
    fewest: int
    most: int


@dataclass(frozen=True, slots=True)
class Grammar:
    """Sentences with `{slots}`, and the words that fill each slot.

    A slot named after a label becomes an entity. `{any}` is an entity of any label or a word
    from `other`, so that its context gives nothing away and the word itself must be learned.
    `{few}`, `{many}` and `{decimal}` are numbers.
    """

    sections: Sequence[Section]
    without_entities: Section
    common: Mapping[str, Sequence[str]]
    rare: Mapping[str, Sequence[str]]
    separator: str


def listed(text: str) -> list[str]:
    """The entries of a list that is written with `|` or a line end between them."""
    entries = (entry.strip() for line in text.splitlines() for entry in line.split("|"))
    return [entry for entry in entries if entry]


def compounds(*parts: str, separator: str = "") -> list[str]:
    """Every word that takes one entry from each list in turn."""
    return [separator.join(entries) for entries in product(*map(listed, parts))]
