"""Delays that double with each wrong password, counted so that they fall on the guesser.

A browser that has logged in before is counted alone, as with OWASP's device cookies. Others are
counted by name and address, and more loosely by name, which no single address can exhaust.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

ATTEMPTS_COUNT_FOR = timedelta(hours=1)
_FREE_ATTEMPTS = 5
_FREE_FOR_A_NAME = 16  # the delays hold one address to fewer in an hour
_MANY_FROM_AN_ADDRESS = 50
_FIRST_DELAY = timedelta(seconds=10)
_LONGEST_DELAY = timedelta(minutes=15)


def free_attempts(name: str, address: str, device: str | None, at_address: int) -> dict[str, int]:
    """The counters that an attempt falls under, each with the attempts that it lets by at once.

    An address that has tried many names still gets one for each: behind a proxy it is everyone's.
    """
    if device:
        return {f"device {device}": _FREE_ATTEMPTS}
    free = 1 if at_address >= _MANY_FROM_AN_ADDRESS else _FREE_ATTEMPTS
    return {f"source {address} {name}": free, f"name {name}": _FREE_FOR_A_NAME}


def wait(
    free: Mapping[str, int], attempts: Mapping[str, Sequence[datetime]], now: datetime
) -> timedelta:
    """How long until every counter allows another attempt."""
    ends = [
        max(made) + min(_FIRST_DELAY * 2 ** min(excess, 10), _LONGEST_DELAY)
        for counter, made in attempts.items()
        if (excess := len(made) - free[counter]) >= 0
    ]
    return max([now, *ends]) - now
