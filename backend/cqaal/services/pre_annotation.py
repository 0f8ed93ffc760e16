"""Pre-annotations: made ahead of time by the worker, so that no annotator waits for a model."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from cqaal.corpus.documents import Spans, without_overlaps
from cqaal.domain.activity import Lane
from cqaal.domain.notes import Note, Role
from cqaal.domain.pre_annotation import Hint
from cqaal.domain.project import Project
from cqaal.domain.text import digest_of
from cqaal.errors import NotFoundError
from cqaal.labelstudio.project import StudioProject
from cqaal.progress import Progress
from cqaal.services.context import Campaign, Services
from cqaal.store.repository import Book
from cqaal.taggers import Dictionary, suggest

_UNHINTED = (Role.GOLD, Role.EVALUATION)
_PUSHED_AT_ONCE = 500


@dataclass(frozen=True, slots=True)
class ReadyHints:
    """By text, the hints that need no model."""

    version: str
    hints: dict[str, Hint] = field(default_factory=dict)
    withheld: frozenset[str] = frozenset()  # texts that must get no help of any kind
    draft_floor: float = 0.0
    renames: Mapping[str, str] = field(default_factory=dict)
    connected: bool = True

    def shown(self, hint: Hint) -> Hint:
        """A model that a manager has rolled back to knows labels by their old names."""
        return hint.shown(self.draft_floor).renamed(self.renames)


def version_of(services: Services, project: Project) -> str:
    return project.published or services.models.default_version()


def ready_hints(
    campaign: Campaign, texts: Collection[str], created: int | None = None
) -> ReadyHints:
    """Notes are recognised by their text, since a task may be served before it is recorded.

    `created` is the asking project's time stamp. Another Label Studio's project that happens to
    have our project's id gets the default model, and nothing of ours.
    """
    stranger = ReadyHints(campaign.services.models.default_version(), connected=False)
    try:
        with campaign.reading() as book:
            project = book.project
            notes = book.notes.by_digests({digest_of(text) for text in texts})
    except NotFoundError:
        return stranger
    if created not in (None, int(project.created.timestamp())):
        return stranger
    version = version_of(campaign.services, project)
    stored = {note.text: note.hint for note in notes if note.hint and note.hinted_by == version}
    withheld = {note.text: Hint() for note in notes if note.role in _UNHINTED}
    floor, renames = project.options.draft_floor, project.current_names()
    return ReadyHints(version, stored | withheld, frozenset(withheld), floor, renames)


def missing_hints(campaign: Campaign, ready: ReadyHints, texts: Iterable[str]) -> dict[str, Hint]:
    """The other texts' hints, from the model, which may first have to load."""
    missing = [text for text in texts if text not in ready.hints]
    if not missing:
        return {}
    models = campaign.services.models.load(campaign.project_id, ready.version)
    return dict(zip(missing, models.hints(missing), strict=True))


def follow_up(text: str, hint: Hint, drawn: Spans, offered: Spans) -> Hint:
    """What to suggest once an annotator has drawn a span: its other mentions, and whatever of the
    hint they have not been offered yet.
    """
    mentions = Dictionary({text[span.start : span.end]: span.label for span in drawn})
    repeats = suggest(text, None, mentions)
    confidence = dict(zip(repeats.spans, repeats.confidences, strict=True))
    confidence |= zip(hint.spans, hint.confidences, strict=True)
    fresh = without_overlaps(
        span for span in confidence if not any(span.overlaps(old) for old in (*drawn, *offered))
    )
    return Hint(fresh, tuple(confidence[span] for span in fresh))


def hint_queued_notes(campaign: Campaign) -> None:
    with campaign.reading() as book:
        version = version_of(campaign.services, book.project)
        notes = [note for note in queued_notes(book) if note.hinted_by != version]
    if notes:
        models = campaign.services.models.load(campaign.project_id, version)
        hints = models.hints([note.text for note in notes])
        with campaign.writing() as book:
            if version == version_of(campaign.services, book.project):
                store_hints(book, version, notes, hints)


def queued_notes(book: Book) -> list[Note]:
    notes = book.notes.by_keys({each.note_key for each in book.assignments.open()})
    return [note for note in notes.values() if note.role not in _UNHINTED]


def store_hints(book: Book, version: str, notes: Sequence[Note], hints: Sequence[Hint]) -> None:
    by_key = {note.key: hint for note, hint in zip(notes, hints, strict=True)}
    for note in book.notes.by_keys(by_key).values():
        note.hint, note.hinted_by = by_key[note.key], version


def predict_later(campaign: Campaign, task_ids: Collection[int]) -> None:
    """Leave to the worker a request for more predictions than Label Studio would wait for."""
    with campaign.writing() as book:
        book.tasks.want_hints(task_ids)
    campaign.wake(Lane.TRAINING)


def push_wanted_hints(campaign: Campaign, progress: Progress) -> None:
    """Each batch is struck off once it is stored, so a restart goes on where this stopped."""
    with campaign.reading() as book:
        wanted = [task.id for task in book.tasks.wanting_hints()]
    if not wanted:
        return
    workspace = campaign.workspace()
    for start in range(0, len(wanted), _PUSHED_AT_ONCE):
        progress(start, len(wanted))
        _push(campaign, workspace, wanted[start : start + _PUSHED_AT_ONCE])


def _push(campaign: Campaign, workspace: StudioProject, task_ids: list[int]) -> None:
    with campaign.reading() as book:
        tasks = book.tasks.by_ids(task_ids).values()
        notes = book.notes.by_keys({task.note_key for task in tasks if task.note_key})
    texts = {task.id: notes[task.note_key].text for task in tasks if task.note_key}
    ready = ready_hints(campaign, texts.values())
    hints = ready.hints | missing_hints(campaign, ready, texts.values())
    shown = {id_: (text, ready.shown(hints[text])) for id_, text in texts.items()}
    workspace.push_hints(ready.version, shown)
    with campaign.writing() as book:
        for task in book.tasks.by_ids(task_ids).values():
            task.wants_hint = False
