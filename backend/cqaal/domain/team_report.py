"""Skill, agreement and confusions, as the worker last worked them out."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from cqaal.planning.assessment import SkillLevel
from cqaal.quality.pairwise import Confusion, Pair, PersonScores


@dataclass(frozen=True, slots=True)
class Ability:
    overall: SkillLevel
    by_label: Mapping[str, SkillLevel]
    accepts_everything: bool


@dataclass(frozen=True, slots=True)
class TeamReport:
    """What takes too long to work out while a page loads. The worker keeps it fresh."""

    computed: datetime
    abilities: Mapping[str, Ability]  # of those on whom there is evidence
    pairs: tuple[Pair, ...]
    confusions: tuple[Confusion, ...]
    parts: tuple[PersonScores, ...] = ()
