"""What a language's TOML file supplies for notes to be invented in it."""

import re
import tomllib
from dataclasses import dataclass
from itertools import product
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Section:
    """One style of note: a heading, then some of its sentences."""

    heading: str
    length: tuple[int, int]  # the fewest and the most sentences
    sentences: str


class Grammar:
    """Sentences with `{slots}`, and the common and the rare words that fill each slot.

    A slot named after a label becomes an entity. `{any}` is an entity of any label or a word
    from `other`, so that its context gives nothing away and the word itself must be learned.
    `{few}`, `{many}` and `{decimal}` are numbers. A list of words may name one of the `parts`.
    In the section `findings`, a slot may name its assertion, as in `{symptom:absent}`.
    """

    def __init__(self, language: str) -> None:
        file = tomllib.loads(Path(__file__).with_name(f"{language}.toml").read_text("utf-8"))
        parts = file["parts"]
        self.separator: str = file["separator"]
        self.sections = [Section(**section) for section in file["sections"]]
        self.without_entities = Section(**file["without_entities"])
        self.common = {slot: listed(each.format(**parts)) for slot, each in file["common"].items()}
        findings = file["findings"]
        self.infusion: str = findings.pop("infusion")
        self.common |= {slot: listed(findings.pop(slot)) for slot in ("drug", "procedure")}
        self.findings = Section(**findings)
        self.rare = {
            slot: [word for pattern in patterns for word in expanded(pattern.format(**parts))]
            for slot, patterns in file["rare"].items()
        }


def listed(text: str) -> list[str]:
    """The entries of a list that is written with `|` or a line end between them."""
    entries = (entry.strip() for line in text.splitlines() for entry in line.split("|"))
    return [entry for entry in entries if entry]


def expanded(pattern: str) -> list[str]:
    """Every word that a pattern such as `(left|right) (knee|hip)` stands for."""
    choices = (part.split("|") for part in re.split("[()]", pattern))
    return ["".join(parts) for parts in product(*choices)]
