"""CRFsuite (Okazaki 2007) with customary features: the peer that our taggers are measured against.

It needs `python-crfsuite`, from the `dev` extra.
"""

import re
import tempfile
import unicodedata
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Literal

import numpy as np
import pycrfsuite

from cqaal.corpus.spans import Spans
from cqaal.corpus.tokens import Offsets
from cqaal.progress import Progress, unwatched
from cqaal.taggers.interface import Example, Prediction
from cqaal.taggers.tags import spans_to_tags, tag_names, tags_to_spans

Features = Literal["characters", "words"]
_Reading = tuple[Offsets, list[list[str]]]

_WORD = re.compile(r"[^\W\d_]+|\d+|\n|\S")
_FILE_NAME = "model.crfsuite"


def _characters(text: str) -> _Reading:
    """The five characters around each, their bigrams, the middle trigram and its category."""
    padded = f"^^{text}$$".replace("\0", " ")
    features = [
        [
            f"a{a}", f"b{b}", f"c{c}", f"d{d}", f"e{e}",
            f"f{a}{b}", f"g{b}{c}", f"h{c}{d}", f"i{d}{e}",
            f"j{b}{c}{d}", f"k{unicodedata.category(c)}",
        ]
        for a, b, c, d, e in zip(*(padded[shift:] for shift in range(5)), strict=False)
    ]  # fmt: skip
    return np.arange(len(text), dtype=np.int32)[:, None] + np.array([0, 1], np.int32), features


def _words(text: str) -> _Reading:
    """The seven words around each, five shapes, and its prefix, suffix and length."""
    matches = list(_WORD.finditer(text))
    words = ["^"] * 3 + [match[0].lower() for match in matches] + ["$"] * 3
    shapes = ["^"] * 2 + [_shape(match[0]) for match in matches] + ["$"] * 2
    features = [
        [
            *(f"w{place}={word}" for place, word in enumerate(words[at : at + 7])),
            *(f"s{place}={shape}" for place, shape in enumerate(shapes[at : at + 5])),
            *(f"p={word[:3]}", f"x={word[-3:]}", f"n={len(word)}"),
        ]
        for at, word in enumerate(words[3:-3])
    ]
    return np.array([match.span() for match in matches], dtype=np.int32).reshape(-1, 2), features


def _shape(word: str) -> str:
    classes = (
        "X" if c.isupper() else "x" if c.isalpha() else "0" if c.isdigit() else c for c in word
    )
    return "".join(kind for kind, _ in groupby(classes))


_READERS: dict[Features, Callable[[str], _Reading]] = {"characters": _characters, "words": _words}


class CrfSuite:
    """A `Tagger`, except that one thread at a time may use it and it ignores examples' weights."""

    def __init__(
        self, model: bytes, features: Features, labels: Sequence[str] | None = None
    ) -> None:
        self._model, self._read = model, _READERS[features]
        self._tagger = pycrfsuite.Tagger()
        self._tagger.open_inmemory(model)
        self._known = self._tagger.labels()
        self.labels = tuple(labels or sorted({name[2:] for name in self._known if name != "O"}))
        self._numbers = {name: number for number, name in enumerate(tag_names(self.labels))}

    @classmethod
    def train(
        cls,
        examples: Sequence[Example],
        features: Features = "characters",
        labels: Sequence[str] | None = None,
    ) -> "CrfSuite":
        """Sixty iterations of L-BFGS, with both penalties at 0.05."""
        labels = labels or sorted({span.label for example in examples for span in example.spans})
        names = tag_names(labels)
        trainer = pycrfsuite.Trainer(
            params={"c1": 0.05, "c2": 0.05, "max_iterations": 60}, verbose=False
        )
        for example in examples:
            offsets, items = _READERS[features](example.text)
            trainer.append(
                items,
                [names[tag] for tag in spans_to_tags(example.spans, offsets, labels).tolist()],
            )
        with tempfile.TemporaryDirectory() as folder:
            trainer.train(str(Path(folder, _FILE_NAME)))
            return cls(Path(folder, _FILE_NAME).read_bytes(), features, labels)

    @classmethod
    def load(cls, folder: Path, features: Features = "characters") -> "CrfSuite":
        return cls((folder / _FILE_NAME).read_bytes(), features)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _FILE_NAME).write_bytes(self._model)

    def tag(self, texts: Sequence[str], progress: Progress = unwatched) -> list[Spans]:
        found = [self._decode(text)[1] for text in texts]
        progress(len(texts), len(texts))
        return found

    def predict(self, texts: Sequence[str], progress: Progress = unwatched) -> list[Prediction]:
        """CRFsuite knows no span's probability, so its least sure token stands in for it."""
        predictions = []
        for text in texts:
            offsets, spans = self._decode(text)
            marginals = np.zeros((len(offsets), len(self._numbers)), dtype=np.float32)
            for name in self._known:
                marginals[:, self._numbers[name]] = [
                    self._tagger.marginal(name, at) for at in range(len(offsets))
                ]
            sureness = marginals[
                np.arange(len(offsets)), spans_to_tags(spans, offsets, self.labels)
            ]
            ranges = (np.searchsorted(offsets[:, 0], span[:2]) for span in spans)
            confidences = tuple(float(sureness[first:stop].min()) for first, stop in ranges)
            predictions.append(Prediction(spans, confidences, offsets, marginals))
            progress(len(predictions), len(texts))
        return predictions

    def _decode(self, text: str) -> tuple[Offsets, Spans]:
        offsets, items = self._read(text)
        tags = np.array([self._numbers[name] for name in self._tagger.tag(items)], dtype=np.int64)
        return offsets, tags_to_spans(tags, offsets, self.labels)
