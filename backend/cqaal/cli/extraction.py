"""`cqaal extract`, and `fetch-model`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from cqaal.cli.long_runs import (
    MODEL,
    Assertion,
    Examples,
    Guidelines,
    Jobs,
    Labels,
    Scheduler,
    at_least_one,
    check_apart,
    long_run,
    shards,
)
from cqaal.cli.options import (
    CorpusFile,
    LabelMapOption,
    corpus_file,
    exit_if_left_out,
    takes_corpus,
)
from cqaal.cli.projects import ACTOR, ProjectId, open_project
from cqaal.console import messages
from cqaal.corpus.formats import Rule, Summary
from cqaal.corpus.formats.shards import in_shards
from cqaal.corpus.formats.writing import whole_file

app = typer.Typer()


@app.command()
@takes_corpus
def extract(
    out: Annotated[Path, typer.Option(help="A .csv, .csv.gz, .xlsx or .parquet file.")],
    corpus: Annotated[
        CorpusFile | None,
        typer.Argument(
            parser=corpus_file, metavar="[CORPUS]", help="Without it, every note of the project."
        ),
    ] = None,
    model: Annotated[str | None, MODEL] = None,
    project: ProjectId = None,
    carry: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column of the note to copy into its rows."),
    ] = None,
    omop: Annotated[bool, typer.Option("--omop", help="Write OMOP's NOTE_NLP table.")] = False,
    first_id: Annotated[int, typer.Option(min=1, max=2**31 - 1, help="Of NOTE_NLP's rows.")] = 1,
    assertion: Assertion = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    label_map: LabelMapOption = None,
    labels: Labels = None,
    guidelines: Guidelines = None,
    examples: Examples = None,
) -> None:
    """Write a table with a row for each finding, and another of their relations."""
    from cqaal.batch.checkpoints import state_of
    from cqaal.batch.extraction import Extraction, check_carried
    from cqaal.batch.finding_rows import FindingRows
    from cqaal.batch.models import ModelChoice, OutsideOptions
    from cqaal.batch.omop import OmopRows
    from cqaal.batch.table_files import kind_of, paths_of

    kind_of(out)
    carried = tuple(dict.fromkeys(carry or ()))
    if omop and carried:
        raise typer.BadParameter("NOTE_NLP has no place for other columns", param_hint="--carry")
    if corpus is None:
        if model or scheduler or assertion:
            raise typer.BadParameter("--model, --assertion and --scheduler need a CORPUS")
        _from_project(project, out, carried, omop, first_id, jobs)
        return
    if model is None or project is not None:
        raise typer.BadParameter("a CORPUS needs --model, and cannot go with --project")
    check_apart(corpus, out)
    outside = OutsideOptions(label_map, labels, guidelines, examples.read() if examples else ())
    choice = ModelChoice.of(model, outside, with_rules=assertion)
    opened = choice.open()
    job = Extraction(choice, OmopRows() if omop else FindingRows(opened.attributes, carried))
    settings = job, corpus.options, state_of(corpus.path)
    with corpus.on_disk() if carried else nullcontext(corpus) as notes:
        check_carried(notes.peek(), carried)
        with long_run(
            "Extracting",
            opened,
            corpus.summary,
            out,
            settings=settings,
            jobs=jobs,
            scheduler=scheduler,
            also=paths_of(out, [*job.rows.tables]),
        ) as run:
            results = at_least_one(run.results(shards(notes, opened), job), corpus)
            counts = job.write(results, out, corpus.summary, first_id)
    _report(out, list(job.rows.tables), counts)


@app.command()
def fetch_model(
    out: Annotated[Path, typer.Option(help="The zip to write.")],
    version: Annotated[str | None, typer.Option(show_default="the one in use")] = None,
    project: ProjectId = None,
) -> None:
    """Save a project's model, with its card, for `tag`, `extract` and `load_tagger`."""
    from cqaal.services.downloads import write_model

    with whole_file(out) as stream:
        name = write_model(open_project(project), ACTOR, stream, version)
    messages.print(f"Saved version {name} as {out}. It holds fragments of notes: guard it as them.")


def _from_project(
    project: int | None,
    out: Path,
    carried: tuple[str, ...],
    omop: bool,
    first_id: int,
    jobs: int | None,
) -> None:
    from cqaal.batch.runs import shard_size
    from cqaal.batch.table_files import paths_of
    from cqaal.services.extraction import project_extraction

    summary = Summary()
    context = open_project(project)
    with project_extraction(context, ACTOR, out.suffix, carried, omop) as (job, notes, _, state):
        opened = job.model.open() if job.model else None
        if opened is None:
            summary.add(Rule.NO_MODEL, out.name)
        with long_run(
            "Extracting",
            opened,
            summary,
            out,
            settings=(job, state),
            jobs=jobs,
            also=paths_of(out, [*job.rows.tables]),
        ) as run:
            results = run.results(in_shards(notes, shard_size(opened)), job)
            counts = job.write(results, out, summary, first_id)
    _report(out, list(job.rows.tables), counts)
    exit_if_left_out(summary.bad_count)


def _report(out: Path, tables: list[str], counts: list[int]) -> None:
    from cqaal.batch.table_files import paths_of

    rows = ", ".join(f"{name} {count:,}" for name, count in zip(tables, counts, strict=True))
    messages.print(f"Wrote {' and '.join(map(str, paths_of(out, tables)))}. Rows: {rows}.")
