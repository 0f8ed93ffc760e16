"""How much of some labelled notes' identifiers a redaction leaves."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from cqaal.deidentification.kinds import Identifier, Kind

_RESAMPLES = 1000
_Z = 1.96


class Leaks(NamedTuple):
    """One note's. An identifier leaks if any of its characters but white space is left."""

    kinds: list[Kind]
    leaked: list[Kind]
    characters: int
    covered: int
    removed: int


class Share(NamedTuple):
    """So many of so many, with a 95% interval in percent."""

    part: int
    whole: int
    low: float
    high: float

    @property
    def percent(self) -> float:
        return 100 * self.part / self.whole if self.whole else 0.0


def leaks_in(text: str, true: Sequence[Identifier], removed: Iterable[Identifier]) -> Leaks:
    def places(found: Iterable[Identifier]) -> set[int]:
        return {
            at for each in found for at in range(each.start, each.end) if not text[at].isspace()
        }

    secret, gone = places(true), places(removed)
    leaked = [each.kind for each in true if not gone >= places([each])]
    return Leaks([each.kind for each in true], leaked, len(secret), len(secret & gone), len(gone))


class Measurement(NamedTuple):
    identifiers: Share  # that leak
    notes: Share  # with a leak
    recall: Share  # by character
    precision: Share
    by_kind: dict[Kind, tuple[int, int]]  # how many leak, of how many

    @classmethod
    def of(cls, notes: Sequence[Leaks]) -> "Measurement":
        kinds = Counter(kind for each in notes for kind in each.kinds)
        leaked = Counter(kind for each in notes for kind in each.leaked)
        return cls(
            _share([(len(each.leaked), len(each.kinds)) for each in notes]),
            _share([(bool(each.leaked), 1) for each in notes]),
            _share([(each.covered, each.characters) for each in notes]),
            _share([(each.covered, each.removed) for each in notes]),
            {kind: (leaked[kind], kinds[kind]) for kind in Kind if kinds[kind]},
        )


def _share(pairs: Sequence[tuple[int, int]]) -> Share:
    """The wider of a bootstrap over notes, whose misses come together, and Wilson's interval."""
    counts, random = np.array(pairs), np.random.default_rng(0)
    part, whole = counts.sum(axis=0).tolist()
    if not whole:
        return Share(0, 0, 0.0, 100.0)
    draws = np.array([random.choice(counts, len(counts)).sum(axis=0) for _ in range(_RESAMPLES)])
    low, high = np.quantile(draws[:, 0] / draws[:, 1].clip(1), [0.025, 0.975])
    margin = _Z * np.sqrt(part * (whole - part) / whole + _Z**2 / 4)
    least, most = ((part + _Z**2 / 2 + side * margin) / (whole + _Z**2) for side in (-1, 1))
    return Share(
        part, whole, 100 * max(float(min(low, least)), 0), 100 * min(float(max(high, most)), 1)
    )
