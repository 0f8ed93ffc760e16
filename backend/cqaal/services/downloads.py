"""What leaves a project as a file. Both kinds hold note text, so both are audited."""

from typing import IO
from zipfile import ZipFile

from cqaal.corpus import Document
from cqaal.corpus.formats import Summary, write_corpus
from cqaal.corpus.schema import Schema
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.services.context import ProjectContext
from cqaal.services.export import ONE_ANSWER_FORMATS, export_documents
from cqaal.services.models import stored_version


def audited_labels(
    context: ProjectContext, actor: str, format: str, *, merged: bool, unlabelled: bool
) -> list[Document]:
    """Audited before any is written, since an export that breaks off has still shown notes."""
    merged = merged or format in ONE_ANSWER_FORMATS
    documents = export_documents(context, merged=merged, unlabelled=unlabelled)
    if documents:
        with context.writing() as repo:
            context.audit(repo, actor, "export", format=format, count=len(documents))
    return documents


def write_labels(
    context: ProjectContext,
    actor: str,
    stream: IO[bytes],
    format: str,
    *,
    merged: bool,
    unlabelled: bool,
) -> Summary:
    documents = audited_labels(context, actor, format, merged=merged, unlabelled=unlabelled)
    if not documents:
        raise RefusalError(Obstacle.NOTHING_TO_EXPORT)
    return write_corpus(documents, format, stream, export_schema(context))


def export_schema(context: ProjectContext) -> Schema | None:
    """So that a file for Label Studio fits the project's own label config."""
    schema = context.read(lambda repo: repo.project.schema)
    return None if schema.is_flat else schema


def write_model(context: ProjectContext, actor: str, stream: IO[bytes], name: str) -> None:
    """A zip of the version's folder, and of its terminology's."""
    with context.reading() as repo:
        version = stored_version(repo, name)
    folders = context.services.models.folders(context.project_id, version.name)
    files = sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())
    if not files:
        raise RefusalError(Obstacle.NO_MODEL_FILES)
    try:
        with ZipFile(stream, "w") as archive:
            for path in files:
                archive.write(path, path.relative_to(folders[0].parent))
    except FileNotFoundError:  # the worker has pruned it meanwhile
        raise RefusalError(Obstacle.NO_MODEL_FILES) from None
    with context.writing() as repo:
        context.audit(repo, actor, "download-model", version=version.name)
