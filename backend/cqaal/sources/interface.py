"""What an outside model is told, and what it answers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from cqaal.corpus.schema import stored_name
from cqaal.corpus.spans import Spans
from cqaal.errors import CqaalError, InputError
from cqaal.taggers import Example

HUGGING_FACE, LANGUAGE_MODEL, FILE = "hf:", "llm:", "file:"
UNSTATED_CONFIDENCE = 0.5
_EXAMPLES, _LONGEST_EXAMPLE = 3, 2000

LabelMap = tuple[tuple[str, str], ...]


class SourceError(CqaalError):
    """The model cannot be asked just now. The message never quotes a note."""


def is_model(name: str) -> bool:
    return name.startswith((HUGGING_FACE, LANGUAGE_MODEL))


@dataclass(frozen=True, slots=True)
class Brief:
    labels: Mapping[str, str] = field(default_factory=dict)  # each one's title; none takes any
    label_map: LabelMap = ()
    guidelines: str = field(default="", repr=False)
    examples: tuple[Example, ...] = ()

    def label_for(self, theirs: str) -> str | None:
        mapped = next((new for old, new in self.label_map if old.lower() == theirs.lower()), None)
        if not self.labels:
            return mapped if self.label_map else theirs
        name = stored_name(self.labels, mapped or theirs)
        return name if name in self.labels else None


@dataclass(frozen=True, slots=True)
class Marks:
    spans: Spans = ()
    confidences: tuple[float, ...] = ()
    tokens: int = 0  # that are charged for
    failure: str | None = None  # why this note has no answer


class Source(Protocol):
    def mark(self, text: str, brief: Brief) -> Marks:
        """Raises `SourceError` where any other note would fail too."""


def prompt_examples(trusted: Sequence[Example]) -> tuple[Example, ...]:
    """The first that suit, so that the prompt stays the same as more arrive."""
    fitting = [each for each in trusted if each.spans and len(each.text) <= _LONGEST_EXAMPLE]
    return tuple(fitting[:_EXAMPLES])


def parse_label_map(text: str) -> LabelMap:
    """From `PER=name, LOC=place`, with commas or line ends between."""
    entries = filter(None, map(str.strip, re.split(r"[,，;；\r\n]", text)))
    pairs = [tuple(map(str.strip, re.split("[=＝]", entry))) for entry in entries]
    if not all(len(pair) == 2 and all(pair) for pair in pairs):
        raise InputError("a label map is written as THEIRS=OURS, with commas between")
    return tuple((theirs, ours) for theirs, ours in pairs)
