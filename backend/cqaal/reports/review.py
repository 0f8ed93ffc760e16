"""The notes that need a reviewer, and their annotations side by side."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from cqaal.corpus.entities import Findings, Mention
from cqaal.domain.annotations import Outcome
from cqaal.domain.assignments import OPEN_STATES
from cqaal.domain.disputes import Dispute, Place, align, disputed_details
from cqaal.domain.notes import Note, ReviewReason, Source
from cqaal.domain.review import stamp_of
from cqaal.errors import NotFoundError
from cqaal.labelstudio.context_fields import surroundings
from cqaal.quality.detail_vote import Voter, vote_on_details
from cqaal.services.context import ProjectContext
from cqaal.services.overrides import find_note, offers, takes_second_opinion
from cqaal.store.paging import Page


class Voice(Enum):
    TRUSTED = auto()
    ANNOTATOR = auto()
    MODEL = auto()


@dataclass(frozen=True, slots=True)
class Opinion:
    voice: Voice
    findings: Findings
    annotator: str | None = None
    flagged: bool = False


@dataclass(frozen=True, slots=True)
class Case:
    note: Note
    opinions: Sequence[Opinion]
    places: Sequence[Place]
    stamp: str
    awaited: bool  # one more annotation is asked for, or on its way
    next_key: int | None
    takers: Mapping[str, float]  # who could give a second opinion, and at what price
    around: tuple[str, str]  # the text before and after, if it is a passage

    @property
    def first_answer(self) -> Findings:
        """Where a reviewer starts: the trusted answer, else each place's commonest reading."""
        if self.note.findings is not None:
            trusted = self.opinions[0].findings
            if trusted.detailed:
                return trusted
            return self._voted(entity.mention for entity in trusted.entities)
        votes = (Counter({k: len(v) for k, v in place.readings.items()}) for place in self.places)
        return self._voted(mention for count in votes for mention in count.most_common(1)[0][0])

    @property
    def on_offer(self) -> Findings:
        """Every entity that anyone marked, with the details that it brings if it is chosen."""
        return self._voted({e.mention for each in self.opinions for e in each.findings.entities})

    @property
    def disputes(self) -> list[Dispute]:
        return list(disputed_details([opinion.findings for opinion in self.opinions]))

    @property
    def is_flat(self) -> bool:
        return all(opinion.findings.is_flat for opinion in self.opinions)

    @property
    def takes_second_opinion(self) -> bool:
        return takes_second_opinion(self.note) and not self.awaited

    def _voted(self, mentions: Iterable[Mention]) -> Findings:
        weights = {Voice.TRUSTED: len(self.opinions), Voice.ANNOTATOR: 1, Voice.MODEL: 0}
        voters = [Voter(each.findings, weights[each.voice]) for each in self.opinions]
        return vote_on_details(mentions, voters)


@dataclass(frozen=True, slots=True)
class ReviewList:
    page: Page[Note]
    counts: Mapping[ReviewReason, int]


def review_list(
    context: ProjectContext,
    review_reason: ReviewReason | None,
    number: int,
    *,
    settled: bool = False,
) -> ReviewList:
    with context.reading() as repo:
        reports = repo.reports
        page = reports.settled(number) if settled else reports.to_review(review_reason, number)
        return ReviewList(page, reports.review_counts())


def review_case(
    context: ProjectContext,
    note_key: int,
    review_reason: ReviewReason | None = None,
    *,
    any_note: bool = False,
) -> Case:
    """`review_reason` is the kind of note that the reviewer is working through.

    With `any_note`, it need not have been annotated or settled.
    """
    with context.reading() as repo:
        note = find_note(repo, note_key)
        annotations = repo.annotations.of_notes([note_key])
        queued = any(each.state in OPEN_STATES for each in repo.assignments.of_notes([note_key]))
        next_key = repo.reports.next_to_review(review_reason, note)
        labels, takers = repo.project.label_names, offers(repo, note)
        around, passages = ("", ""), repo.passages.of_notes([note_key]).get(note_key, ())
        if note.parent_key:
            whole = find_note(repo, note.parent_key).text
            around = surroundings(whole, note.start, note.end)
    # An answer to the whole note would hide what people have marked in its passages.
    is_open = any_note and (note.is_labelled or not any(each.is_labelled for each in passages))
    if not (annotations or is_open or note.trusted_source is Source.REVIEW):
        raise NotFoundError(f"nobody has annotated note {note_key}")

    def current(findings: Findings) -> Findings:
        return findings.with_labels(labels).distinct()

    opinions = [
        Opinion(Voice.ANNOTATOR, current(each.findings), each.annotator, each.flagged)
        for each in annotations
        if each.outcome is Outcome.SUBMITTED
    ]
    if note.findings is not None:
        opinions.insert(0, Opinion(Voice.TRUSTED, current(note.findings)))
    if note.review_reason is ReviewReason.LIKELY_MISTAKE and note.pre_annotation:
        opinions.append(Opinion(Voice.MODEL, current(note.pre_annotation.findings)))
    places = align([opinion.findings for opinion in opinions])
    awaited = queued or note.wants_second_opinion
    stamp = stamp_of(note, annotations)
    return Case(note, opinions, places, stamp, awaited, next_key, takers, around)
