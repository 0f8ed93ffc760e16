"""Commands that turn one corpus into another."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cqaal.cli.options import Corpus, takes_corpus, write
from cqaal.console import messages
from cqaal.corpus.cutting import Cutter
from cqaal.corpus.formats import WRITE_FORMATS
from cqaal.corpus.holdout import with_relatives_set_aside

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
