"""A note's text with something else in each identifier's place, and its entities moved along."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

from cqaal.corpus.entities import Attributes, Entity, Findings
from cqaal.corpus.facts import as_words
from cqaal.corpus.formats.regions import COMMENT
from cqaal.corpus.spans import Span
from cqaal.deidentification.detection import by_patterns, people
from cqaal.deidentification.kinds import Identifier
from cqaal.deidentification.patients import Patient
from cqaal.deidentification.surrogates import Surrogates


def masks(text: str, found: Sequence[Identifier]) -> list[str]:
    return [re.sub(r"[^\r\n]", "*", text[each.start : each.end]) for each in found]


def placeholders(
    text: str, found: Sequence[Identifier], patient: Patient, surrogates: Surrogates | None = None
) -> list[str]:
    """Such as `[name-2]`, unless there is a surrogate."""
    wholes, covers = list(people(text, found)), []
    for each in found:
        whole = wholes[bisect_right(wholes, each.start, key=lambda other: other.start) - 1]
        number = patient.number(each.kind, text[whole.start : whole.end])
        surrogate = surrogates(each.kind, text[each.start : each.end]) if surrogates else None
        covers.append(surrogate or f"[{each.label}-{number}]")
    return covers


class Replacement:
    def __init__(self, text: str, found: Sequence[Identifier], covers: Sequence[str]) -> None:
        parts, spans, position, shift = list[str](), list[Span](), 0, 0
        for (start, end, label, *_), cover in zip(found, covers, strict=True):
            parts += [text[position:start], cover]
            spans.append(Span(start + shift, start + shift + len(cover), label))
            position, shift = end, shift + len(cover) - (end - start)
        self.text, self.spans, self._found = "".join(parts) + text[position:], tuple(spans), found

    def moved(self, start: int, end: int) -> tuple[int, int]:
        """A range that ends inside an identifier takes in all of its replacement."""
        first = bisect_right(self._found, start, key=lambda each: each.start) - 1
        last = bisect_left(self._found, end, key=lambda each: each.start) - 1
        if first >= 0:
            past = start - self._found[first].end
            start = self.spans[first].start if past < 0 else self.spans[first].end + past
        return start, end if last < 0 else self.spans[last].end + max(
            end - self._found[last].end, 0
        )

    def findings(self, old: Findings, patient: Patient) -> Findings:
        """Without remarks, nor any detail that holds an identifier."""

        def entity(each: Entity) -> Entity:
            codes = tuple(code for code in each.codes if not patient.is_in(code))
            cleared = replace(
                each, attributes=_cleared(each.attributes, patient), codes=codes, id=""
            )
            return cleared.at(self.moved(*piece) for piece in each.pieces)

        new = old.changed(entity).distinct()
        return replace(new, note_attributes=_cleared(new.note_attributes, patient))


def _cleared(attributes: Attributes, patient: Patient) -> Attributes:
    """A value of more than a few words is somebody's remark, and no choice from a list."""

    def is_safe(word: str) -> bool:
        return (
            len(word.split()) < 5
            and len(word) < 50
            and not (patient.is_in(word) or by_patterns(word))
        )

    return {k: v for k, v in attributes.items() if k != COMMENT and all(map(is_safe, as_words(v)))}
