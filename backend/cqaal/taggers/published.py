"""A project's model as it is downloaded: its tagger, its term list and its floor, as one tagger."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from cqaal.corpus.spans import Spans
from cqaal.corpus.tokens import tokenize
from cqaal.errors import InputError
from cqaal.progress import Progress, unwatched
from cqaal.taggers.dictionary import FILE_NAME as DICTIONARY
from cqaal.taggers.dictionary import Dictionary
from cqaal.taggers.files import read_versioned, write_versioned
from cqaal.taggers.interface import Prediction
from cqaal.taggers.pre_annotation import Suggestions, suggest
from cqaal.taggers.storage import TAGGER
from cqaal.taggers.tagger import CrfTagger

LEARNER_FOLDER, PRE_ANNOTATOR_FOLDER = "learner", "pre-annotator"
SETTINGS, FORMAT = "published.json", 1
_LARGEST_ZIP = 8 * 2**30  # bytes, unpacked


@dataclass(frozen=True)
class PublishedTagger:
    """Before any label there is only the dictionary."""

    tagger: CrfTagger | None
    dictionary: Dictionary
    name: str
    floor: float = 0.0  # of each entity's confidence
    renames: Mapping[str, str] = field(default_factory=dict)  # of labels, since it was trained

    @classmethod
    def load(cls, folder: Path) -> Self:
        own = (folder / name for name in (PRE_ANNOTATOR_FOLDER, LEARNER_FOLDER))
        shown = next((each for each in own if any((each / name).exists() for name in TAGGER)), None)
        tagger = cls(CrfTagger.load(shown) if shown else None, Dictionary.load(folder), folder.name)
        if not (folder / SETTINGS).exists():  # the server's own copy, or an earlier download
            return tagger
        match read_versioned(folder / SETTINGS, FORMAT, "model"):
            case {"name": str(name), "floor": float(floor) | int(floor), "renames": dict(renames)}:
                return replace(tagger, name=name, floor=floor, renames=renames)
        raise InputError(f"{folder / SETTINGS}: damaged")

    def save(self, folder: Path) -> None:
        if self.tagger:
            self.tagger.save(Path(folder, LEARNER_FOLDER))
        self.dictionary.save(folder)
        save_settings(folder, self.name, self.floor, self.renames)

    @property
    def labels(self) -> tuple[str, ...]:
        own = self.tagger.labels if self.tagger else ()
        listed = (label for label in self.dictionary.labels if label not in own)
        return tuple(self.renames.get(label, label) for label in (*own, *listed))

    def suggest(self, texts: Sequence[str], progress: Progress = unwatched) -> list[Suggestions]:
        """Before the floor and the renames."""
        made = self.tagger.predict(texts, progress) if self.tagger else [None] * len(texts)
        return [suggest(*pair, self.dictionary) for pair in zip(texts, made, strict=True)]

    def tag(self, texts: Sequence[str], progress: Progress = unwatched) -> list[Spans]:
        return [self._shown(each).spans for each in self.suggest(texts, progress)]

    def predict(self, texts: Sequence[str], progress: Progress = unwatched) -> list[Prediction]:
        """The marginals are the tagger's alone."""
        made = self.tagger.predict(texts, progress) if self.tagger else [None] * len(texts)
        predictions, tags = [], 2 * len(self.labels) + 1
        for text, own in zip(texts, made, strict=True):
            offsets = own.offsets if own else tokenize(text)
            marginals = own.marginals if own else np.ones((len(offsets), 1), np.float32)
            marginals = np.pad(marginals, [(0, 0), (0, tags - marginals.shape[1])])
            shown = self._shown(suggest(text, own, self.dictionary))
            predictions.append(Prediction(*shown, offsets, marginals))
        return predictions

    def _shown(self, made: Suggestions) -> Suggestions:
        kept = [(span, sure) for span, sure in zip(*made, strict=True) if sure >= self.floor]
        spans = (span._replace(label=self.renames.get(span.label, span.label)) for span, _ in kept)
        return Suggestions(tuple(spans), tuple(sure for _, sure in kept))


def save_settings(folder: Path, name: str, floor: float, renames: Mapping[str, str]) -> None:
    settings = {"name": name, "floor": floor, "renames": dict(renames)}
    write_versioned(Path(folder, SETTINGS), FORMAT, settings)


def is_published(folder: Path) -> bool:
    return (folder / DICTIONARY).is_file() and not (folder / TAGGER.description).exists()


@contextmanager
def model_folder(path: Path) -> Iterator[Path]:
    """The model's own folder, in a zip or in the folder that a zip was unpacked into."""
    if not path.is_file():
        yield _innermost(path)
        return
    with tempfile.TemporaryDirectory() as scratch:
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(each.file_size for each in archive.infolist()) > _LARGEST_ZIP:
                    raise InputError(f"{path}: too large to be a model")
                archive.extractall(Path(scratch, path.stem))
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
            raise InputError(f"{path}: damaged, or not a model's folder or zip") from None
        if not _is_model(folder := _innermost(Path(scratch, path.stem))):
            raise InputError(f"{path}: holds no model")
        yield folder


def _is_model(folder: Path) -> bool:
    return is_published(folder) or (folder / TAGGER.description).is_file()


def _innermost(folder: Path) -> Path:
    for depth in ("*/", "*/*/"):
        if not _is_model(folder) and len(found := [*filter(_is_model, folder.glob(depth))]) == 1:
            return found[0]
    return folder
