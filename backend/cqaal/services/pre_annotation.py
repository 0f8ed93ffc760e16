"""Pre-annotations: made ahead of time by the worker, so that no annotator waits for a model."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse

from cqaal.corpus import Document
from cqaal.deidentification.known import known_in
from cqaal.deidentification.patients import Value
from cqaal.deidentification.pre_marking import is_about_identifiers, values_found_in
from cqaal.domain.activity import WorkerKind
from cqaal.domain.drafts import SourceReport, preferred
from cqaal.domain.model_set import ModelSet
from cqaal.domain.notes import Note, Role
from cqaal.domain.pre_annotation import Display, PreAnnotation
from cqaal.domain.project import Project
from cqaal.domain.text import digest_of
from cqaal.errors import NotFoundError
from cqaal.labelstudio.project import LabelStudioProject
from cqaal.planning.jobs import DRAFT_FLOOR
from cqaal.progress import Progress
from cqaal.services.briefs import plain_brief
from cqaal.services.context import ProjectContext, Services
from cqaal.sources.interface import HUGGING_FACE, Brief, is_model
from cqaal.store.repository import Repository

log = logging.getLogger(__name__)

_HELD_OUT = (Role.GOLD, Role.EVALUATION)
_RELATED_NOTES = 5  # of its patient, which are read for a note's identifiers
_PUSHED_AT_ONCE = 500


@dataclass(frozen=True, slots=True)
class Prepared:
    """By text, the pre-annotations that need no model."""

    version: str  # the name under which Label Studio keeps them
    model: str
    pre_annotations: dict[str, PreAnnotation] = field(default_factory=dict)
    display: Display = field(default_factory=Display)
    connected: bool = True
    drafts: dict[str, PreAnnotation] = field(default_factory=dict)
    source: str | None = None  # to ask at once for a text that has no draft
    brief: Brief = field(default_factory=Brief)


def version_of(services: Services, project: Project) -> str:
    return project.published or services.models.default_version()


def reports_of(services: Services, project: Project) -> list[SourceReport]:
    """One for each of its sources today, also for those that the worker has yet to meet."""
    known = {each.name: each for each in project.source_reports}
    names = [*project.options.sources, services.sources.default, *filterfalse(is_model, known)]
    return [known.get(name, SourceReport(name)) for name in dict.fromkeys(names) if name]


def has_outside_models(services: Services, repo: Repository) -> bool:
    return bool(reports_of(services, repo.project)) or any(map(is_model, repo.members()))


def _shown_version(services: Services, project: Project) -> str:
    """Label Studio asks again for a task's prediction only under another name."""
    reports = reports_of(services, project)
    briefs = {each.name: each.brief for each in reports}
    shown: list[object] = [(name, briefs[name]) for name in preferred(reports)]
    shown += [project.options.draft_floor] * (project.options.draft_floor != DRAFT_FLOOR)
    return _named(version_of(services, project), shown)


def _named(version: str, settings: Sequence[object]) -> str:
    return f"{version}+{digest_of(repr(settings))[:6]}" if settings else version


def _drafts(
    services: Services, repo: Repository, notes: Sequence[Note]
) -> dict[str, PreAnnotation]:
    """By text, that of the best source which has one."""
    names = preferred(reports_of(services, repo.project))
    found = repo.drafts.of_notes([note.key for note in notes]) if names else {}
    return {
        note.text: draft.marks
        for name in reversed(names)
        for note in notes
        if (draft := found.get((name, note.key))) and draft.marks
    }


