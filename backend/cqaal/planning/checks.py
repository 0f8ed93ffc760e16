"""The jobs that buy certainty instead of new notes: calibration and second opinions."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cqaal.planning import paper
from cqaal.planning.context import PlanningContext
from cqaal.planning.estimates import QUALITY_EXPONENT
from cqaal.planning.jobs import Objective, Purpose, Reason
from cqaal.planning.round_budget import RoundBudget
from cqaal.quality.arrays import FREE, Integers
from cqaal.quality.skill import task_precision

_OPENING_SHARE = {Objective.MODEL: 0.5, Objective.CORPUS: 0.15}  # of a round's money
_BENCHED_FOR = 50  # of the team's tasks
_VARIED = 12
_CHOICES = 200  # notes looked at for one check


class Check(NamedTuple):
    note: int
    person: int
    cause: Reason


class Checks:
    """Decides from the counts of finished and queued work, so shares hold over many small rounds.

    Every check is charged to the round's budget before it is yielded.
    """

    def __init__(self, context: PlanningContext, budget: RoundBudget) -> None:
        self._context, self._budget = context, budget
        checked = (context.holders.get(note, ()) for note in context.history.trusted)
        counts = Counter(name for names in checked for name in names)
        self._calibrations = np.array([counts[name] for name in context.names])
        held = [note for note in context.holders if context.notes[note].spans is None]
        self._singles = [note for note in held if len(context.holders[note]) == 1]
        self._singles.sort(key=lambda note: (context.existing[note] == 0, context.existing[note]))
        self._doubles = len(held) - len(self._singles)

    def requested(self) -> Iterator[Check]:
        """The second opinions that a manager asked for and nobody holds yet."""
        context = self._context
        promised = {job.note_id for job in context.queued if job.purpose is Purpose.SECOND_OPINION}
        asked = (context.inputs.second_opinions & context.index.keys()) - promised
        for note in sorted(context.index[note_id] for note_id in asked):
            if note in context.holders or context.notes[note].spans is not None:
                yield from self._second_opinion([note], Reason.REQUESTED)

    def passed_on(self) -> Iterator[Check]:
        """The notes that somebody skipped, each for a colleague who has not."""
        context = self._context
        skipped = [context.index[key] for key in context.inputs.skipped if key in context.index]
        for note in np.intersect1d(skipped, context.pool).astype(int).tolist():
            yield from self._second_opinion([note], Reason.SKIPPED)

    def opening(self, *, all_trusted: bool) -> Iterator[Check]:
        """Calibration for newcomers, in at most half of the round.

        The paper's rule needs everyone to label `all_trusted` notes.
        """
        budget = self._budget
        keep_money = budget.money * (1 - _OPENING_SHARE[self._context.policy.objective])
        keep_jobs, keep_slots = np.floor(budget.jobs / 2), np.floor(budget.free_slots / 2)
        wanted = paper.NEIGHBOURS if all_trusted else 1
        cause = Reason.PAPER_CHECK if all_trusted else Reason.FIRST_CHECK
        hopeful = np.ones(len(self._calibrations), dtype=bool)
        while budget.jobs > keep_jobs or math.isinf(keep_jobs):
            hopeful &= (budget.free_slots > keep_slots) | np.isinf(keep_slots)
            due = np.flatnonzero(hopeful & (self._calibrations < wanted)).tolist()
            if not due:
                return
            person = min(due, key=lambda p: (self._calibrations[p], self._context.price[p]))
            money = math.inf if math.isinf(keep_money) else budget.money - keep_money
            check = self._take(self._trusted, person, cause, money)
            if check is None:
                hopeful[person] = False
            else:
                yield check

    def after_label(self, note: int, person: int) -> Iterator[Check]:
        """What falls due once this person is given this note."""
        self._hold(note, person)
        yield from self.doubles()

    def doubles(self) -> Iterator[Check]:
        """Second opinions up to the manager's share, on the most doubtful notes first."""
        share = self._context.policy.double_share
        while self._doubles < share * (self._doubles + len(self._singles)) - 1e-9:
            # The newest are looked at too, as the oldest may be those that nobody else can take.
            notes = list(dict.fromkeys(self._singles[:20] + self._singles[-20:]))
            checks = list(self._second_opinion(notes, Reason.DOUBLE))
            if not checks:
                return
            yield from checks

    def second_chances(self) -> Iterator[Check]:
        """A check for whoever has long had no work, so that no rating is final.

        The waits double, so that someone who really is poor value costs little.
        """
        context = self._context
        history = context.inputs.history
        wait = max(_BENCHED_FOR, len(history) // 2)
        active = {work.annotator for work in history[-wait:]}
        for person in np.flatnonzero(context.in_queue == 0).tolist():
            if len(history) > wait and context.names[person] not in active:
                for notes in (self._trusted, self._well_labelled):
                    if check := self._take(notes, person, Reason.SECOND_CHANCE):
                        yield check
                        break

    def blanks(self) -> Iterator[Check]:
        """Notes that went out unmarked and came back so, from someone who accepts everything.

        They were picked for being hard, and would pass in an export for notes with no entities.
        """
        context = self._context
        for task in context.history.tasks:
            is_blank = task.shown == task.spans == () and context.entities[task.note] > 0
            if (
                is_blank
                and context.history.rubber_stamps[task.person]
                and task.note in self._singles
            ):
                yield from self._second_opinion([task.note], Reason.DOUBTFUL)

    @cached_property
    def _trusted(self) -> Integers:
        return self._most_telling(self._context.history.trusted)

    @cached_property
    def _well_labelled(self) -> Integers:
        """Notes to check a person on once they have seen every trusted one."""
        context = self._context
        done = [note for note in self._singles if context.existing[note] > 0]
        bar = np.median(context.existing[done]) if done else 0
        return self._most_telling([note for note in done if context.existing[note] >= bar])

    def _most_telling(self, notes: list[int]) -> Integers:
        """The most evidence for the time first, of varied kinds, and in one order for everyone."""
        rows = np.array(notes, dtype=int)
        # The pre-annotation gets a stock phrase right by itself, which tests nobody.
        known = np.flatnonzero(self._context.existing)
        novel = self._context.features.phrases.share_unique(rows, among=known)
        telling = (
            task_precision(self._context.entities[rows] * (0.2 + novel))
            / self._context.seconds[rows]
        )
        topics = self._context.topics.of(rows)
        order: list[int] = []
        for _ in range(min(len(rows), _VARIED)):
            order.append(int(telling.argmax()))
            telling *= 1 - (topics @ topics[order[-1]]).clip(0, 1) / 2
            telling[order] = -1
        rest = np.argsort(-telling, kind="stable")[: len(rows) - len(order)]
        return np.concatenate([rows[order], rows[rest]])

    def _take(
        self, notes: Integers, person: int, cause: Reason, money: float = math.inf
    ) -> Check | None:
        """The first of these notes that the person can be given."""
        for start in range(0, len(notes), _CHOICES):
            some = notes[start : start + _CHOICES]
            cost = self._context.cost(some)
            able = self._context.open_to(some) & self._budget.able(cost) & (cost <= money)
            if able[:, person].any():
                row = int(able[:, person].argmax())
                return self._charged(Check(int(some[row]), person, cause), cost[row, person])
        return None

    def _second_opinion(self, notes: list[int], cause: Reason) -> Iterator[Check]:
        """At most one: the first of the notes that someone good can take, for the best buy."""
        estimates = self._context.estimate(np.array(notes, dtype=int))
        able = estimates.as_good_as_the_best() & self._budget.able(estimates.cost)
        if able.any():
            row = int(able.any(axis=1).argmax())
            rate = estimates.own_part[row] ** QUALITY_EXPONENT / estimates.cost[row].clip(FREE)
            person = int(np.where(able[row], rate, -1).argmax())
            yield self._charged(Check(notes[row], person, cause), estimates.cost[row, person])

    def _charged(self, check: Check, cost: float) -> Check:
        self._budget.charge(check.person, cost)
        self._hold(check.note, check.person)
        return check

    def _hold(self, note: int, person: int) -> None:
        holders = self._context.holders[note]
        holders.add(self._context.names[person])
        self._calibrations[person] += self._context.notes[note].spans is not None
        if len(holders) == 1 and self._context.notes[note].spans is None:
            self._singles.append(note)
        elif note in self._singles:
            self._singles.remove(note)
            self._doubles += 1
