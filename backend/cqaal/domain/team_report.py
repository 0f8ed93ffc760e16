"""Skill, agreement and confusions, as the worker last worked them out."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from cqaal.quality.pairwise import Confusion, Pair


class Level(NamedTuple):
    """An expected entity F1 and its standard error, from 0 to 1."""

    mean: float
    spread: float


@dataclass(frozen=True, slots=True)
class Ability:
    overall: Level
    by_label: Mapping[str, Level]
    accepts_everything: bool


@dataclass(frozen=True, slots=True)
class TeamReport:
    """What takes too long to work out while a page loads. The worker keeps it fresh."""

    computed: datetime
    abilities: Mapping[str, Ability]  # of those on whom there is evidence
    pairs: tuple[Pair, ...]
    confusions: tuple[Confusion, ...]
