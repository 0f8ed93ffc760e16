"""The training and test notes, and the paper's split of the former."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cqaal.cli.options import CorpusFile
from cqaal.console import warn
from cqaal.corpus import Document, Spans, split_by_group
from cqaal.corpus.invented import invented_notes
from cqaal.corpus.spans import trimmed
from cqaal.errors import InputError
from simulators.ccks import published

LAYOUT = (
    "expected a folder with train.jsonl and test.jsonl, or the official CCKS-2017 folders of "
    "NAME-N.txtoriginal.txt and NAME-N.txt"
)

_SHARES = (20, 20, 60)
_FEWEST_PATIENTS = 20  # so that L and D each have one to validate on


@dataclass(frozen=True, slots=True)
class Parts:
    """All that may shape a model or a choice: the pool is bare text, and there is no test set."""

    seed: int
    initial: Sequence[Document]  # L
    for_labellers: Sequence[Document]  # D
    pool: Sequence[str] = field(repr=False)  # U

    @property
    def texts(self) -> list[str]:
        """Those of L, and then those of U."""
        return [*(note.text for note in self.initial), *self.pool]


@dataclass(frozen=True, slots=True)
class Data:
    training: Sequence[Document]
    test: Sequence[Document]

    @property
    def labels(self) -> list[str]:
        """The entity types, the paper's five in the paper's order."""
        found = {span.label for note in (*self.training, *self.test) for span in note.spans or ()}
        known = [label for label in published.LABELS if label in found]
        return [*known, *sorted(found.difference(known))]

    def split(self, seed: int) -> dict[str, Sequence[Document]]:
        """L, D, U and the test set, with their true labels. No patient is in two of them."""
        initial, for_labellers, pool = split_by_group(self.training, _SHARES, seed)
        return {"L": initial, "D": for_labellers, "U": pool, "test": self.test}

    def parts(self, seed: int) -> Parts:
        notes = self.split(seed)
        return Parts(seed, notes["L"], notes["D"], [note.text for note in notes["U"]])


def invented_data() -> Data:
    return _holding_out(invented_notes(480))


def read_data(corpus: CorpusFile) -> Data:
    """A folder that has a train and a test part, or one corpus to hold a test set out of."""
    if not corpus.path.exists():
        raise InputError(f"{corpus.path}: no such file or folder; {LAYOUT}")
    training_path, test_path = _part(corpus.path, "train"), _part(corpus.path, "test")
    if test_path and not training_path:
        raise InputError(f"{corpus.path}: there is a test part but no training part; {LAYOUT}")
    training = _labelled_notes(replace(corpus, path=training_path or corpus.path))
    if not any(note.spans for note in training):
        raise InputError(f"{training_path or corpus.path}: no note has an entity; {LAYOUT}")
    test = _labelled_notes(replace(corpus, path=test_path)) if test_path else []
    if any(note.spans for note in test):
        data = Data(training, test)
    else:
        warn(f"{corpus.path}: no test answers, so a quarter of the patients are held out")
        data = _holding_out(training)
    data = _without_leaks(data, corpus.path)
    patients = len({note.group or note.id for note in data.training})
    if patients < _FEWEST_PATIENTS:
        raise InputError(
            f"{corpus.path}: {patients} patients to train on, and {_FEWEST_PATIENTS} are needed"
        )
    return data


def _part(folder: Path, word: str) -> Path | None:
    """The file or folder, such as train.jsonl or "training dataset v4", that holds this part."""
    children = sorted(folder.iterdir()) if folder.is_dir() else []
    found = [child for child in children if child.name.lower().startswith(word)]
    if folder / f"{word}.jsonl" in found:
        return folder / f"{word}.jsonl"
    if len(found) > 1:
        raise InputError(f"{folder}: {found[0].name} or {found[1].name}? {LAYOUT}")
    return found[0] if found else None


def _labelled_notes(corpus: CorpusFile) -> list[Document]:
    try:
        notes = corpus.read()
    except InputError as error:
        raise InputError(f"{error} ({LAYOUT})") from None
    labelled = [note for note in notes if note.spans is not None]
    if 0 < len(labelled) < len(notes):
        warn(f"{corpus.path}: left out {len(notes) - len(labelled)} notes that have no answer")
    return [replace(note, spans=_without_edge_spaces(note)) for note in labelled]


def _without_edge_spaces(note: Document) -> Spans:
    return tuple(filter(None, (trimmed(span, note.text) for span in note.spans or ())))


def _holding_out(notes: Sequence[Document]) -> Data:
    return Data(*split_by_group(notes, (3, 1)))


def _without_leaks(data: Data, path: Path) -> Data:
    """Without the test notes whose very text is among the training notes."""
    texts = {note.text for note in data.training}
    test = [note for note in data.test if note.text not in texts]
    if not any(note.spans for note in test):
        raise InputError(f"{path}: every test note with an entity is also a training note")
    if repeats := len(data.test) - len(test):
        warn(f"{path}: left out {repeats} test notes that repeat a training note")
    patients = {note.group for note in data.training} - {None}
    if shared := patients.intersection(note.group for note in test):
        warn(f"{path}: {len(shared)} patients are in both parts, which may flatter the scores")
    return replace(data, test=test)
