"""`cqaal redact`."""

import csv
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from cqaal.cli.files import Format, Out
from cqaal.cli.long_runs import (
    MODEL,
    Jobs,
    Labels,
    Scheduler,
    at_least_one,
    check_apart,
    long_run,
    shards,
)
from cqaal.cli.options import (
    Corpus,
    LabelMapOption,
    amount,
    check_destination,
    deliver,
    takes_corpus,
)
from cqaal.console import warn
from cqaal.corpus.formats.writing import format_named_by, write_objects
from cqaal.deidentification import THRESHOLD
from cqaal.errors import InputError

if TYPE_CHECKING:
    from cqaal.deidentification.report import Report

app = typer.Typer()

_file = partial(typer.Option, metavar="FILE")
_column = partial(typer.Option, metavar="COLUMN")


@app.command()
@takes_corpus
def redact(
    corpus: Corpus,
    model: Annotated[str | None, MODEL] = None,
    known: Annotated[
        Path | None, _file(help="Each patient's names, numbers and addresses.")
    ] = None,
    identifier_column: Annotated[
        list[str] | None, _column(help="A column of the note that holds an identifier.")
    ] = None,
    keep: Annotated[Path | None, _file(help="Words to leave in, one on each line.")] = None,
    key: Annotated[
        Path | None, _file(help="The secret that keeps pseudonyms stable. It is made if missing.")
    ] = None,
    surrogates: Annotated[
        bool, typer.Option("--surrogates", help="Realistic replacements, and shifted dates.")
    ] = False,
    mask: Annotated[
        bool, typer.Option("--mask", help="Cover each character with *, in place of a label.")
    ] = False,
    carry: Annotated[list[str] | None, _column(help="A column of the note to pass on.")] = None,
    threshold: Annotated[
        float,
        typer.Option(
            parser=amount,
            metavar="PROBABILITY",
            help="Also replace any word that the model thinks more likely than this to be an "
            "identifier. Lower misses less and removes more; 1 adds none.",
        ),
    ] = THRESHOLD,
    to: Annotated[
        Format | None,
        typer.Option(case_sensitive=False, help="The format to write.", show_default="jsonl"),
    ] = None,
    out: Out = None,
    report: Annotated[Path | None, _file(help="For the privacy officer: .md or .json.")] = None,
    id_map: Annotated[
        Path | None, _file(help="A new CSV file for each new id and its original.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    label_map: LabelMapOption = None,
    labels: Labels = None,
) -> None:
    """Replace each note's identifiers and its ids. This does not replace a person's check."""
    from cqaal.batch.checkpoints import state_of
    from cqaal.batch.extraction import check_carried
    from cqaal.batch.models import ModelChoice, OutsideOptions
    from cqaal.batch.redaction import FirstReading, Redaction
    from cqaal.deidentification.keeping import read_keep_list
    from cqaal.deidentification.keys import Key
    from cqaal.deidentification.known import read_known
    from cqaal.deidentification.redaction import Redactor, Style
    from cqaal.deidentification.report import Report

    if threshold > 1:
        raise typer.BadParameter("a probability is at most 1", param_hint="--threshold")
    if mask and surrogates:
        raise typer.BadParameter("cannot go with --surrogates", param_hint="--mask")
    format, carried, named = (
        to or format_named_by(out),
        tuple(carry or ()),
        tuple(identifier_column or ()),
    )
    check_destination(format, out)
    check_apart(corpus, out)
    _check_secrets_apart(out, key, id_map)
    choice = ModelChoice.of(model, OutsideOptions(label_map, labels)) if model else None
    opened, kept = choice.open() if choice else None, read_keep_list(keep) if keep else ()
    style: Style = "mask" if mask else "surrogates" if surrogates else "placeholders"
    redactor = Redactor(
        opened.name if opened else "patterns",
        Key.from_file(key) if key else Key(),
        style,
        kept,
        carried,
    )
    job = Redaction(
        FirstReading(choice, threshold, kept),
        redactor,
        Report.of(
            redactor,
            opened.version if opened else None,
            threshold,
            has_key=bool(key),
            has_known=bool(known),
        ),
        read_known(known, corpus.options.group_column) if known else None,
        named,
    )
    settings = job.first, corpus.options, state_of(corpus.path)
    with ExitStack() as stack:
        notes = stack.enter_context(corpus.on_disk())
        check_carried(
            notes.peek(), [*carried, *(name for name in named if name not in ("id", "group"))]
        )
        ids = stack.enter_context(_new_private_file(id_map)) if id_map else None
        run = stack.enter_context(
            long_run(
                "Redacting",
                opened,
                corpus.summary,
                out,
                settings=settings,
                jobs=jobs,
                scheduler=scheduler,
            )
        )
        redacted = at_least_one(job.run(run, shards(notes, opened), notes.peek), corpus)
        deliver(partial(write_objects, _recording_ids(redacted, ids), format), format, out)
    if report:
        job.report.write(report)
    _warn(job.report, has_model=bool(model), has_known=bool(known))


def _check_secrets_apart(out: Path | None, key: Path | None, id_map: Path | None) -> None:
    if out is None:
        return
    if id_map and id_map.resolve().is_relative_to(out.resolve()):
        raise InputError(f"{id_map}: keep the original ids apart from the redacted notes")
    is_beside = key and not key.exists() and key.resolve().parent == out.resolve().parent
    if key and (is_beside or key.resolve().is_relative_to(out.resolve())):
        raise InputError(f"{key}: a key is never written beside the output; name another folder")


def _warn(report: "Report", *, has_model: bool, has_known: bool) -> None:
    from cqaal.deidentification.detection import WITHOUT_A_MODEL

    if not has_model:
        warn(f"with no --model, these are not found: {'; '.join(WITHOUT_A_MODEL)}")
    if has_known and report.without_known:
        warn(f"notes whose patient is not in the --known file: {report.without_known:,}")
    if report.without_patient:
        warn(
            "notes with no patient, whose identifiers are not looked for in other notes "
            f"(name the column with --group-column): {report.without_patient:,}"
        )
    warn(
        "some identifiers are missed, so have a person check the notes before they are shared; "
        "they have new ids, and their other fields were dropped"
    )


def _recording_ids(
    notes: Iterable[tuple[str, dict[str, Any]]], stream: TextIO | None
) -> Iterator[dict[str, Any]]:
    if stream is None:
        yield from (note for _, note in notes)
        return
    rows = csv.writer(stream)
    rows.writerow(["id", "original_id"])
    for original_id, note in notes:
        rows.writerow([note["id"], original_id])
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
