"""Label Studio's users, and a project's annotators with their rates."""

import math
import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from cqaal.domain.records import Record
from cqaal.errors import InputError
from cqaal.planning.team import Annotator
from cqaal.sources.interface import is_model

CLOCK_SLACK = timedelta(minutes=1)  # two clocks that are right may differ by this much


@dataclass(eq=False, kw_only=True)
class User(Record):
    """An account in Label Studio, and the name under which the project knows its owner.

    A restore there can give an id to someone else, so `joined` is part of the identity.
    """

    id: int
    joined: datetime
    name: str


@dataclass(frozen=True, slots=True)
class Rate:
    since: datetime
    hourly_rate: float | None = None
    per_task: float | None = None
    per_million_tokens: float | None = None

    @classmethod
    def of(cls, annotator: Annotator, now: datetime) -> "Rate":
        offered = annotator.hourly_rate, annotator.per_task, annotator.per_million_tokens
        prices = [price for price in offered if price is not None]
        if is_model(annotator.name) and annotator.hourly_rate is not None:
            raise InputError(f"{annotator.name} is paid by the task or the token, not by the hour")
        if annotator.per_million_tokens is not None and not is_model(annotator.name):
            raise InputError(f"{annotator.name} is no model, so cannot be paid by the token")
        if len(prices) != 1 or not 0 <= prices[0] < math.inf:
            raise InputError(f"{annotator.name} needs either an hourly rate or a price per task")
        if annotator.capacity is not None and not 0 <= annotator.capacity < 2**31:
            raise InputError(f"{annotator.name} cannot have a capacity of {annotator.capacity}")
        return cls(now, *offered)


@dataclass(eq=False, kw_only=True)
class Member(Record):
    """One of a project's annotators, named by their Label Studio e-mail in lower case.

    An outside model is named as a source is, and has no queue there.
    """

    name: str
    rates: tuple[Rate, ...]  # oldest first
    capacity: int | None = None
    away: bool = False
    inactive: bool = False  # left a queue alone for too long, and has done nothing since
    view_id: int | None = None
    token: str = field(default_factory=lambda: secrets.token_urlsafe(16), repr=False)  # in her link
    reviewer: bool = False  # paid for the time in Review, under their account's name here
    brief: str | None = None  # for a model, the digest of what its record was earned with

    @property
    def is_model(self) -> bool:
        return is_model(self.name)

    def annotator(self, moment: datetime | None = None, now: datetime | None = None) -> Annotator:
        """This person on the terms last set, or on those in force at `moment`.

        Both times are Label Studio's. A rate that is dated after its `now` was set by a clock
        that was ahead, and is in force already.
        """
        in_force = [
            rate
            for rate in self.rates
            if moment is None or rate.since <= moment or (now and rate.since > now + CLOCK_SLACK)
        ]
        rate = in_force[-1] if in_force else self.rates[0]
        return Annotator(
            self.name, rate.hourly_rate, rate.per_task, self.capacity, rate.per_million_tokens
        )
