"""The commands that move notes and labels into and out of a live project."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from cqaal.cli.options import Corpus, check_destination, takes_corpus, write
from cqaal.cli.projects import ACTOR, ProjectId, open_project
from cqaal.console import progress_bar, results, warn
from cqaal.corpus import Document
from cqaal.corpus.formats import WRITE_FORMATS
from cqaal.domain.conflicts import ConflictError, OnConflict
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
    on_conflict: Annotated[
        OnConflict, typer.Option(help="Where the project has another answer or role for a note.")
    ] = OnConflict.REFUSE,
    drafts: Annotated[
        bool, typer.Option("--drafts", help="The file's entities are pre-annotations, not answers.")
    ] = False,
) -> None:
    """Add notes, with any trusted answers and annotations. Importing twice adds nothing."""
    from cqaal.services.importing import import_notes
    from cqaal.services.outside.choosing import import_drafts
    from cqaal.services.staging import read_for_import

    if drafts and evaluation:
        raise InputError("evaluation notes are never pre-annotated, so they take no drafts")
    context = open_project(project)
    with context.reading() as repo:
        labels = repo.project.label_spellings
    options = replace(corpus.options, labels=labels, expects_groups=True)

    def reported() -> Iterator[Document]:
        yield from read_for_import(corpus.path, options, corpus.summary)
        for problem in corpus.summary.bad_records:
            warn(problem)
        corpus.report()

    try:
        if drafts:
            result, count = import_drafts(context, ACTOR, reported(), corpus.path.name)
            results.print(f"Added {result.added} notes, and drafts for {count}.")
            return
        with progress_bar("Importing") as shown:
            result = import_notes(
                context,
                ACTOR,
                reported(),
                evaluation=evaluation,
                on_conflict=on_conflict,
                progress=shown,
            )
    except ConflictError as error:
        raise InputError(
            f"{corpus.path}: {error}. Nothing was imported: confirm with --on-conflict replace, "
            "or add only what is new with --on-conflict keep"
        ) from None
    results.print(
        f"Added {result.added} notes ({result.known} were there already), "
        f"{result.trusted} trusted answers and {result.annotations} annotations."
    )
    for what, count in result.changes().items():
        if count:
            results.print(f"{what}: {count}.")


@app.command()
def export(
    project: ProjectId = None,
    to: Annotated[str, typer.Option(help=f"One of {', '.join(WRITE_FORMATS)}.")] = "jsonl",
    out: Annotated[Path | None, typer.Option(help="In place of standard output.")] = None,
    merge: Annotated[
        bool, typer.Option("--merge", help="Give every note its best answer, as `merge` does.")
    ] = False,
    unlabelled: Annotated[bool, typer.Option("--all", help="Unlabelled notes too.")] = False,
) -> None:
    """Write the labels: the trusted answers, and what each annotator marked."""
    from cqaal.services.downloads import audited_labels, export_schema

    to = to.lower()
    check_destination(to, out)
    context = open_project(project)
    documents = audited_labels(context, ACTOR, to, merged=merge, unlabelled=unlabelled)
    write(documents, to, out, export_schema(context))
