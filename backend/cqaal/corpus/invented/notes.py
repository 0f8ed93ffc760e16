"""Filling a grammar's sentences at random, and keeping track of where the entities land."""

import random
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, count, islice

from cqaal.corpus.documents import Document
from cqaal.corpus.invented.grammar import Grammar, Section, listed
from cqaal.corpus.spans import Span, Spans
from cqaal.errors import InputError

LABELS = ("disease", "symptom", "exam", "treatment", "body")

_LANGUAGES = ("zh", "en")
_SHARE_WITHOUT_ENTITIES = 0.04
_SLOT = re.compile(r"\{([\w:]+)\}")


def invented_notes(count: int, language: str = "zh", seed: int = 0) -> list[Document]:
    """Notes about patients who do not exist, in Chinese (`zh`) or English (`en`).

    Each has trusted spans of `LABELS` and its patient as `group`, and its heading says that it
    is invented. All seeds share one vocabulary, and asking for more notes only appends.
    """
    return list(islice(Writer(language, seed).notes(), count))


class _Vocabulary:
    """Words under Zipf's law: a few are everywhere, and new ones keep turning up."""

    def __init__(self, common: Sequence[str], rare: Sequence[str]) -> None:
        self._words = [*common, *random.Random(0).sample(rare, len(rare))]
        self._weights = list(accumulate(1 / (rank + 3) for rank in range(len(self._words))))

    def draw(self, rng: random.Random) -> str:
        return rng.choices(self._words, cum_weights=self._weights)[0]


@cache
def _language(name: str) -> tuple[Grammar, dict[str, _Vocabulary]]:
    if name not in _LANGUAGES:
        raise InputError(f"notes are invented in {' or '.join(_LANGUAGES)}, not in {name!r}")
    grammar = Grammar(name)
    return grammar, {
        slot: _Vocabulary(words, grammar.rare.get(slot, ()))
        for slot, words in grammar.common.items()
    }


class Writer:
    def __init__(self, language: str, seed: int) -> None:
        self._grammar, self._vocabularies = _language(language)
        self._prefix = f"invented-{language}{seed}"
        self._rng = random.Random(seed)

    def notes(self) -> Iterator[Document]:
        numbers = count(1)
        for patient in count(1):
            for section in self._sections_of_a_stay():
                text, spans = self._note(section)
                name = f"{self._prefix}-{next(numbers):05}"
                yield Document(name, text, spans, group=f"{self._prefix}-p{patient:04}")

    def _sections_of_a_stay(self) -> Iterator[Section]:
        sections = self._grammar.sections
        for section in self._rng.sample(sections, self._rng.randint(2, len(sections))):
            clerical = self._rng.random() < _SHARE_WITHOUT_ENTITIES
            yield self._grammar.without_entities if clerical else section

    def _template(self, section: Section) -> list[str]:
        """Text and slots by turns."""
        sentences, length = listed(section.sentences), self._rng.randint(*section.length)
        chosen = sorted(self._rng.sample(range(len(sentences)), length))
        separator = self._grammar.separator
        heading = section.heading + ("" if section.heading.endswith("\n") else separator)
        return _SLOT.split(heading + separator.join(sentences[index] for index in chosen))

    def _note(self, section: Section) -> tuple[str, Spans]:
        text, *rest = self._template(section)
        spans = []
        for slot, following in zip(rest[::2], rest[1::2], strict=True):
            kind = self._rng.choice((*LABELS, "other", "other")) if slot == "any" else slot
            word = self._word(kind)
            if kind in LABELS:
                spans.append(Span(len(text), len(text) + len(word), kind))
            text += word + following
        return text, tuple(spans)

    def _word(self, slot: str) -> str:
        match slot:
            case "few":
                return str(self._rng.randint(2, 12))
            case "many":
                return str(self._rng.randint(20, 180))
            case "decimal":
                return f"{self._rng.uniform(0.5, 15):.1f}"
            case _:
                return self._vocabularies[slot].draw(self._rng)
