"""What leaves a project as a file. Both kinds hold note text, so both are audited."""

import tempfile
from collections.abc import Iterable, Sized
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from cqaal.corpus import Document
from cqaal.corpus.formats import Summary, write_corpus
from cqaal.corpus.schema import Schema
from cqaal.domain.measurements import Measurement, measurements
from cqaal.domain.project import Project
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.domain.versions import ModelVersion, Scoring
from cqaal.errors import NotFoundError
from cqaal.findings.card import Card
from cqaal.findings.storage import load_components
from cqaal.progress import Progress, counted, unwatched
from cqaal.services.context import ProjectContext
from cqaal.services.export import ONE_ANSWER_FORMATS, export_documents, with_unlabelled
from cqaal.services.models import stored_version
from cqaal.taggers import Dictionary
from cqaal.taggers.published import LEARNER_FOLDER, save_settings


def audited_labels(
    context: ProjectContext, actor: str, format: str, *, merged: bool, unlabelled: bool
) -> Iterable[Document]:
    """Audited before any is written, since an export that breaks off has still shown notes."""
    merged = merged or format in ONE_ANSWER_FORMATS
    documents = export_documents(context, merged=merged)
    with context.writing() as repo:
        if count := repo.notes.counts().total if unlabelled else len(documents):
            context.audit(repo, actor, "export", format=format, count=count)
    return with_unlabelled(context, documents) if unlabelled and count else documents


def write_labels(
    context: ProjectContext,
    actor: str,
    stream: IO[bytes],
    format: str,
    progress: Progress = unwatched,
    *,
    merged: bool,
    unlabelled: bool,
) -> Summary:
    documents = audited_labels(context, actor, format, merged=merged, unlabelled=unlabelled)
    if not documents:
        raise RefusalError(Obstacle.NOTHING_TO_EXPORT)
    total = len(documents) if isinstance(documents, Sized) else 0
    watched = counted(documents, progress, total)
    return write_corpus(watched, format, stream, export_schema(context), as_annotations=True)


def export_schema(context: ProjectContext) -> Schema | None:
    """So that a file for Label Studio fits the project's own label config."""
    schema = context.read(lambda repo: repo.project.schema)
    return None if schema.is_flat else schema


def write_model(context: ProjectContext, actor: str, stream: IO[bytes], name: str | None) -> str:
    """Returns the version's name, which by default is that of the one in use."""
    if (name := name or context.read(lambda repo: repo.project.published)) is None:
        raise RefusalError(Obstacle.NO_MODEL_YET)
    pack_model(context, stream, name)
    with context.writing() as repo:
        context.audit(repo, actor, "download-model", version=name)
    return name


def pack_model(context: ProjectContext, stream: IO[bytes], name: str) -> None:
    """A zip of the version and its terminology, with its card and the project's floor."""
    with context.reading() as repo:
        version, project = stored_version(repo, name), repo.project
    registry = context.services.models
    folders = registry.folders(context.project_id, version.name)
    root, files = folders[0].parent, [path for each in folders for path in each.rglob("*")]
    members = {path.relative_to(root).as_posix(): path for path in files if path.is_file()}
    if not members:
        raise RefusalError(Obstacle.NO_MODEL_FILES)
    try:
        with tempfile.TemporaryDirectory() as scratch, ZipFile(stream, "w") as archive:
            _describe(version, project, folders[0], Path(scratch))
            members |= {f"{version.name}/{path.name}": path for path in Path(scratch).iterdir()}
            for inner, path in sorted(members.items()):
                archive.write(path, inner)
    except (FileNotFoundError, NotFoundError):  # the worker has pruned it meanwhile
        raise RefusalError(Obstacle.NO_MODEL_FILES) from None


def _describe(version: ModelVersion, project: Project, saved: Path, folder: Path) -> None:
    """Write what a model needs to mark as the project does, and its card."""
    dictionary, components = Dictionary.load(saved), load_components(saved / LEARNER_FOLDER)
    if terms := components.terminology and components.terminology.labelled_terms():
        dictionary.with_terms(terms).save(folder)
    floor = project.options.draft_floor
    save_settings(folder, version.name, floor, project.current_names())
    measured = measurements(version)[-1:]
    Card(
        version.name,
        version.pre_annotator,
        project.label_names,
        components.parts,
        version.notes,
        version.entities,
        version.pre_annotator_scores or version.scores,
        "".join(map(_how_scored, measured)),
        floor,
    ).write(folder)


def _how_scored(measured: Measurement) -> str:
    notes = "" if measured.notes is None else f"{measured.notes:,} "
    if measured.scoring is Scoring.EVALUATION:
        return f"Of {measured.model}, on {notes}evaluation notes, with no least confidence."
    return f"Of a simpler model, {measured.model}, cross-validated on the {notes}labelled notes."
