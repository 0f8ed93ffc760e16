"""What a budget will buy, from a trial round on a sample of the pool."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from statistics import fmean

from cqaal.corpus import Document
from cqaal.corpus.cutting import Cutter
from cqaal.planning.assessment import Prices
from cqaal.planning.context import PlanningContext
from cqaal.planning.jobs import Job, PlanningInput, Policy, Purpose
from cqaal.planning.pool_features import extract_features
from cqaal.planning.reserve import REVIEW_TIME, REVIEWED_SHARE, Reserve
from cqaal.planning.round import plan_round
from cqaal.planning.team import Annotator, Team
from cqaal.taggers.interface import Tagger

_SAMPLE_CHARACTERS = 400_000
_TRIAL_JOBS = 30, 200  # the fewest and the most


@dataclass(frozen=True, slots=True)
class Share:
    name: str
    tasks: int
    hours: float
    cost: float


@dataclass(frozen=True, slots=True)
class Spending:
    money: float | None  # that is still to be spent; `None` for no limit
    pool: int  # the unlabelled notes
    notes: int  # of them, that will be labelled in whole or in part
    passages: int | None  # the tasks, where notes are cut
    text_share: float  # of the pool, from 0 to 1
    people: tuple[Share, ...]
    reserve: Reserve
    gold_hours: float
    review_hours: float  # paid or not

    @property
    def cost(self) -> float:
        return math.fsum(each.cost for each in self.people)

    @property
    def hours(self) -> float:
        return math.fsum(each.hours for each in self.people)


@dataclass(frozen=True, slots=True)
class Pool:
    """The unlabelled notes, whole: how many there are, some of them, and how they will be cut."""

    count: int
    sample: Sequence[Document]
    cutter: Cutter


def sample_of(notes: Iterable[Document]) -> list[Document]:
    """As many of the first as a trial round reads in a moment."""
    listed = list(notes)
    before = accumulate((len(note.text) for note in listed), initial=0)
    return [note for note, read in zip(listed, before, strict=False) if read < _SAMPLE_CHARACTERS]


def forecast_spending(
    done: PlanningInput,
    pool: Pool,
    team: Team,
    policy: Policy,
    reserve: Reserve,
    learner: Tagger | None,
) -> Spending:
    """`done` has the labelled notes, and the team's `budget` is what is left of it."""
    note_seconds = Prices(done).usual_seconds([note.text for note in pool.sample])
    units = pool.cutter.cut_all(pool.sample)
    known = {note.id for note in done.notes}
    units = [each for each in units if each.id not in known]
    scale = max(pool.count - reserve.gold_notes, 0) / max(len(pool.sample), 1)
    money = math.inf if team.budget is None else max(team.budget - reserve.total, 0)
    people: tuple[Share, ...] = ()
    share = text_share = 0.0
    if units and team.annotators and money and scale:
        inputs = PlanningInput([*done.notes, *units], done.history)
        trial = _Trial(inputs, team, policy, learner)
        people, share, text_share = trial.scaled(money, scale)
    tasks, is_cut = sum(each.tasks for each in people), any(each.parent for each in units)
    parts = Counter(each.parent or each.id for each in units)
    begun = sum(1 - (1 - share) ** count for count in parts.values()) * scale
    hours, gold_hours = sum(e.hours for e in people), reserve.gold_notes * note_seconds / 3600
    return Spending(
        team.budget,
        pool.count,
        min(round(begun), tasks),
        tasks if is_cut else None,
        text_share,
        people,
        reserve,
        2 * gold_hours,
        REVIEW_TIME * (gold_hours + REVIEWED_SHARE * hours),
    )


class _Trial:
    def __init__(
        self, inputs: PlanningInput, team: Team, policy: Policy, learner: Tagger | None
    ) -> None:
        self._people = tuple(each for each in team.annotators if each.capacity != 0)
        self._inputs, self._policy = inputs, policy
        self._features = extract_features(inputs.notes, learner)
        self._context = PlanningContext(inputs, Team(self._people), policy, self._features)

    def scaled(self, money: float, scale: float) -> tuple[tuple[Share, ...], float, float]:
        """Each person's work, and the share of the pool's tasks and of its text that it covers."""
        context = self._context
        if not (len(context.pool) and self._people):
            return (), 0, 0
        everything = float(context.cost(context.pool).sum(axis=0).mean()) * scale
        share = min(money / everything, 1) if everything else 1
        jobs = self._jobs(money, share, round(len(context.pool) * (scale - 1)))
        if not (first := [job for job in jobs if job.purpose is Purpose.LABEL]):
            return (), 0, 0
        # The best notes are seldom of the usual length, but a whole pool's are.
        seconds = {job: float(context.seconds[context.index[job.note_id]]) for job in jobs}
        usual = float(context.seconds[context.pool].mean()) / fmean(seconds[job] for job in first)
        stretch = usual**share
        work = [self._work(each, jobs, seconds, stretch) for each in self._people]
        cost = math.fsum(each.cost for each in work)
        most = len(context.pool) * scale / len(first)
        times = min(money / cost, most) if cost else most
        people = tuple(
            Share(each.name, round(each.tasks * times), each.hours * times, each.cost * times)
            for each in work
        )
        return people, times / most, min(times / most * stretch / usual, 1)

    def _jobs(self, money: float, share: float, unseen: int) -> list[Job]:
        fewest, most = _TRIAL_JOBS
        jobs = min(max(round(share * len(self._context.pool)), fewest), most)
        # Queues of one length, as on the server, where everyone who is a good buy gets work.
        people = tuple(
            replace(p, capacity=math.ceil(jobs / len(self._people))) for p in self._people
        )
        plan = plan_round(
            replace(self._inputs, unseen=max(unseen, 0)),
            Team(people),
            self._policy,
            spend=None if math.isinf(money) else money,
            features=self._features,
            short_queues=True,
        )
        return [job for job in plan.jobs if job.purpose is not Purpose.CALIBRATION]

    def _work(
        self, person: Annotator, jobs: Sequence[Job], seconds: dict[Job, float], stretch: float
    ) -> Share:
        pace = float(self._context.history.time_model.pace[self._context.members[person.name]])
        times = [seconds[job] * stretch * pace for job in jobs if job.annotator == person.name]
        return Share(person.name, len(times), sum(times) / 3600, sum(map(person.price, times)))
