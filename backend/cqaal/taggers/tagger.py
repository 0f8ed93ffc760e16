"""A trained tagger: the scores of its parts are averaged, and whole notes decoded at once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from itertools import islice, pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np

from cqaal.corpus.spans import Spans
from cqaal.errors import InputError
from cqaal.progress import Progress, unwatched
from cqaal.taggers import lattice, storage
from cqaal.taggers.arrays import Arrays, Floats, Integers, Keys, under
from cqaal.taggers.configs import NGRAM_MODEL, ModelConfig
from cqaal.taggers.cores import workers
from cqaal.taggers.decoding import Decoding
from cqaal.taggers.interface import LEARNER, Prediction
from cqaal.taggers.ngrams import NgramScorer
from cqaal.taggers.scorers import GruScorer, Scorer
from cqaal.taggers.tags import tags_to_spans
from cqaal.taggers.tokenized import TokenizedNotes
from cqaal.taggers.word_classes import WordClasses
from cqaal.taggers.word_clusters import WordClusters

Result = TypeVar("Result")

# Texts are read about this many characters at a time, which bounds the memory.
_CHUNK = 30_000
_LARGE_CHUNK = 120_000  # in which more tokens repeat, and so are embedded once


@dataclass(frozen=True, eq=False)
class CrfTagger:
    """It never changes, so any number of threads may use it."""

    model_config: ModelConfig
    labels: tuple[str, ...]
    parts: Mapping[str, Scorer] = field(repr=False)  # "network", "ngrams" or both
    shares: Mapping[str, float]
    trained_on: Keys = field(repr=False)  # the fingerprints of the windows that it was trained on
    decoding: Decoding = field(default_factory=Decoding)
    clusters: WordClusters | None = field(default=None, repr=False)
    classes: WordClasses | None = field(default=None, repr=False)

    @property
    def is_light(self) -> bool:
        """The other networks run on torch, which has threads of its own."""
        return self.model_config.model in (LEARNER, NGRAM_MODEL)

    def tag(self, texts: Sequence[str], progress: Progress = unwatched) -> list[Spans]:
        return self._in_chunks(self._tag, texts, progress)

    def predict(self, texts: Sequence[str], progress: Progress = unwatched) -> list[Prediction]:
        return self._in_chunks(self._predict, texts, progress)

    def save(self, folder: Path) -> None:
        # "studied" and "design" are the stored names of `trained_on` and `model_config`.
        arrays: Arrays = {"studied": self.trained_on}
        for groups in self._word_groups():
            arrays |= groups.arrays()
        for part, scorer in self.parts.items():
            arrays |= {f"{part}/{name}": array for name, array in scorer.arrays().items()}
        description = {
            "design": asdict(self.model_config),
            "labels": self.labels,
            "shares": dict(self.shares),
            "decoding": asdict(self.decoding),
        }
        storage.write_files(Path(folder), description, arrays)

    @classmethod
    def load(cls, folder: Path) -> "CrfTagger":
        description, arrays = storage.read_files(folder)
        try:
            config, labels = ModelConfig(**description["design"]), tuple(description["labels"])
            shares = {part: float(share) for part, share in description["shares"].items()}
            parts = {part: _load_scorer(part, config, arrays) for part in shares}
            decoding = Decoding(**{k: float(v) for k, v in description.get("decoding", {}).items()})
            groups = WordClusters.from_arrays(arrays), WordClasses.from_arrays(arrays)
            if {len(part.transitions) for part in parts.values()} != {2 * len(labels) + 2}:
                raise ValueError("the labels do not fit the weights")
        except (AttributeError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"{folder / storage.TAGGER.description}: does not describe the weights beside it"
            ) from error
        return cls(config, labels, parts, shares, arrays["studied"], decoding, *groups)

    def _word_groups(self) -> list[WordClusters | WordClasses]:
        return [each for each in (self.clusters, self.classes) if each]

    def _in_chunks(
        self,
        read: Callable[[TokenizedNotes], list[Result]],
        texts: Sequence[str],
        progress: Progress,
    ) -> list[Result]:
        if isinstance(texts, str):
            raise TypeError("expected a sequence of texts, not one text")
        threads, size = (workers(), _LARGE_CHUNK) if self.is_light else (1, _CHUNK)
        results: list[Result] = []
        pool = ThreadPoolExecutor(threads)
        try:
            for found in (pool.map if threads > 1 else map)(
                lambda chunk: read(TokenizedNotes(chunk)), chunks_of(texts, size)
            ):
                results += found
                progress(len(results), len(texts))
        finally:
            pool.shutdown(cancel_futures=True)
        return results

    def _tag(self, notes: TokenizedNotes) -> list[Spans]:
        emissions, transitions = self._scores(notes)
        return self._spans(notes, self.decoding.best_tags(notes, emissions, transitions))

    def _predict(self, notes: TokenizedNotes) -> list[Prediction]:
        emissions, transitions = self._scores(notes)
        tags = self.decoding.best_tags(notes, emissions, transitions)
        known = lattice.posterior(emissions, notes.bounds, transitions)
        confidences = iter(lattice.entity_probabilities(tags, known, transitions).tolist())
        found = self._spans(notes, tags)
        return [
            Prediction(
                spans,
                tuple(islice(confidences, len(spans))),
                offsets.copy(),
                marginals.astype(np.float32),
            )
            for spans, offsets, marginals in zip(
                found, notes.by_note(notes.offsets), notes.by_note(known.marginals), strict=True
            )
        ]

    def _scores(self, notes: TokenizedNotes) -> tuple[Floats, Floats]:
        for groups in self._word_groups():
            groups.mark(notes)
        parts = [(np.float32(self.shares[name]), part) for name, part in self.parts.items()]
        emissions = np.sum([share * part.emissions(notes) for share, part in parts], axis=0)
        transitions = np.sum([share * part.transitions for share, part in parts], axis=0)
        emissions[notes.line_ends, 1::2] = -np.inf  # no entity starts with a line end
        return emissions, lattice.forbid_illegal(transitions)

    def _spans(self, notes: TokenizedNotes, tags: Integers) -> list[Spans]:
        spans = tags_to_spans(tags, notes.offsets, self.labels)
        cuts = np.searchsorted(np.flatnonzero(tags % 2), notes.bounds).tolist()
        return [spans[first:stop] for first, stop in pairwise(cuts)]


def _load_scorer(part: str, config: ModelConfig, arrays: Arrays) -> Scorer:
    own = under(f"{part}/", arrays)
    if part == "ngrams":
        return NgramScorer.from_arrays(own)
    if config.model == "bigru-crf":
        return GruScorer(config, own)
    from cqaal.taggers.networks import Network

    return Network.from_arrays(config, own)


def chunks_of(texts: Sequence[str], most: int = _CHUNK) -> Iterator[list[str]]:
    chunk: list[str] = []
    size = 0
    for text in texts:
        chunk.append(text)
        size += len(text)
        if size >= most:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
