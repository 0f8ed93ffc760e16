"""What a manager decides about a project."""

from dataclasses import dataclass

from cqaal.planning.jobs import DRAFT_FLOOR, Policy
from cqaal.taggers.interface import LEARNER


@dataclass(frozen=True, slots=True)
class Options:
    budget: float | None = None
    currency: str = ""
    policy: Policy = Policy()
    queue_length: int = 10  # a queue is filled up again when half of this is left
    abandon_after_hours: float = 72.0  # a queue left alone this long goes back to the pool
    needs_approval: bool = False
    paused: bool = False
    pre_annotator: str = LEARNER
    bert: str | None = None  # a name or folder, for the bert-crf pre-annotator
    draft_floor: float = DRAFT_FLOOR  # marks with a lower expected F1 (0 to 1) are not shown
    target_f1: float | None = None
    stop_on_plateau: bool = False
