"""The findings in all of a project's notes: people's where there are any, and else its model's."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from cqaal.batch.extraction import Extraction, check_carried
from cqaal.batch.finding_rows import FindingRows
from cqaal.batch.models import ModelChoice
from cqaal.batch.omop import OmopRows
from cqaal.corpus import Document
from cqaal.corpus.passages import parts_of
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.services.context import ProjectContext
from cqaal.services.downloads import pack_model
from cqaal.services.export import export_documents, with_unlabelled


class ProjectExtraction(NamedTuple):
    job: Extraction
    notes: Iterator[Document]
    state: object  # equal for as long as the rows would be


@contextmanager
def project_extraction(
    context: ProjectContext, actor: str, format: str, carried: tuple[str, ...], omop: bool
) -> Iterator[ProjectExtraction]:
    """The model is copied, so that a later fit cannot prune it while it is in use."""
    project, counts = context.read(lambda repo: (repo.project, repo.notes.counts()))
    labelled = export_documents(context, merged=True)
    if not (labelled or (project.published and counts.total)):
        raise RefusalError(Obstacle.NOTHING_TO_EXPORT)
    check_carried(with_unlabelled(context, labelled), carried)
    with tempfile.TemporaryDirectory() as scratch:
        model = None
        if project.published:
            with Path(scratch, "model.zip").open("wb") as stream:
                pack_model(context, stream, project.published)
            model = ModelChoice.of(stream.name)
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
        job = Extraction(model, rows, people_win=True)
        yield ProjectExtraction(job, with_unlabelled(context, labelled), state)
