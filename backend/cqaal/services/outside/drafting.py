"""Having each source mark the queued notes, and measuring it against what people submit."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cqaal.corpus import Spans, score_spans
from cqaal.domain.activity import WorkerKind
from cqaal.domain.drafts import SourceReport, preferred
from cqaal.domain.notes import Note
from cqaal.domain.pre_annotation import Display, PreAnnotation
from cqaal.errors import CqaalError
from cqaal.logs import describe
from cqaal.progress import Progress
from cqaal.quality.aggregation import training_examples
from cqaal.services.briefs import brief_for, digest_of_brief
from cqaal.services.context import ProjectContext
from cqaal.services.drafts import store_drafts
from cqaal.services.planning_input import AnnotatedNotes
from cqaal.services.pre_annotation import queued_notes, reports_of, version_of
from cqaal.sources.interface import Brief, is_model
from cqaal.store.repository import Repository

log = logging.getLogger(__name__)

TURN_SECONDS = 30.0  # then a fit may have its turn
_MEASURED_NOTES = 100
_ASKED_TO_MEASURE = 20


def make_drafts(context: ProjectContext, progress: Progress) -> None:
    """A source that has lost to the project's own model is asked no more."""
    for report, brief in _current_sources(context):
        if report.name in preferred([report]):
            with context.reading() as repo:
                notes = _lacking(repo, report, brief)
            _ask(context, report.name, brief, notes, progress)


def measure_sources(context: ProjectContext) -> None:
    with context.reading() as repo:
        project, reports = repo.project, repo.project.source_reports
        if not reports:
            return
        answers = _people_s_answers(repo)
        drafts = repo.drafts.of_notes([note.key for note in answers])
    models = context.services.models.load(project.id, version_of(context.services, project))
    own = dict(zip(answers, models.pre_annotate([note.text for note in answers]), strict=True))
    display = Display(project.options.draft_floor, renames=project.current_names())
    for report in reports:
        marks = {
            n: drafts[report.name, n.key].marks for n in answers if (report.name, n.key) in drafts
        }
        true = [answers[note] for note in marks]
        theirs, ours = (
            score_spans(
                true, (display.shown(n.text, made[n] or PreAnnotation()).spans for n in marks)
            )
            for made in (marks, own)
        )
        figures: dict[str, Any] = {
            "notes": sum(map(bool, true)),
            "score": theirs.overall,
            "own_score": ours.overall,
        }
        if replace(report, **figures) != report:
            with context.writing() as repo:
                _update(repo, report.name, **figures)
            context.enqueue(WorkerKind.QUEUES)


def _current_sources(context: ProjectContext) -> list[tuple[SourceReport, Brief]]:
    """One that is told something else than before starts afresh."""
    with context.reading() as repo:
        known, wanted = repo.project.source_reports, reports_of(context.services, repo.project)
        briefs = {
            e.name: brief_for(context.services, repo, e.name) for e in wanted if is_model(e.name)
        }
    digests = {name: digest_of_brief(brief) for name, brief in briefs.items()}
    stale = {
        e.name for e in (*known, *wanted) if is_model(e.name) and e.brief != digests.get(e.name)
    }
    if stale:
        with context.writing() as repo:
            for name in stale:
                repo.drafts.forget(name)
            kept = [each for each in repo.project.source_reports if each.name not in stale]
            new = [SourceReport(name, digest) for name, digest in digests.items() if name in stale]
            known = repo.project.source_reports = (*kept, *new)
    return [(each, briefs[each.name]) for each in known if each.name in briefs]


def _lacking(repo: Repository, report: SourceReport, brief: Brief) -> list[Note]:
    """It would only repeat the answer of a note that is its example."""
    labelled = [] if report.notes >= _ASKED_TO_MEASURE else list(_people_s_answers(repo))
    examples = {each.text for each in brief.examples}
    queued, labelled = (
        [note for note in notes if note.text not in examples]
        for notes in (queued_notes(repo), labelled)
    )
    # A few to judge it by come first, so that a poor source marks no whole queue.
    notes = {note.key: note for note in (*labelled[-_ASKED_TO_MEASURE:], *queued)}
    have = repo.drafts.of_notes(notes)
    return [note for key, note in notes.items() if (report.name, key) not in have]


def _ask(
    context: ProjectContext, name: str, brief: Brief, notes: Sequence[Note], progress: Progress
) -> None:
    deadline = time.monotonic() + TURN_SECONDS
    for done, note in enumerate(notes):
        progress(done, len(notes))
        if time.monotonic() > deadline:
            context.enqueue(WorkerKind.TRAINING)
            return
        try:
            marks = context.services.sources.open(name).mark(note.text, brief)
        except Exception as error:
            if not isinstance(error, CqaalError):
                log.exception("an outside model failed", extra={"project": context.project_id})
            with context.writing() as repo:
                _update(repo, name, error=describe(error))
            return
        made = None if marks.failure else PreAnnotation(marks.spans, marks.confidences)
        with context.writing() as repo:
            store_drafts(repo, name, {note.key: made})
            missed = sum(e.unanswered for e in repo.project.source_reports if e.name == name)
            _update(repo, name, error=marks.failure, unanswered=missed + (made is None))


def _people_s_answers(repo: Repository) -> dict[Note, Spans]:
    """Of the latest labelled notes, without anything that a model in the team said."""
    notes = repo.notes.labelled(_MEASURED_NOTES)
    notes = sorted(notes, key=lambda note: (note.opinions > 0, note.key))[-_MEASURED_NOTES:]
    documents = [
        each.with_opinions({name: f for name, f in each.opinions.items() if not is_model(name)})
        for each in AnnotatedNotes.of(repo, notes).documents()
    ]
    labelled = [note for note, each in zip(notes, documents, strict=True) if each.is_labelled]
    examples = training_examples(documents) if labelled else []
    return {note: each.spans for note, each in zip(labelled, examples, strict=True)}


def _update(repo: Repository, name: str, **changes: Any) -> None:
    repo.project.source_reports = tuple(
        replace(each, **changes) if each.name == name else each
        for each in repo.project.source_reports
    )
