"""A user's coded terms, indexed once. It may have hundreds of thousands."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cqaal.corpus.terms import Term, digest_of_terms
from cqaal.corpus.tokens import tokenize
from cqaal.errors import InputError
from cqaal.findings.synonyms import Synonyms, synonyms_in
from cqaal.findings.term_index import TermIndex, highest
from cqaal.taggers import storage
from cqaal.taggers.dictionary import folded_words, term_words

FILES = storage.Names("terminology.json", "terminology.safetensors")


@lru_cache(maxsize=50_000)  # mentions repeat
def folded(term: str) -> str:
    return _as_listed(term).casefold()


def _as_listed(term: str) -> str:
    """An acronym keeps its capitals."""
    return " ".join(word for word in term_words(term) if not word.isspace())


@dataclass(frozen=True, slots=True, eq=False)
class Terminology:
    """One row for each term and code, sorted by the folded term."""

    digest: str
    terms: Sequence[str] = field(repr=False)
    codes: Sequence[str] = field(repr=False)
    label_names: Sequence[str]  # an empty one stands for any label
    labels: NDArray[np.int32]
    index: TermIndex
    synonyms: Synonyms = field(repr=False)

    @classmethod
    def of(cls, terms: Sequence[Term]) -> Self:
        rows = sorted({(_as_listed(text), label, code) for text, label, code in terms})
        numbers = {label: n for n, label in enumerate(sorted({label for _, label, _ in rows}))}
        words, codes = [row[0] for row in rows], [row[2] for row in rows]
        labels = np.array([numbers[label] for _, label, _ in rows], dtype=np.int32)
        caseless = [word.casefold() for word in words]
        return cls(
            digest_of_terms(terms),
            words,
            codes,
            [*numbers],
            labels,
            TermIndex.of(caseless),
            synonyms_in(zip(caseless, codes, strict=True)),
        )

    def exact(self, mention: str, label: str) -> list[str]:
        """The codes of a folded mention. Several mean that the term is ambiguous."""
        rows = [row for each in {mention, mention.upper()} for row in self._rows_of(each)]
        return [self.codes[n] for n in rows if self.label_names[self.labels[n]] in ("", label)]

    def nearest(self, mention: str, label: str) -> list[tuple[str, float]]:
        """The terms most like a folded mention, and how alike they are."""
        fits = np.isin(self.label_names, ["", label])
        similarities = self.index.similarities(mention)
        if not fits.all():
            similarities *= fits[self.labels]
        return [(self.terms[row].casefold(), each) for row, each in highest(similarities)]

    def labels_in(self, texts: Iterable[str]) -> dict[str, str]:
        """The terms that these texts hold and that are to be pre-marked, with their labels."""
        if not any(self.label_names):
            return {}
        rows = set[int]()
        for text in texts:
            words = folded_words(text, tokenize(text).tolist())
            rows.update(self._rows_in(words), self._rows_in([*map(str.upper, words)]))
        return self.labelled_terms(sorted(rows))

    def labelled_terms(self, rows: Iterable[int] | None = None) -> dict[str, str]:
        rows = range(len(self.terms)) if rows is None else rows
        labels = ((self.terms[row], self.label_names[self.labels[row]]) for row in rows)
        return {term: label for term, label in labels if label}

    def save(self, folder: Path) -> None:
        strings = {"terms": _packed(self.terms), "codes": _packed(self.codes)}
        arrays = self.index.arrays() | strings | {"labels": self.labels}
        description = {"digest": self.digest, "labels": self.label_names, "synonyms": self.synonyms}
        storage.write_files(folder, description, arrays, FILES)

    @classmethod
    def load(cls, folder: Path) -> Self:
        description, arrays = storage.read_files(folder, FILES)
        try:
            terms, codes = (
                arrays.pop(name).tobytes().decode().split("\0") for name in ("terms", "codes")
            )
            labels = description["labels"], arrays.pop("labels")
            synonyms = dict(description.get("synonyms", {}))
            return cls(description["digest"], terms, codes, *labels, TermIndex(**arrays), synonyms)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{folder / FILES.description}: damaged") from error

    def _rows_of(self, term: str) -> range:
        return range(bisect_left(self.terms, term), bisect_right(self.terms, term))

    def _rows_in(self, words: Sequence[str]) -> Iterator[int]:
        for first in range(len(words)):
            for stop in range(first + 1, len(words) + 1):
                phrase = " ".join(words[first:stop])
                row = bisect_left(self.terms, phrase)
                if row == len(self.terms) or not self.terms[row].startswith(phrase):
                    break
                yield from self._rows_of(phrase)


def _packed(strings: Iterable[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\0".join(strings).encode(), np.uint8)
