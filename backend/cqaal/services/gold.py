"""A gold set from nothing: two people label a sample unaided, and it is reviewed and split."""

from collections.abc import Sequence
from dataclasses import dataclass

from cqaal.corpus import Document, Holdout, split_by_group
from cqaal.domain.assignments import Assignment
from cqaal.domain.holdout import hold_out
from cqaal.domain.notes import Note, Role
from cqaal.domain.people import Member
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.planning.jobs import PlanningInput, Policy
from cqaal.planning.reserve import REVIEW_TIME
from cqaal.planning.round import plan_round
from cqaal.planning.team import Annotator, Team
from cqaal.services.budget import paid_team, read_prices
from cqaal.services.context import ProjectContext
from cqaal.services.overrides import check_budget
from cqaal.services.releasing import release_unwanted
from cqaal.store.repository import Repository

_SHORTLIST = 2000


@dataclass(frozen=True, slots=True)
class GoldSet:
    """The notes that are drawn and not yet split."""

    labelling: Sequence[Note]
    unsettled: Sequence[Note]
    settled: Sequence[Note]
    withdrawn: Sequence[Note]  # before anybody labelled them


def gold_set(repo: Repository) -> GoldSet:
    notes = repo.notes.with_role(Role.GOLD)
    left = [note for note in notes if note.spans is None]
    return GoldSet(
        labelling=[note for note in left if note.opinions < 2 and not note.held],
        unsettled=[note for note in left if note.opinions >= (1 if note.held else 2)],
        settled=[note for note in notes if note.spans is not None],
        withdrawn=[note for note in left if note.held and not note.opinions],
    )


def draw_gold(context: ProjectContext, actor: str, count: int, first: str, second: str) -> None:
    """Put a varied sample into both people's queues, whatever their capacities."""
    prices = context.read(read_prices)
    with context.changing() as repo:
        people = _pair(repo, first, second)
        notes = _sample(repo, count, people)
        jobs = [
            Assignment(
                note_key=note.key,
                annotator=member.name,
                round=repo.project.round,
                estimated_cost=prices.of(note.text, member.annotator()),
                reason=f"{actor} drew this note for the gold set.",
                assigned_by=actor,
                created=context.now(),
            )
            for note in notes
            for member in people
        ]
        for note in notes:
            hold_out(note, Holdout.GOLD)
        repo.notes.set_relatives_aside()
        release_unwanted(repo, context.now())
        check_budget(repo, sum(job.estimated_cost for job in jobs))
        repo.add(*jobs)
        context.audit(repo, actor, "draw-gold", count=count, first=first, second=second)


def gold_price(context: ProjectContext, count: int, first: str, second: str) -> tuple[float, float]:
    """What `draw_gold` would commit, and what a paid reviewer would add."""
    with context.reading() as repo:
        prices, people = read_prices(repo), _pair(repo, first, second)
        texts = [note.text for note in _sample(repo, count, people)]
        reviewers = paid_team(repo).reviewers
    labelling = sum(prices.of(text, member.annotator()) for text in texts for member in people)
    seconds = REVIEW_TIME * prices.usual_seconds(texts)
    return labelling, count * max((each.price(seconds) for each in reviewers), default=0)


def split_gold(context: ProjectContext, actor: str, evaluation_share: float) -> tuple[int, int]:
    """Divide the settled notes by patient. Returns the sizes of calibration and evaluation.

    Withdrawn notes go back to the pool, and the others stay in the gold set for a later split.
    """
    with context.changing() as repo:
        gold = gold_set(repo)
        by_id = {note.id: note for note in gold.settled}
        shares = (1 - evaluation_share, evaluation_share)
        parts = split_by_group([_document(note) for note in gold.settled], shares)
        if not all(part or not share for part, share in zip(parts, shares, strict=True)):
            raise RefusalError(Obstacle.TOO_FEW_SETTLED)
        for part, role in zip(parts, (Role.POOL, Role.EVALUATION), strict=True):
            for document in part:
                by_id[document.id].role = role
        for note in gold.withdrawn:
            note.role = Role.POOL
        repo.notes.set_relatives_aside()
        calibration, evaluation = map(len, parts)
        context.audit(repo, actor, "split-gold", calibration=calibration, evaluation=evaluation)
    return calibration, evaluation


def _pair(repo: Repository, first: str, second: str) -> list[Member]:
    if first == second:
        raise RefusalError(Obstacle.SAME_PERSON)
    present = {name: member for name, member in repo.people().items() if not member.away}
    if not {first, second} <= present.keys():
        raise RefusalError(Obstacle.UNAVAILABLE)
    return [present[first], present[second]]


def _sample(repo: Repository, count: int, people: Sequence[Member]) -> list[Note]:
    """A patient's other notes get set aside, so patients with paid work on them come last."""
    chosen: dict[str, Note] = {}
    for touched_patients in (False, True):
        shortlist = {
            note.digest: note
            for note in repo.reports.untouched(_SHORTLIST, touched_patients=touched_patients)
            if note.digest not in chosen and all(note.allows(member.name) for member in people)
        }
        sample = _varied(list(shortlist.values()), count - len(chosen))
        chosen |= {note.digest: note for note in sample}
        if len(chosen) == count:
            return list(chosen.values())
    raise RefusalError(Obstacle.TOO_FEW_NOTES, number=len(chosen))


def _varied(notes: Sequence[Note], count: int) -> list[Note]:
    """What a round with no model picks, where every note costs the same."""
    inputs = PlanningInput([_document(note) for note in notes])
    plan = plan_round(inputs, Team((Annotator("anyone", per_task=1),)), Policy(), max_jobs=count)
    by_id = {note.id: note for note in notes}
    return [by_id[job.note_id] for job in plan.jobs]


def _document(note: Note) -> Document:
    return Document(note.id, note.text, group=note.group)
