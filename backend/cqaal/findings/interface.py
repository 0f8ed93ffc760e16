"""What the components take and give."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from cqaal.corpus.entities import Findings, Mention
from cqaal.corpus.spans import Span


class Annotated(Protocol):
    """A note to learn from."""

    @property
    def text(self) -> str: ...

    @property
    def findings(self) -> Findings: ...

    @property
    def weight(self) -> float: ...


@dataclass(frozen=True, slots=True)
class Completion:
    findings: Findings
    # For each entity, the probability that all that was added to it is right.
    certainty: Mapping[Mention, float] = field(default_factory=dict)
    nested: dict[Span, float] = field(default_factory=dict)  # the added entities' probabilities


class Found(NamedTuple):
    """A model's answer, with the probability of each span whose model gave one."""

    findings: Findings
    confidences: Mapping[Span, float]
