"""The notes that a simulated team labels, and those that the result is tested on."""

from collections.abc import Sequence
from pathlib import Path

from cqaal.cli.options import CorpusFile
from cqaal.corpus import Document, split_by_group
from cqaal.errors import InputError
from simulators.team.project import TRUSTED_NOTES

Parts = tuple[list[Document], list[Document]]

_FEWEST_NOTES = 4 * TRUSTED_NOTES


def read_parts(path: Path) -> Parts:
    """A folder's own two parts if it has them, or else any corpus with a fifth held out."""
    tests = [path / name for name in ("test.jsonl", "dev.jsonl") if (path / name).is_file()]
    if tests and (path / "train.jsonl").is_file():
        notes, test = _answered(path / "train.jsonl"), _answered(tests[0])
    else:
        notes, test = held_out(_answered(path))
    if len(notes) < _FEWEST_NOTES or not all(any(n.spans for n in part) for part in (notes, test)):
        raise InputError(
            f"{path}: {len(notes)} notes with spans to label and {len(test)} to test on; "
            f"the simulation needs {_FEWEST_NOTES} to label, and entities in both parts"
        )
    return notes, test


def held_out(notes: Sequence[Document], seed: int = 0) -> Parts:
    kept, test = split_by_group(notes, (0.8, 0.2), seed)
    return kept, test


def _answered(path: Path) -> list[Document]:
    notes = CorpusFile(path).stream()
    return [Document(n.id, n.text, n.spans, group=n.group) for n in notes if n.spans is not None]
