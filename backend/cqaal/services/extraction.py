"""The findings in all of a project's notes: people's where there are any, and else its model's."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from cqaal.batch.extraction import Extraction, check_carried
from cqaal.batch.finding_rows import FindingRows
from cqaal.batch.models import Model, ModelChoice
from cqaal.batch.omop import OmopRows
from cqaal.batch.runs import Run, shard_size
from cqaal.batch.table_files import kind_of, paths_of
from cqaal.batch.workers import Workers
from cqaal.corpus import Document
from cqaal.corpus.formats import Rule, Summary
from cqaal.corpus.formats.shards import Shard, in_shards
from cqaal.corpus.passages import parts_of
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.progress import Progress
from cqaal.services.context import ProjectContext
from cqaal.services.downloads import pack_model
from cqaal.services.export import export_documents, with_unlabelled
from cqaal.taggers.cores import usable_cores


class ProjectExtraction(NamedTuple):
    job: Extraction
    notes: Iterator[Document]
    total: int
    state: object  # equal for as long as the rows would be


@contextmanager
def model_in_use(context: ProjectContext | None) -> Iterator[ModelChoice | None]:
    """It is copied, so that a later fit cannot prune it meanwhile."""
    if not (context and (version := context.read(lambda repo: repo.project.published))):
        yield None
        return
    with tempfile.TemporaryDirectory() as scratch:
        with Path(scratch, "model.zip").open("wb") as stream:
            pack_model(context, stream, version)
        yield ModelChoice.of(stream.name)


@contextmanager
def project_extraction(
    context: ProjectContext, actor: str, format: str, carried: tuple[str, ...], omop: bool
) -> Iterator[ProjectExtraction]:
    project, counts = context.read(lambda repo: (repo.project, repo.notes.counts()))
    labelled = export_documents(context, merged=True)
    if not (labelled or (project.published and counts.total)):
        raise RefusalError(Obstacle.NOTHING_TO_EXPORT)
    check_carried(with_unlabelled(context, labelled), carried)
    with model_in_use(context) as model:
        marked = (part.marked for note in labelled for part in parts_of(note))
        names = (name for own in marked if own for e in own.details or () for name in e.attributes)
        attributes = (
            *(each.name for each in project.schema.attributes),
            *(model.open().attributes if model else ()),
            *names,
        )
        rows = OmopRows() if omop else FindingRows(tuple(dict.fromkeys(attributes)), carried)
        with context.writing() as repo:
            context.audit(repo, actor, "extract", format=format.lstrip("."), count=counts.total)
        state = project.id, project.created, project.revision, counts
        notes = with_unlabelled(context, labelled, replaced=False)
        yield ProjectExtraction(
            Extraction(model, rows, people_win=True), notes, counts.total, state
        )


def write_findings(
    context: ProjectContext,
    actor: str,
    out: Path,
    carried: tuple[str, ...],
    omop: bool,
    summary: Summary,
    progress: Progress,
) -> tuple[list[Path], list[int]]:
    """For a browser. Returns the files, and how many rows each table has."""
    kind_of(out)
    with project_extraction(context, actor, out.suffix, carried, omop) as (job, notes, count, _):
        model = job.model.open() if job.model else None
        if model is None:
            summary.add(Rule.NO_MODEL, out.name)
        run, shards = run_over(notes, count, model, summary, progress)
        rows = job.write(run.results(shards, job), out, summary, encoding="utf-8-sig")  # for Excel
        return paths_of(out, [*job.rows.tables]), rows


def run_over(
    notes: Iterable[Document], count: int, model: Model | None, summary: Summary, progress: Progress
) -> tuple[Run, Iterator[Shard]]:
    """One core is left for the annotators."""
    processes = max(usable_cores() - 1, 1) if model is None or model.is_light else 1
    run = Run(summary, Workers(processes), progress=lambda done, _: progress(done, count))
    return run, in_shards(notes, shard_size(model))
