"""Documents as columns of tokens, and the study's 13 features of each token."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cqaal.quality.arrays import Integers

NO_CLASS = "O"
_REACH = 2


class Token(NamedTuple):
    text: str
    part_of_speech: str
    label: str


@dataclass(frozen=True, slots=True)
class TokenTable:
    """A corpus as the forest sees it, with none of its text."""

    features: Integers  # (tokens, 13)
    labels: Integers  # (tokens,): places in `classes`
    document: Integers  # (tokens,)
    classes: tuple[str, ...]  # the most frequent first


def tabulate(documents: Sequence[Sequence[Token]]) -> TokenTable:
    tokens = [token for document in documents for token in document]
    parts_of_speech = sorted({token.part_of_speech for token in tokens})
    codes = {name: code for code, name in enumerate(parts_of_speech, start=1)}
    names, counts = np.unique([token.label for token in tokens], return_counts=True)
    classes = tuple(names[np.argsort(-counts, kind="stable")].tolist())
    places = {name: place for place, name in enumerate(classes)}
    return TokenTable(
        features=np.concatenate([_features(document, codes) for document in documents]),
        labels=np.array([places[token.label] for token in tokens]),
        document=np.repeat(np.arange(len(documents)), [len(document) for document in documents]),
        classes=classes,
    )


def _features(document: Sequence[Token], codes: dict[str, int]) -> Integers:
    """Alphanumeric, numeric, initial capital; then parts of speech and lengths at −2…+2."""
    words = [token.text for token in document]
    shapes = np.array([(word.isalnum(), word.isnumeric(), word[0].isupper()) for word in words])
    parts_of_speech = _around([codes[token.part_of_speech] for token in document])
    return np.hstack([shapes, parts_of_speech, _around(list(map(len, words)))]).astype(np.int32)


def _around(values: Sequence[int]) -> Integers:
    """(tokens, 5): each value between its neighbours, with 0 beyond the document's ends."""
    return sliding_window_view(np.pad(values, _REACH), 2 * _REACH + 1)
