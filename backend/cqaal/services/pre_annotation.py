"""Pre-annotations: made ahead of time by the worker, so that no annotator waits for a model."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from cqaal.domain.activity import WorkerKind
from cqaal.domain.notes import Note, Role
from cqaal.domain.pre_annotation import Display, PreAnnotation
from cqaal.domain.project import Project
from cqaal.domain.text import digest_of
from cqaal.errors import NotFoundError
from cqaal.labelstudio.project import LabelStudioProject
from cqaal.progress import Progress
from cqaal.services.context import ProjectContext, Services
from cqaal.store.repository import Repository

_HELD_OUT = (Role.GOLD, Role.EVALUATION)
_PUSHED_AT_ONCE = 500


@dataclass(frozen=True, slots=True)
class Prepared:
    """By text, the pre-annotations that need no model."""

    version: str
    pre_annotations: dict[str, PreAnnotation] = field(default_factory=dict)
    display: Display = field(default_factory=Display)
    connected: bool = True


def version_of(services: Services, project: Project) -> str:
    return project.published or services.models.default_version()


def prepared_for(
    context: ProjectContext, texts: Collection[str], created: int | None = None
) -> Prepared:
    """Notes are recognised by their text, since a task may be served before it is recorded.

    `created` is the asking project's time stamp. Another Label Studio's project that happens to
    have our project's id gets the default model, and nothing of ours.
    """
    stranger = Prepared(context.services.models.default_version(), connected=False)
    try:
        with context.reading() as repo:
            project = repo.project
            notes = repo.notes.by_digests({digest_of(text) for text in texts})
    except NotFoundError:
        return stranger
    if created not in (None, int(project.created.timestamp())):
        return stranger
    version = version_of(context.services, project)
    stored = {
        note.text: note.pre_annotation
        for note in notes
        if note.pre_annotation and note.pre_annotated_by == version
    }
    withheld = {note.text: PreAnnotation() for note in notes if note.role in _HELD_OUT}
    display = Display(project.options.draft_floor, frozenset(withheld), project.current_names())
    return Prepared(version, stored | withheld, display)


def predict_missing(
    context: ProjectContext, ready: Prepared, texts: Iterable[str]
) -> dict[str, PreAnnotation]:
    """The other texts' pre-annotations, from the model, which may first have to load."""
    missing = [text for text in texts if text not in ready.pre_annotations]
    if not missing:
        return {}
    models = context.services.models.load(context.project_id, ready.version)
    return dict(zip(missing, models.pre_annotate(missing), strict=True))


def pre_annotate_queued(context: ProjectContext) -> None:
    with context.reading() as repo:
        version = version_of(context.services, repo.project)
        notes = [note for note in queued_notes(repo) if note.pre_annotated_by != version]
    if notes:
        models = context.services.models.load(context.project_id, version)
        pre_annotations = models.pre_annotate([note.text for note in notes])
        with context.writing() as repo:
            if version == version_of(context.services, repo.project):
                store_pre_annotations(repo, version, notes, pre_annotations)


def queued_notes(repo: Repository) -> list[Note]:
    notes = repo.notes.by_keys({each.note_key for each in repo.assignments.open()})
    return [note for note in notes.values() if note.role not in _HELD_OUT]


def store_pre_annotations(
    repo: Repository, version: str, notes: Sequence[Note], pre_annotations: Sequence[PreAnnotation]
) -> None:
    by_key = {
        note.key: pre_annotation
        for note, pre_annotation in zip(notes, pre_annotations, strict=True)
    }
    for note in repo.notes.by_keys(by_key).values():
        note.pre_annotation, note.pre_annotated_by = by_key[note.key], version


def predict_later(context: ProjectContext, task_ids: Collection[int]) -> None:
    """Leave to the worker a request for more predictions than Label Studio would wait for."""
    with context.writing() as repo:
        repo.tasks.want_predictions(task_ids)
    context.enqueue(WorkerKind.TRAINING)


def push_wanted_predictions(context: ProjectContext, progress: Progress) -> None:
    """Each batch is struck off once it is stored, so a restart goes on where this stopped."""
    with context.reading() as repo:
        wanted = [task.id for task in repo.tasks.wanting_predictions()]
    if not wanted:
        return
    ls_project = context.ls_project()
    for start in range(0, len(wanted), _PUSHED_AT_ONCE):
        progress(start, len(wanted))
        _push(context, ls_project, wanted[start : start + _PUSHED_AT_ONCE])


def _push(context: ProjectContext, ls_project: LabelStudioProject, task_ids: list[int]) -> None:
    with context.reading() as repo:
        tasks = repo.tasks.by_ids(task_ids).values()
        notes = repo.notes.by_keys({task.note_key for task in tasks if task.note_key})
    texts = {task.id: notes[task.note_key].text for task in tasks if task.note_key}
    ready = prepared_for(context, texts.values())
    made = ready.pre_annotations | predict_missing(context, ready, texts.values())
    shown = {id_: (text, ready.display.shown(text, made[text])) for id_, text in texts.items()}
    ls_project.push_predictions(ready.version, shown)
    with context.writing() as repo:
        for task in repo.tasks.by_ids(task_ids).values():
            task.wants_prediction = False
