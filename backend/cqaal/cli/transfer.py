"""The commands that move notes and labels into and out of a live project."""

from pathlib import Path
from typing import Annotated

import typer

from cqaal.cli.console import results
from cqaal.cli.options import Corpus, takes_corpus, write
from cqaal.cli.projects import ACTOR, ProjectId, open_campaign
from cqaal.corpus.formats import WRITE_FORMATS
from cqaal.errors import InputError

app = typer.Typer()


@app.command(name="import")
@takes_corpus
def import_(
    corpus: Corpus,
    project: ProjectId = None,
    evaluation: Annotated[
        bool, typer.Option("--evaluation", help="Keep these notes for scoring the model.")
    ] = False,
) -> None:
    """Add notes, with any trusted answers and annotations. Importing twice adds nothing."""
    from cqaal.campaign.intake import import_notes
    from cqaal.campaign.setup import label_spellings

    campaign = open_campaign(project)
    with campaign.reading() as book:
        labels = label_spellings(book.project)
    documents = corpus.read(labels=labels)
    try:
        intake = import_notes(campaign, ACTOR, documents, evaluation=evaluation)
    except InputError as error:
        raise InputError(f"{corpus.path}: {error}") from None
    results.print(
        f"Added {intake.added} notes ({intake.known} were there already), "
        f"{intake.trusted} trusted answers and {intake.annotations} annotations."
    )


@app.command()
def export(
    project: ProjectId = None,
    to: Annotated[str, typer.Option(help=f"One of {', '.join(WRITE_FORMATS)}.")] = "jsonl",
    out: Annotated[Path | None, typer.Option(help="In place of standard output.")] = None,
    merge: Annotated[
        bool, typer.Option("--merge", help="Give every note its best spans, as `merge` does.")
    ] = False,
    unlabelled: Annotated[bool, typer.Option("--all", help="Unlabelled notes too.")] = False,
) -> None:
    """Write the labels: the trusted answers, and what each annotator marked."""
    from cqaal.campaign.export import ONE_ANSWER_FORMATS, export_documents

    merged = merge or to.lower() in ONE_ANSWER_FORMATS
    write(export_documents(open_campaign(project), merged=merged, unlabelled=unlabelled), to, out)
