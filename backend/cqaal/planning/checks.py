"""The jobs that buy certainty instead of new notes: calibration, spot checks, second opinions."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cqaal.planning import paper
from cqaal.planning.context import Desk
from cqaal.planning.jobs import Cause, Objective, Purpose
from cqaal.planning.knowledge_gradient import worth_of_checks
from cqaal.planning.round_budget import Allowance
from cqaal.planning.strategies import value
from cqaal.quality.arrays import FREE, Flags, Integers
from cqaal.quality.skill import task_precision

SPOT_CHECK_EVERY = 32  # of a person's tasks
_HORIZON, _HORIZON_GROWTH = 20, 0.3  # notes that a check will help to route, and more for each done
_OPENING_SHARE = {Objective.MODEL: 0.5, Objective.CORPUS: 0.15}  # of a round's money
_CHECKS_EACH = 2  # close calls stop at so many a person, plus the spot checks' share of all tasks
_BENCHED_FOR = 50  # of the team's tasks
_VARIED = 12
_CHOICES = 200  # notes looked at for one check


class Check(NamedTuple):
    note: int
    person: int
    cause: Cause


class Checks:
    """Decides from the counts of finished and queued work, so shares hold over many small rounds.

    Every check is charged to the allowance before it is yielded.
    """

    def __init__(self, desk: Desk, allowance: Allowance) -> None:
        self._desk, self._allowance = desk, allowance
        self._tasks, self._checks, self._since_check = np.zeros((3, len(desk.names)))
        self._calibrations = np.zeros(len(desk.names))
        self._pending = np.zeros(len(desk.names))  # the precision that queued checks will add
        for task in desk.record.tasks:
            if task.person < len(desk.names):
                self._count(task.note, task.person, done=True)
        for job in desk.queued:
            if job.annotator in desk.members:
                self._count(desk.index[job.note_id], desk.members[job.annotator])
        held = [note for note in desk.holders if desk.notes[note].spans is None]
        self._singles = [note for note in held if len(desk.holders[note]) == 1]
        self._singles.sort(key=lambda note: (desk.existing[note] == 0, desk.existing[note]))
        self._doubles = len(held) - len(self._singles)

    def requested(self) -> Iterator[Check]:
        """The second opinions that a manager asked for and nobody holds yet."""
        desk = self._desk
        promised = {job.note_id for job in desk.queued if job.purpose is Purpose.SECOND_OPINION}
        asked = (desk.situation.second_opinions & desk.index.keys()) - promised
        for note in sorted(desk.index[note_id] for note_id in asked):
            if note in desk.holders or desk.notes[note].spans is not None:
                yield from self._second_opinion([note], Cause.REQUESTED)

    def opening(self, *, all_trusted: bool, close_calls: bool) -> Iterator[Check]:
        """Calibration, in at most half of the round: for newcomers, and where it will repay.

        The paper's rule needs everyone to label `all_trusted` notes.
        """
        allowance = self._allowance
        keep_money = allowance.money * (1 - _OPENING_SHARE[self._desk.policy.objective])
        keep_jobs, keep_room = np.floor(allowance.jobs / 2), np.floor(allowance.room / 2)
        hopeful = np.ones(len(self._tasks), dtype=bool)
        while allowance.jobs > keep_jobs or math.isinf(keep_jobs):
            hopeful &= (allowance.room > keep_room) | np.isinf(keep_room)
            wanted = self._next_to_calibrate(hopeful, all_trusted, close_calls)
            if wanted is None:
                return
            person, cause = wanted
            money = math.inf if math.isinf(keep_money) else allowance.money - keep_money
            check = self._take(self._trusted, person, cause, money)
            if check is None:
                hopeful[person] = False
            else:
                yield check

    def after_label(self, note: int, person: int, *, spot_checks: bool) -> Iterator[Check]:
        """What falls due once this person is given this note."""
        self._hold(note, person)
        if spot_checks and self._needs_spot_check(person):
            check = self._take(self._trusted, person, Cause.SPOT_CHECK)
            if check is None and self._desk.policy.objective is Objective.MODEL:
                check = self._take(self._well_labelled, person, Cause.SPOT_CHECK)
            if check is not None:
                yield check
        yield from self.doubles()

    def doubles(self) -> Iterator[Check]:
        """Second opinions up to the manager's share, on the most doubtful notes first."""
        share = self._desk.policy.double_share
        while self._doubles < share * (self._doubles + len(self._singles)) - 1e-9:
            # The newest are looked at too, as the oldest may be those that nobody else can take.
            notes = list(dict.fromkeys(self._singles[:20] + self._singles[-20:]))
            checks = list(self._second_opinion(notes, Cause.DOUBLE))
            if not checks:
                return
            yield from checks

    def _needs_spot_check(self, person: int) -> bool:
        # A file does not say which work came last, so the total has a ceiling as well.
        ceiling = 4 * _CHECKS_EACH + self._tasks[person] / SPOT_CHECK_EVERY
        due = self._since_check[person] + 1 >= SPOT_CHECK_EVERY
        return bool(due and self._checks[person] < ceiling)

    def second_chances(self) -> Iterator[Check]:
        """Now and then a check for someone who was benched for accepting everything."""
        desk = self._desk
        history = desk.situation.history
        active = {work.annotator for work in history[-_BENCHED_FOR:]}
        for person in np.flatnonzero(desk.idle & (desk.in_queue == 0)).tolist():
            rested = len(history) > _BENCHED_FOR and desk.names[person] not in active
            if rested and (check := self._take(self._trusted, person, Cause.SPOT_CHECK)):
                yield check

    def blanks(self) -> Iterator[Check]:
        """Notes that went out unmarked and came back so, from someone who accepts everything.

        They were picked for being hard, and would pass in an export for notes with no entities.
        """
        desk = self._desk
        for task in desk.record.tasks:
            is_blank = task.shown == task.spans == () and desk.entities[task.note] > 0
            if is_blank and desk.record.idle[task.person] and task.note in self._singles:
                yield from self._second_opinion([task.note], Cause.DOUBTFUL)

    def _next_to_calibrate(
        self, hopeful: Flags, all_trusted: bool, close_calls: bool
    ) -> tuple[int, Cause] | None:
        desk = self._desk
        due = np.flatnonzero(
            hopeful & (self._calibrations < (paper.NEIGHBOURS if all_trusted else 1))
        )
        if len(due):
            person = min(due.tolist(), key=lambda p: (self._calibrations[p], desk.price[p]))
            return person, Cause.PAPER_CHECK if all_trusted else Cause.FIRST_CHECK
        # Half of the trusted notes are kept for spot checks.
        hopeful = hopeful & (self._calibrations < len(desk.record.trusted) / 2)
        quota = _CHECKS_EACH * len(hopeful) + self._tasks.sum() / SPOT_CHECK_EVERY
        if not close_calls or not hopeful.any() or self._checks.sum() >= quota:
            return None
        price = desk.price.clip(FREE)
        one_more = task_precision(np.array(desk.entities.mean()), desk.skill.mean)
        now, then = (
            worth_of_checks(desk.skill, price, value.HARM, self._pending + extra)
            for extra in (0, one_more)
        )
        going_rate = price[(desk.skill.mean**value.HARM / price).argmax()]
        payback = (
            (then - now) * (_HORIZON + _HORIZON_GROWTH * self._tasks.sum()) * going_rate / price
        )
        person = int(np.where(hopeful & ~desk.idle, payback, 0).argmax())
        worthwhile = hopeful[person] and not desk.idle[person] and payback[person] > 1
        return (person, Cause.CLOSE_CALL) if worthwhile else None

    @cached_property
    def _trusted(self) -> Integers:
        return self._most_telling(self._desk.record.trusted)

    @cached_property
    def _well_labelled(self) -> Integers:
        """Notes to check a person on once they have seen every trusted one."""
        desk = self._desk
        done = [note for note in self._singles if desk.existing[note] > 0]
        bar = np.median(desk.existing[done]) if done else 0
        return self._most_telling([note for note in done if desk.existing[note] >= bar])

    def _most_telling(self, notes: list[int]) -> Integers:
        """The most evidence for the time first, of varied kinds, and in one order for everyone."""
        rows = np.array(notes, dtype=int)
        # The pre-annotation gets a stock phrase right by itself, which tests nobody.
        known = np.flatnonzero(self._desk.existing)
        novel = self._desk.survey.phrases.share_unique(rows, among=known)
        telling = (
            task_precision(self._desk.entities[rows] * (0.2 + novel)) / self._desk.seconds[rows]
        )
        topics = self._desk.topics.of(rows)
        order: list[int] = []
        for _ in range(min(len(rows), _VARIED)):
            order.append(int(telling.argmax()))
            telling *= 1 - (topics @ topics[order[-1]]).clip(0, 1) / 2
            telling[order] = -1
        rest = np.argsort(-telling, kind="stable")[: len(rows) - len(order)]
        return np.concatenate([rows[order], rows[rest]])

    def _take(
        self, notes: Integers, person: int, cause: Cause, money: float = math.inf
    ) -> Check | None:
        """The first of these notes that the person can be given."""
        for start in range(0, len(notes), _CHOICES):
            some = notes[start : start + _CHOICES]
            cost = self._desk.cost(some)
            able = self._desk.open_to(some) & self._allowance.able(cost) & (cost <= money)
            if able[:, person].any():
                row = int(able[:, person].argmax())
                return self._charged(Check(int(some[row]), person, cause), cost[row, person])
        return None

    def _second_opinion(self, notes: list[int], cause: Cause) -> Iterator[Check]:
        """At most one: the first of the notes that someone good can take, for the best buy."""
        appraisal = self._desk.appraise(np.array(notes, dtype=int))
        able = appraisal.as_good_as_the_best() & self._allowance.able(appraisal.cost)
        if able.any():
            row = int(able.any(axis=1).argmax())
            rate = appraisal.own_part[row] ** value.HARM / appraisal.cost[row].clip(FREE)
            person = int(np.where(able[row], rate, -1).argmax())
            yield self._charged(Check(notes[row], person, cause), appraisal.cost[row, person])

    def _charged(self, check: Check, cost: float) -> Check:
        self._allowance.charge(check.person, cost)
        self._hold(check.note, check.person)
        return check

    def _hold(self, note: int, person: int) -> None:
        holders = self._desk.holders[note]
        holders.add(self._desk.names[person])
        self._count(note, person)
        if len(holders) == 1 and self._desk.notes[note].spans is None:
            self._singles.append(note)
        elif note in self._singles:
            self._singles.remove(note)
            self._doubles += 1

    def _count(self, note: int, person: int, *, done: bool = False) -> None:
        trusted = self._desk.notes[note].spans is not None
        self._tasks[person] += 1
        self._since_check[person] += 1
        if trusted or len(self._desk.holders[note]) > 1:
            self._checks[person] += 1
            self._since_check[person] = 0
            self._calibrations[person] += trusted
            self._pending[person] += 0 if done else task_precision(self._desk.entities[note])
