"""A row of a user's term list or terminology."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from cqaal.errors import InputError


class Term(NamedTuple):
    """With a label it is pre-marked, and with a code it codes. It has at least one of them."""

    text: str
    label: str = ""
    code: str = ""


def digest_of_terms(terms: Iterable[Term]) -> str:
    rows = "\n".join(sorted(map("\t".join, terms)))
    return hashlib.sha256(rows.encode()).hexdigest()[:16]


def under_labels(terms: Sequence[Term], spellings: Mapping[str, str], owner: str) -> list[Term]:
    """With each label as `spellings` has it, whatever its case. They are those of `owner`."""
    names = {"": ""} | {spelling.casefold(): name for spelling, name in spellings.items()}
    if unknown := sorted({each.label for each in terms if each.label.casefold() not in names}):
        known = ", ".join(dict.fromkeys(spellings.values()))
        raise InputError(
            f"the term list uses the label {unknown[0]!r}, but {owner} has only {known}"
        )
    return [Term(text, names[label.casefold()], code) for text, label, code in terms]
