"""The ways of running a project that the simulator compares."""

from dataclasses import dataclass

from cqaal.planning.jobs import DEFAULT_STRATEGY, Policy
from cqaal.planning.strategies import STRATEGIES

BASELINE = "random"
BEST_SINGLE = "best-single"  # random notes, all to the one person who turns out best


@dataclass(frozen=True, slots=True)
class Method:
    strategy: str
    cuts: bool = False  # long notes into passages
    corrects: bool = False  # labels, by denoising them
    in_turn: bool = False  # whatever the strategy thinks of each person

    def policy(self, people: int) -> Policy:
        return Policy(self.strategy, minimum_share=1 / people if self.in_turn else 0)


METHODS = {name: Method(name) for name in STRATEGIES} | {
    "text": Method(DEFAULT_STRATEGY, cuts=True, in_turn=True),
    "text+people": Method(DEFAULT_STRATEGY, cuts=True),
    "whole-notes": Method(DEFAULT_STRATEGY, corrects=True),
    DEFAULT_STRATEGY: Method(DEFAULT_STRATEGY, cuts=True, corrects=True),
}
