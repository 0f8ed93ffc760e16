"""From notes to the rows of their findings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from cqaal.batch import omop
from cqaal.batch.finding_rows import FindingRows
from cqaal.batch.layers import by_model, people_first
from cqaal.batch.models import ModelChoice
from cqaal.batch.omop import OmopRows
from cqaal.batch.table_files import Row, write_tables
from cqaal.corpus import Document
from cqaal.corpus.formats import Summary
from cqaal.corpus.formats.headings import fold
from cqaal.errors import InputError

_MOST_SHOWN = 20  # columns, in a message


class Extracted(NamedTuple):
    """Rows by their columns' names, as `cqaal extract` writes them."""

    findings: list[dict[str, Any]]
    relations: list[dict[str, Any]]


@dataclass(frozen=True, slots=True)
class Extraction:
    model: ModelChoice | None
    rows: FindingRows | OmopRows
    people_win: bool = False  # over the model, where they have labelled a note

    def __call__(self, notes: Sequence[Document], summary: Summary) -> list[Any]:
        model = self.model.open() if self.model else None
        asked = [model is not None and not (self.people_win and note.marked) for note in notes]
        found = iter(
            model.find([n for n, ask in zip(notes, asked, strict=True) if ask]) if model else ()
        )
        results: list[Any] = []
        for note, ask in zip(notes, asked, strict=True):
            own = next(found) if ask else None
            if ask and own is None:  # no rows would say that there is nothing in it
                summary.reject(f"note {note.id!r}: the model gave no answer")
                results.append(None)
                continue
            layer = by_model(own, model.version) if own and model else None
            layers = people_first(note, layer) if self.people_win or not layer else [layer]
            results.append(self.rows.of(note, layers))
        return results

    def write(
        self,
        results: Iterable[tuple[str, Sequence[Sequence[Row]]]],
        out: Path,
        summary: Summary,
        first_id: int = 1,
        encoding: str = "utf-8",
    ) -> list[int]:
        """Returns how many rows each table has."""
        if isinstance(self.rows, OmopRows):
            now = datetime.now().astimezone().replace(tzinfo=None, microsecond=0)
            numbered = omop.numbered(results, first_id, now, summary)
            return write_tables(out, self.rows.tables, numbered, for_spreadsheets=False)
        return write_tables(out, self.rows.tables, _with_ids(results), encoding=encoding)


def extract_batch(
    notes: Iterable[Mapping[str, Any]], model: Path | str, carry: Sequence[str] = ()
) -> Extracted:
    """The findings in some notes, each a mapping with `id`, `text` and perhaps `group`.

    `model` is a folder or a zip, which is read once in each process. `carry` names further keys
    to copy into each row. A note with no text has no findings.
    """
    choice = ModelChoice.cached(str(model))
    rows = FindingRows(choice.open().attributes, tuple(carry))
    documents = [
        Document(
            str(note["id"]),
            note["text"],
            group=None if note.get("group") is None else str(note["group"]),
            extra={key: None if note[key] is None else str(note[key]) for key in carry},
        )
        for note in notes
        if isinstance(note["text"], str)
    ]
    made = zip(
        (each.id for each in documents), Extraction(choice, rows)(documents, Summary()), strict=True
    )
    found = Extracted([], [])
    for tables in _with_ids(made):
        for kept, columns, own in zip(found, rows.tables.values(), tables, strict=True):
            kept += (dict(zip(columns, row, strict=True)) for row in own)
    return found


def check_carried(notes: Iterable[Document], names: Sequence[str]) -> None:
    """It reads only until it has met each, since an empty cell is no key of its note."""
    missing, others = {fold(name): name for name in names}, dict[str, None]()
    for note in notes if missing else ():
        others |= dict.fromkeys(note.extra if len(others) < _MOST_SHOWN else ())
        for key in note.extra:
            missing.pop(fold(key), None)
        if not missing:
            return
    if missing:
        raise InputError(
            f"no note has a column {next(iter(missing.values()))!r} "
            f"beside its id and patient ({', '.join(others)})"
        )


def _with_ids(results: Iterable[tuple[str, Sequence[Sequence[Row]]]]) -> Iterator[list[list[Row]]]:
    return ([[(name, *row) for row in rows] for rows in tables] for name, tables in results)
