"""The BERT under the BERT-CRF labeller, and the output of its frozen layers."""

import hashlib
import os
from collections.abc import Iterator, MutableMapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cqaal.corpus.invented import invented_notes
from cqaal.taggers.configs import Bert
from simulators.shared.cache import cached_folder

States = NDArray[np.float16]

_TINY: dict[str, Any] = {
    "hidden_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 96,
}


def identity(name: str | None) -> object:
    """What a cache knows a BERT by: its name or, for a folder, its files' content."""
    if name is None or not Path(name).is_dir():
        return name or _TINY
    return {file.name: _sha256(file) for file in Path(name).iterdir() if file.is_file()}


def open_bert(name: str | None) -> Bert:
    """The BERT of this name, or a tiny one with random weights."""
    if name is None:
        return Bert(str(cached_folder("tiny-bert", _TINY, _save_tiny_bert)))
    return Bert(name, StatesOnDisk(cached_folder("bert-states", identity(name))))


class StatesOnDisk(MutableMapping[bytes, States]):
    """One file for each window, so that all epochs, seeds and processes compute it once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __contains__(self, window: object) -> bool:
        return isinstance(window, bytes) and self._path(window).exists()

    def __getitem__(self, window: bytes) -> States:
        states: States = np.load(self._path(window))
        return states

    def __setitem__(self, window: bytes, states: States) -> None:
        unfinished = self._path(window).with_suffix(f".{os.getpid()}.npy")
        np.save(unfinished, states)
        unfinished.replace(self._path(window))

    def __delitem__(self, window: bytes) -> None:
        self._path(window).unlink()

    def __iter__(self) -> Iterator[bytes]:
        raise TypeError("only the hashes of the windows are kept")

    def __len__(self) -> int:
        return sum(1 for _ in self._folder.iterdir())

    def _path(self, window: bytes) -> Path:
        return self._folder / f"{hashlib.sha256(window).hexdigest()}.npy"


def _save_tiny_bert(folder: Path) -> None:
    import transformers

    from cqaal.taggers.networks import seeded_training

    characters = sorted(set("".join(note.text.lower() for note in invented_notes(2000))))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    pieces += [f"##{character}" for character in characters if character.isascii()]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    with seeded_training(0):
        configuration = transformers.BertConfig(vocab_size=len(pieces), **_TINY)
        transformers.BertModel(configuration).save_pretrained(folder)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
