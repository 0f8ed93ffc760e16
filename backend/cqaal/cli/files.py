"""Commands that turn one corpus into another."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cqaal import redaction
from cqaal.cli.console import warn
from cqaal.cli.options import Corpus, amount, takes_corpus, write
from cqaal.corpus.formats import WRITE_FORMATS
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
    write(corpus.stream(keep_overlaps=True), to, out)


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
) -> None:
    """Replace the identifiers in each note. This does not replace a person's check."""
    if threshold > 1:
        raise typer.BadParameter("a probability is at most 1", param_hint="--threshold")
    write(redaction.redact(corpus.stream(), load_tagger(model), threshold, mask), to, out)
    warn(
        "a model misses some identifiers, so have a person check the notes before they are shared; "
        "their ids are unchanged, and their other fields were dropped"
    )