def prepared_for(
    context: ProjectContext, texts: Collection[str], created: int | None = None
) -> Prepared:
    """Notes are recognised by their text, since a task may be served before it is recorded.

    `created` is the asking project's time stamp. Another Label Studio's project that happens to
    have our project's id gets the default model, and nothing of ours.
    """
    services = context.services
    default, source = services.models.default_version(), services.sources.default
    label_map = services.sources.label_map
    name = _named(default, [(source, label_map)] if source else [])
    stranger = Prepared(name, default, connected=False, source=source, brief=Brief({}, label_map))
    try:
        with context.reading() as repo:
            project = repo.project
            notes = repo.notes.by_digests({digest_of(text) for text in texts})
            drafts = _drafts(services, repo, notes)
            identifiers = project.label_names if is_about_identifiers(project.label_names) else ()
            others = {
                note.key: repo.notes.of_same_patient(note, _RELATED_NOTES)
                for note in notes
                if identifiers
            }
    except NotFoundError:
        return stranger
    if created not in (None, int(project.created.timestamp())):
        return stranger
    version = _shown_version(services, project)
    stored = {
        note.text: note.pre_annotation
        for note in notes
        if note.pre_annotation and note.pre_annotated_by == version
    }
    withheld = {note.text: PreAnnotation() for note in notes if note.role in _HELD_OUT}
    known = {note.text: _known(note, others[note.key]) for note in notes if identifiers}
    floor, renames = project.options.draft_floor, project.current_names()
    display = Display(floor, frozenset(withheld), renames, identifiers, known)
    # A classifier on this machine is quick enough to wait for, and a language model is not.
    best = next(iter(preferred(reports_of(services, project))), "")
    source = best if best.startswith(HUGGING_FACE) else None
    model, brief = version_of(services, project), plain_brief(services, project)
    return Prepared(version, model, stored | withheld, display, True, drafts, source, brief)


def _known(note: Note, others: Iterable[Note]) -> list[Value]:
    """From its columns, and by patterns from the patient's other notes. Never from an answer."""
    own = known_in(Document(note.id, note.text, group=note.group, extra=note.extra), named=())
    return [*own, *(value for other in others for value in values_found_in(other.text))]


def predict_missing(
    context: ProjectContext, ready: Prepared, texts: Iterable[str]
) -> dict[str, PreAnnotation]:
    """The other texts' pre-annotations, from the model, which may first have to load."""
    missing = [text for text in texts if text not in ready.pre_annotations]
    if not missing:
        return {}
    models = context.services.models.load(context.project_id, ready.model)
    return dict(zip(missing, predict(context.services, models, ready, missing), strict=True))


def predict(
    services: Services, models: ModelSet, ready: Prepared, texts: Sequence[str]
) -> list[PreAnnotation]:
    """A source that fails costs its marks, and nothing else."""
    if not ready.source:
        return models.pre_annotate(texts, ready.drafts)
    drafts = dict(ready.drafts)
    try:
        for text in [text for text in texts if text not in drafts]:
            marks = services.sources.open(ready.source).mark(text, ready.brief)
            if not marks.failure:
                drafts[text] = PreAnnotation(marks.spans, marks.confidences)
    except Exception:
        log.exception("an outside model failed", extra={"source": ready.source})
    return models.pre_annotate(texts, drafts)


def pre_annotate_queued(context: ProjectContext) -> None:
    """A note whose draft is still to come is left until it has one, or is opened."""
    services = context.services
    with context.reading() as repo:
        model, version = version_of(services, repo.project), _shown_version(services, repo.project)
        notes = [note for note in queued_notes(repo) if note.pre_annotated_by != version]
        drafts = _drafts(services, repo, notes)
        if any(map(is_model, preferred(reports_of(services, repo.project)))):
            notes = [note for note in notes if note.text in drafts]
    if notes:
        models = services.models.load(context.project_id, model)
        pre_annotations = models.pre_annotate([note.text for note in notes], drafts)
        with context.writing() as repo:
            if version == _shown_version(services, repo.project):
                store_pre_annotations(repo, version, notes, pre_annotations)


def queued_notes(repo: Repository) -> list[Note]:
    notes = repo.notes.by_keys(
        {e.note_key for e in repo.assignments.open() if not is_model(e.annotator)}
    )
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
        is_missing = repo.project.missing
    if is_missing or not wanted:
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
