"""The people who label, and what their time costs."""

from dataclasses import dataclass

_USUAL_TOKENS = 2000  # of a prompt with its examples, a note and the answer


@dataclass(frozen=True, slots=True)
class Annotator:
    """One person, paid either by the hour or by the task.

    `name` is their Label Studio e-mail, or any name offline. `capacity` is the most tasks that
    they hold in one round, work already queued included.
    """

    name: str
    hourly_rate: float | None = None
    per_task: float | None = None
    capacity: int | None = None
    per_million_tokens: float | None = None  # for a model

    def price(self, seconds: float) -> float:
        """What a task that takes this long costs."""
        if self.per_task is not None:
            return self.per_task
        if self.per_million_tokens is not None:
            return self.per_million_tokens * _USUAL_TOKENS / 1e6
        return (self.hourly_rate or 0.0) * seconds / 3600


@dataclass(frozen=True, slots=True)
class Team:
    annotators: tuple[Annotator, ...]
    budget: float | None = None
    currency: str = ""
    reviewers: tuple[Annotator, ...] = ()  # paid to settle notes, and given none to label
