"""Commands that turn one corpus into another."""

import csv
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TextIO

import typer

from cqaal.cli.options import Corpus, amount, takes_corpus, write
from cqaal.console import messages, warn
from cqaal.corpus import Document
from cqaal.corpus.cutting import Cutter
from cqaal.corpus.formats import WRITE_FORMATS
from cqaal.corpus.holdout import with_relatives_set_aside
from cqaal.deidentification import redaction
from cqaal.errors import InputError
from cqaal.taggers import load_tagger

app = typer.Typer()

Format = StrEnum("Format", {name: name for name in WRITE_FORMATS})  # type: ignore[misc]
To = Annotated[Format, typer.Option(case_sensitive=False, help="The format to write.")]
Out = Annotated[
    Path | None,
    typer.Option(help="A file in place of standard output. For brat and ccks, a folder or a .zip."),
]


@app.command()
@takes_corpus
def convert(corpus: Corpus, to: To, out: Out = None) -> None:
    """Write a corpus in another format, saying what that format cannot hold."""
    write(corpus.stream(), to, out)


@app.command()
@takes_corpus
def split(
    corpus: Corpus,
    size: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="TOKENS", help="The least in a passage.", show_default="from the notes"
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="A file in place of standard output.")] = None,
) -> None:
    """Cut long notes into passages, with their labels. Prints one JSON line for each."""
    notes = with_relatives_set_aside(corpus.read())
    cutter = Cutter.for_notes(notes, size)
    parts = [cutter.cut(note) for note in notes]
    write((each for passages in parts for each in passages), out=out)
    cut = [passages for note, passages in zip(notes, parts, strict=True) if passages != [note]]
    messages.print(
        f"Cut {len(cut):,} notes into {sum(map(len, cut)):,} passages. "
        f"Left whole, for being short, dense or held out: {len(notes) - len(cut):,}."
    )


@app.command()
@takes_corpus
def redact(
    corpus: Corpus,
    model: Annotated[Path, typer.Option(metavar="DIR", help="A model trained on identifiers.")],
    mask: Annotated[
        bool, typer.Option("--mask", help="Cover each character with *, in place of a label.")
    ] = False,
    threshold: Annotated[
        float,
        typer.Option(
            parser=amount,
            metavar="PROBABILITY",
            help="Also replace any word more likely than this to be an identifier. "
            "Lower misses less and removes more; 1 replaces only what is tagged.",
        ),
    ] = redaction.THRESHOLD,
    to: To = Format["jsonl"],
    out: Out = None,
    id_map: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A new CSV file for each new id and its original."),
    ] = None,
) -> None:
    """Replace each note's identifiers and its id. This does not replace a person's check."""
    from cqaal.batch.models import model_name

    if threshold > 1:
        raise typer.BadParameter("a probability is at most 1", param_hint="--threshold")
    if id_map and out and id_map.resolve().is_relative_to(out.resolve()):
        raise InputError(f"{id_map}: keep the original ids apart from the redacted notes")
    notes = redaction.redact(
        corpus.stream(), load_tagger(model), model_name(model), threshold, mask
    )
    if id_map is None:
        write((note for _, note in notes), to, out)
    else:
        with _new_private_file(id_map) as stream:
            write(_recording_ids(notes, stream), to, out)
    warn(
        "a model misses some identifiers, so have a person check the notes before they are shared; "
        "they have new ids, and their other fields were dropped"
    )


def _recording_ids(notes: Iterable[tuple[str, Document]], stream: TextIO) -> Iterator[Document]:
    rows = csv.writer(stream)
    rows.writerow(["id", "original_id"])
    for original_id, note in notes:
        rows.writerow([note.id, original_id])
        yield note
    stream.flush()  # a full disk must stop the notes from appearing without their map


@contextmanager
def _new_private_file(path: Path) -> Iterator[TextIO]:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise InputError(
            f"{path}: may be the only key to earlier output; name a new file"
        ) from None
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as stream:
            yield stream
    except BaseException:
        path.unlink()
        raise
