"""How much work may be queued, although what it will cost is only an estimate."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from cqaal.domain.assignments import Assignment, State
from cqaal.planning.team import Annotator

PILOT_SHARE = 0.25  # of the budget: the most that is committed until more than that is spent
ROUNDING = 1e-9
_SLOWEST = 2.0  # money is kept free for hourly work to take this many times its estimate


class Commitments:
    """The open assignments, against the money that is left."""

    def __init__(
        self, left: float, team: Iterable[Annotator], assignments: Sequence[Assignment]
    ) -> None:
        self._left = left
        self._hourly = {each.name for each in team if each.hourly_rate is not None}
        self._lengths = Counter(each.annotator for each in assignments)
        self._estimated = math.fsum(each.estimated_cost for each in assignments)
        self._at_worst = math.fsum(map(self._worst, assignments))

    def take(
        self, assignments: Sequence[Assignment], most: float, *, is_pilot: bool = False
    ) -> list[Assignment]:
        """Everyone's first task, then everyone's second, and so on, while the money lasts."""
        taken = []
        for each in self._in_turn(assignments):
            estimated, at_worst = (
                self._estimated + each.estimated_cost,
                self._at_worst + self._worst(each),
            )
            is_cautious = estimated <= most and at_worst <= self._left
            # Nobody waits for a colleague's estimate to come true, and a manager's choice stands.
            is_exempt = each.assigned_by or not (is_pilot or self._lengths[each.annotator])
            if is_cautious or (is_exempt and estimated <= self._left) or not each.estimated_cost:
                self._estimated, self._at_worst = estimated, at_worst
                self._lengths[each.annotator] += 1
                taken.append(each)
        return taken

    def _in_turn(self, assignments: Sequence[Assignment]) -> list[Assignment]:
        lengths, places = self._lengths.copy(), {}
        for each in assignments:
            places[each] = each.state is State.PROPOSED, lengths[each.annotator]
            lengths[each.annotator] += 1
        return sorted(assignments, key=places.__getitem__)

    def _worst(self, assignment: Assignment) -> float:
        return assignment.estimated_cost * (_SLOWEST if assignment.annotator in self._hourly else 1)


def within_budget(
    planned: Sequence[Assignment],
    queued: Sequence[Assignment],
    team: Sequence[Annotator],
    budget: float,
    spent: float,
) -> list[Assignment]:
    """Those of the planned that may be added to the queues, in their order."""
    left, most = budget - spent + ROUNDING, max(PILOT_SHARE * budget, spent)
    taken = Commitments(left, team, queued).take(planned, most, is_pilot=not spent)
    if planned and not (taken or queued):  # one note costs more than a whole pilot
        cheapest = min(planned, key=lambda each: each.estimated_cost)
        taken = Commitments(left, team, ()).take([cheapest], math.inf)
    covered = set(taken)
    return [each for each in planned if each in covered]
