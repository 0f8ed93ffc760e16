"""The commands that move notes and labels into and out of a live project."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cqaal.cli.options import Corpus, check_destination, takes_corpus, write
from cqaal.cli.projects import ACTOR, ProjectId, open_project
from cqaal.console import progress_bar, results, warn
from cqaal.corpus.formats import WRITE_FORMATS
from cqaal.domain.conflicts import ClashError, ConflictError, OnClash, OnConflict, counted
from cqaal.errors import InputError

if TYPE_CHECKING:
    from cqaal.domain.imports import ImportResult
    from cqaal.services.importing.files import Preview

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
    on_clash: Annotated[
        OnClash, typer.Option(help="Where the project has another text under a note's id.")
    ] = OnClash.REFUSE,
    replace_earlier: Annotated[
        bool,
        typer.Option(
            "--replace-earlier", help="Withdraw what earlier files of this name had and it lacks."
        ),
    ] = False,
    drafts: Annotated[
        bool, typer.Option("--drafts", help="The file's entities are pre-annotations, not answers.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change, and store nothing.")
    ] = False,
) -> None:
    """Add notes, with any trusted answers and annotations. Importing twice adds nothing."""
    from cqaal.corpus.formats.outline import places_of
    from cqaal.services.importing import ImportChoices
    from cqaal.services.importing.files import (
        LISTED,
        FileImport,
        import_file,
        preview_file,
        warnings_of,
    )

    context = open_project(project)
    choices = ImportChoices(corpus.path.name, evaluation, on_conflict, on_clash, replace_earlier)
    with corpus.on_disk() as file:
        wanted = FileImport(file.options, choices, drafts)
        if dry_run:
            return _print_preview(preview_file(context, file.path, wanted))
        try:
            with progress_bar("Importing") as shown:
                record = import_file(context, ACTOR, file.path, wanted, file.summary, shown)
        except ClashError as error:
            _warn_of_clashes(places_of(file.path, file.options, error.ids[:LISTED]))
            raise InputError(
                f"{corpus.path}: {error}. Nothing was imported: choose --on-clash rename if they "
                "are other notes, replace if they are corrections, or skip"
            ) from None
        except ConflictError as error:
            raise InputError(
                f"{corpus.path}: {error}. Nothing was imported: confirm with --on-conflict "
                "replace, or add only what is new with --on-conflict keep"
            ) from None
    for warning in (*corpus.summary.bad_records, *warnings_of(wanted, corpus.summary)):
        warn(warning)
    return _print_result("Added", record.result)


@app.command()
def undo_import(
    project: ProjectId = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Undo the latest import that still stands. Notes that people have worked on stay."""
    from cqaal.services.importing import undoing

    context = open_project(project)
    record = context.read(lambda repo: undoing.find_import(repo, None))
    if not yes:
        when = f"{record.moment.astimezone():%Y-%m-%d %H:%M}"
        question = (
            f"Undo the import of {record.name!r} at {when}? New notes: {record.result.added}."
        )
        typer.confirm(question, abort=True, err=True)
    removed, restored, kept = undoing.undo_import(context, ACTOR, record.key)
    results.print(f"Notes removed: {removed}. Restored: {restored}. Kept, being in use: {kept}.")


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
    write(documents, to, out, export_schema(context), as_annotations=True)


def _print_preview(preview: "Preview") -> None:
    for warning in (*preview.bad_records, *preview.warnings):
        warn(warning)
    if preview.problem:
        raise InputError(preview.problem)
    _warn_of_clashes(preview.clashes)
    _print_result("Would add", preview.result)
    for kind, ids in (("answer", preview.answers), ("role", preview.roles)):
        if ids:
            results.print(f"Notes whose {kind} differs in the file: {counted(ids)}.")
    if preview.lacking:
        results.print(f"Notes of earlier files of this name that it lacks: {preview.lacking}.")


def _print_result(verb: str, result: "ImportResult") -> None:
    results.print(
        f"{verb} {result.added} notes ({result.known} were there already), "
        f"{result.trusted} trusted answers and {result.annotations} annotations."
    )
    for what, count in result.changes().items():
        results.print(f"{what}: {count}.")


def _warn_of_clashes(places: Mapping[str, str]) -> None:
    for name, place in places.items():
        warn(f"{place}: the project has another text under the id {name!r}")
