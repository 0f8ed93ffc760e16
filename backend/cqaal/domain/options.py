"""What a manager decides about a project."""

from dataclasses import asdict, dataclass
from typing import Any

from cqaal.errors import InputError
from cqaal.planning.jobs import DRAFT_FLOOR, Objective, Policy
from cqaal.planning.strategies import STRATEGIES
from cqaal.sources.interface import LabelMap
from cqaal.taggers import LEARNER, MODEL_NAMES

LONGEST_QUEUE = 1000
LARGEST_GOLD_SET = 500
_CHOICES = {"strategy": STRATEGIES, "pre_annotator": MODEL_NAMES}
_RANGES = {
    "budget": (0, 1e12),
    "queue_length": (1, LONGEST_QUEUE),
    "abandon_after_hours": (0.001, 24 * 3650),
    "gold_notes": (0, LARGEST_GOLD_SET),
    "target_f1": (0, 100),
    "draft_floor": (0, 1),
    "model_share": (0, 0.9),
    "quality_floor": (0, 1),
    "minimum_share": (0, 1),
    "double_share": (0, 1),
}


@dataclass(frozen=True, slots=True)
class Options:
    budget: float | None = None
    currency: str = ""
    policy: Policy = Policy()
    queue_length: int = 10  # a queue is filled up again when half of this is left
    abandon_after_hours: float = 72.0  # a queue left alone this long goes back to the pool
    needs_approval: bool = False
    paused: bool = False
    archived: bool = False
    demo: bool = False  # its annotators are simulated
    pre_annotator: str = LEARNER
    bert: str | None = None  # a name or folder, for the bert-crf pre-annotator
    draft_floor: float = DRAFT_FLOOR  # marks with a lower confidence (0 to 1) are not shown
    teacher: str | None = None  # a BERT's name or folder, to label the pool
    sources: tuple[str, ...] = ()  # hf:NAME or llm:NAME
    label_map: LabelMap = ()
    model_share: float = 0.2  # the most of the labelled notes that may be a model's work
    target_f1: float | None = None
    stop_on_plateau: bool = False
    passages: bool = False  # long notes are cut
    gold_notes: int = 0  # money for so many is set aside, until there are gold or evaluation notes

    @property
    def cuts_notes(self) -> bool:
        """A corpus needs its notes whole."""
        return self.passages and self.policy.objective is Objective.MODEL

    def flat(self) -> dict[str, Any]:
        """By name, with the policy's fields among the others."""
        fields = asdict(self)
        return {**fields.pop("policy"), **fields}

    def check(self) -> None:
        fields = self.flat()
        for name, known in _CHOICES.items():
            if fields[name] not in known:
                raise InputError(f"{name} must be one of {', '.join(known)}, not {fields[name]!r}")
        for name, (low, high) in _RANGES.items():
            if fields[name] is not None and not low <= fields[name] <= high:
                raise InputError(f"{name} must be from {low:g} to {high:g}, not {fields[name]:g}")
