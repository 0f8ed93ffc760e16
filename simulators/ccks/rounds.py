"""The paper's loop: choose pairs of a note and a labeller, buy their labels, retrain."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cqaal.planning.strategies import strategy_named
from cqaal.taggers import Example
from simulators.ccks.data import Parts
from simulators.ccks.learner import Learner
from simulators.ccks.models import examples_of
from simulators.ccks.team import Assignment, Team, even_uncertainty


@dataclass(frozen=True, slots=True)
class Step:
    """What a round bought, and the learner that came of it."""

    assignments: Sequence[Assignment]
    learner: Learner


def run_rounds(
    strategy: str, batch: int, parts: Parts, team: Team, learner: Learner
) -> Iterator[Step]:
    """Round 0, which buys nothing, and then one round after another until the pool is empty."""
    yield Step([], learner)
    bought: dict[int, Example] = {}
    while left := [note for note in range(len(parts.pool)) if note not in bought]:
        is_random = not strategy_named(strategy).uses_the_learner
        uncertainty = (
            even_uncertainty(len(left))
            if is_random
            else learner.uncertainty([parts.pool[n] for n in left])
        )
        # RQ and RC draw the same notes, so that they differ by their labeller alone.
        assignments = team.choose(strategy, left, uncertainty, batch, [parts.seed, len(bought)])
        for note, labeller, _ in assignments:
            bought[note] = Example(parts.pool[note], team.labellers[labeller].pool_labels[note])
        # In the pool's order, so that strategies that hold the same labels share a fit.
        examples = [*examples_of(parts.initial), *(bought[note] for note in sorted(bought))]
        learner = learner.retrained(examples)
        yield Step(assignments, learner)
