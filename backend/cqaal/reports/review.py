"""The notes that need a reviewer, and their annotations side by side."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from cqaal.corpus.documents import Span, Spans, without_overlaps
from cqaal.domain.annotations import Outcome
from cqaal.domain.assignments import OPEN_STATES
from cqaal.domain.notes import Note, ReviewReason
from cqaal.domain.review import stamp_of
from cqaal.errors import NotFoundError
from cqaal.services.context import ProjectContext
from cqaal.services.overrides import find_note, takes_second_opinion
from cqaal.store.paging import Page


class Voice(Enum):
    TRUSTED = auto()
    ANNOTATOR = auto()
    MODEL = auto()


@dataclass(frozen=True, slots=True)
class Opinion:
    voice: Voice
    spans: Spans
    annotator: str | None = None
    flagged: bool = False


@dataclass(frozen=True, slots=True)
class Place:
    """A stretch that overlapping entities cover, and each way of marking it with who chose it."""

    start: int
    end: int
    readings: Mapping[Spans, Sequence[int]]  # the positions of the opinions

    @property
    def disputed(self) -> bool:
        return len(self.readings) > 1


@dataclass(frozen=True, slots=True)
class Case:
    note: Note
    opinions: Sequence[Opinion]
    places: Sequence[Place]
    stamp: str
    awaited: bool  # one more annotation is asked for, or on its way
    next_key: int | None

    @property
    def first_answer(self) -> Spans:
        """Where a reviewer starts: the trusted answer, else each place's commonest reading."""
        if self.note.spans is not None:
            return self.opinions[0].spans
        votes = (Counter({k: len(v) for k, v in place.readings.items()}) for place in self.places)
        return tuple(span for count in votes for span in count.most_common(1)[0][0])

    @property
    def takes_second_opinion(self) -> bool:
        return takes_second_opinion(self.note) and not self.awaited


@dataclass(frozen=True, slots=True)
class ReviewList:
    page: Page[Note]
    counts: Mapping[ReviewReason, int]


def review_list(
    context: ProjectContext, review_reason: ReviewReason | None, number: int
) -> ReviewList:
    with context.reading() as repo:
        return ReviewList(
            repo.reports.to_review(review_reason, number), repo.reports.review_counts()
        )


def review_case(
    context: ProjectContext, note_key: int, review_reason: ReviewReason | None = None
) -> Case:
    """`review_reason` is the kind of note that the reviewer is working through."""
    with context.reading() as repo:
        note = find_note(repo, note_key)
        annotations = repo.annotations.of_notes([note_key])
        queued = any(each.state in OPEN_STATES for each in repo.assignments.of_notes([note_key]))
        next_key = repo.reports.next_to_review(review_reason, note)
        labels = repo.project.label_names
    if not annotations:
        raise NotFoundError(f"nobody has annotated note {note_key}")

    def current(spans: Iterable[Span]) -> Spans:
        return without_overlaps(span for span in spans if span.label in labels)

    opinions = [
        Opinion(Voice.ANNOTATOR, current(each.spans), each.annotator, each.flagged)
        for each in annotations
        if each.outcome is Outcome.SUBMITTED
    ]
    if note.spans is not None:
        opinions.insert(0, Opinion(Voice.TRUSTED, current(note.spans)))
    if note.review_reason is ReviewReason.LIKELY_MISTAKE and note.pre_annotation:
        opinions.append(Opinion(Voice.MODEL, current(note.pre_annotation.spans)))
    places = align([opinion.spans for opinion in opinions])
    awaited = queued or note.wants_second_opinion
    return Case(note, opinions, places, stamp_of(note, annotations), awaited, next_key)


def align(opinions: Sequence[Spans]) -> list[Place]:
    """The places at which anyone marked anything, in text order."""
    bounds: list[list[int]] = []
    for start, end, _ in sorted(span for spans in opinions for span in spans):
        if bounds and start < bounds[-1][1]:
            bounds[-1][1] = max(bounds[-1][1], end)
        else:
            bounds.append([start, end])
    places = []
    for start, end in bounds:
        readings: dict[Spans, list[int]] = {}
        for position, spans in enumerate(opinions):
            here = tuple(span for span in spans if start <= span.start < end)
            readings.setdefault(here, []).append(position)
        places.append(Place(start, end, readings))
    return places
