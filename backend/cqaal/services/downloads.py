"""What leaves a project as a file. Both kinds hold note text, so both are audited."""

from typing import IO
from zipfile import ZipFile

from cqaal.corpus import Document
from cqaal.corpus.formats import Summary, write_corpus
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.services.context import Campaign
from cqaal.services.export import ONE_ANSWER_FORMATS, export_documents
from cqaal.services.models import stored_version


def audited_labels(
    campaign: Campaign, actor: str, format: str, *, merged: bool, unlabelled: bool
) -> list[Document]:
    """Audited before any is written, since an export that breaks off has still shown notes."""
    merged = merged or format in ONE_ANSWER_FORMATS
    documents = export_documents(campaign, merged=merged, unlabelled=unlabelled)
    if documents:
        with campaign.writing() as book:
            campaign.audit(book, actor, "export", format=format, count=len(documents))
    return documents


def write_labels(
    campaign: Campaign,
    actor: str,
    stream: IO[bytes],
    format: str,
    *,
    merged: bool,
    unlabelled: bool,
) -> Summary:
    documents = audited_labels(campaign, actor, format, merged=merged, unlabelled=unlabelled)
    if not documents:
        raise RefusalError(Obstacle.NOTHING_TO_EXPORT)
    return write_corpus(documents, format, stream)


def write_model(campaign: Campaign, actor: str, stream: IO[bytes], name: str) -> None:
    """A zip of the version's folder."""
    with campaign.reading() as book:
        version = stored_version(book, name)
    folder = campaign.services.models.folder(campaign.project_id, version.name)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    if not files:
        raise RefusalError(Obstacle.NO_MODEL_FILES)
    try:
        with ZipFile(stream, "w") as archive:
            for path in files:
                archive.write(path, version.name / path.relative_to(folder))
    except FileNotFoundError:  # the worker has pruned it meanwhile
        raise RefusalError(Obstacle.NO_MODEL_FILES) from None
    with campaign.writing() as book:
        campaign.audit(book, actor, "download-model", version=version.name)
