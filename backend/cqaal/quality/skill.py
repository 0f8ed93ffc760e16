"""Each person's expected entity F1, with its spread: overall and by label.

A task's F1 is taken to be its annotator's skill, plus the ease of its note, plus noise that
shrinks with the number of entities. Every part is drawn toward the level above it: a label toward
the person, and the person toward the team.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cqaal.quality.agreement import Agreement, Votes
from cqaal.quality.arrays import Flags, Floats, Integers, ratio

USUAL_SKILL = 0.8
USUAL_SPREAD = 0.1  # between people
LABEL_SPREAD = 0.05  # between one person's labels
HALF_LIFE = 8.0  # in a person's own tasks
_TASK_SPREAD = 0.03  # between one person's tasks, however long
_AGREEMENT_SPREAD = 0.012  # how far any amount of agreement may be from true skill
_AGREEMENT_SLOPE = 0.5  # the part of a difference in skill that shows in agreement


@dataclass(frozen=True, slots=True)
class TaskTable:
    """Finished tasks, one row each. The counts are zero where a note has no trusted answer."""

    person: Integers
    note: Integers
    age: Floats  # how many tasks its annotator has finished since
    checked: Flags  # its note has a trusted answer
    agreed: Floats  # (tasks, labels): twice the entities that match that answer
    marked: Floats  # (tasks, labels): the entities of the task and of the answer


class Estimate(NamedTuple):
    mean: Floats
    spread: Floats  # one standard error


@dataclass(frozen=True, slots=True)
class Skill:
    overall: Estimate  # (people,)
    tested: Flags  # (people,): there is evidence on them
    label_ease: Floats  # (labels,): how the whole team does on each, against its overall F1
    label_edge: Estimate  # (people, labels): how each person differs beyond that
    at_the_time: Floats  # (tasks,): the annotator's skill around the time of each task
    tasks: TaskTable
    weight: Floats  # (tasks,): the precision of what each says about its annotator at the time
    lead: Floats  # (tasks,): its F1 against the team's, with its note and labels allowed for
    team: float
    between: float  # the spread of skill in the team

    @property
    def by_label(self) -> Estimate:
        """(people, labels)"""
        mean = self.overall.mean[:, None] + self.label_ease + self.label_edge.mean
        spread = np.hypot(self.overall.spread[:, None], self.label_edge.spread)
        return Estimate(mean.clip(0, 1), spread)


def task_precision(entities: Floats, skill: Floats | float = USUAL_SKILL) -> Floats:
    """One over the variance of the F1 of a task with this many entities."""
    return entities / (_entity_variance(skill) + entities * _TASK_SPREAD**2)


def estimate_skill(people: int, tasks: TaskTable, votes: Votes, say: Floats) -> Skill:
    """Fit the model in this module's description.

    Someone with no `say` is measured, but is no guide to the others, the notes or the labels.
    """
    agreement = Agreement(votes, people, tasks.note, tasks.agreed.shape[1])
    person, checked = tasks.person, tasks.checked
    slope = np.where(checked, 1, _AGREEMENT_SLOPE)
    near_check = _near_a_check(tasks)
    recency = 0.5 ** (tasks.age / HALF_LIFE)
    team, between = USUAL_SKILL, USUAL_SPREAD
    lasting: Floats = np.full(people, team)  # over all of a person's tasks, old ones too

    # Agreement is read in the light of the others' skill, so each is found from the other in turn.
    for _ in range(10):
        agreed, marked = agreement.counts(lasting, say)
        agreed[checked], marked[checked] = tasks.agreed[checked], tasks.marked[checked]
        f1 = ratio(agreed.sum(axis=1), marked.sum(axis=1))
        precision = task_precision(marked.sum(axis=1) / 2, lasting[person]) * slope**2
        weight = _capped(precision, tasks, people)
        surprise = f1 - team - slope * (lasting[person] - team)
        lead = (f1 - _ease(surprise, weight * say[person], tasks, near_check, team) - team) / slope
        # Half a step at a time, or two people who only have each other would swing for ever.
        lasting = (lasting + _by_person(lead, weight, person, people, team, between).mean) / 2
        tested = np.bincount(person, weight, people) > 0.25 / USUAL_SPREAD**2
        weight = _capped(precision * recency, tasks, people)
        overall = _by_person(lead, weight, person, people, team, between)
        team, between = _team(lasting[tested & (say > 0)], overall.spread[tested & (say > 0)])

    # A label's F1 is counted against its task's own, so the note's ease drops out.
    by_label = ratio(agreed, marked) - f1[:, None]
    label_weight = task_precision(marked / 2, team) * ratio(weight, precision)[:, None]
    mix = ratio(marked, marked.sum(axis=1, keepdims=True))
    guiding = label_weight * say[person, None]
    ease = _shrunk((guiding * by_label).sum(0), guiding.sum(0), LABEL_SPREAD).mean
    edges = by_label - ease + (lead + team - overall.mean[person] + mix @ ease)[:, None]
    edge = _grouped(edges, label_weight, person, people, LABEL_SPREAD)
    then = _at_the_time(lead, precision, tasks, team, between)
    weight = _capped(precision, tasks, people)
    lead -= (mix * edge.mean[person]).sum(axis=1)
    return Skill(overall, tested, ease, edge, then, tasks, weight, lead, team, between)


def _entity_variance(skill: Floats | float) -> Floats:
    return np.asarray(skill * (1 - skill) + 0.01)


def _shrunk(weighted_sum: Floats, weight: Floats, prior_spread: float) -> Estimate:
    """The posterior of a normal mean whose prior is centred on zero."""
    precision = weight + prior_spread**-2
    return Estimate(weighted_sum / precision, precision**-0.5)


def _grouped(
    values: Floats, weight: Floats, group: Integers, groups: int, prior_spread: float
) -> Estimate:
    """`_shrunk` for the rows of each group."""
    sums, weights = np.zeros((2, groups, *values.shape[1:]))
    np.add.at(sums, group, weight * values)
    np.add.at(weights, group, weight)
    return _shrunk(sums, weights, prior_spread)


def _by_person(
    lead: Floats, weight: Floats, person: Integers, people: int, team: float, between: float
) -> Estimate:
    edge = _grouped(lead, weight, person, people, between)
    return Estimate((team + edge.mean).clip(0.01, 0.99), edge.spread)


def _capped(weight: Floats, tasks: TaskTable, people: int) -> Floats:
    """The weights, with each person's evidence from agreement held to what it can prove."""
    indirect = np.bincount(tasks.person, weight * ~tasks.checked, people)[tasks.person]
    return np.where(tasks.checked, weight, weight / (1 + indirect * _AGREEMENT_SPREAD**2))


def _ease(
    surprise: Floats, weight: Floats, tasks: TaskTable, near_check: Floats, team: float
) -> Floats:
    """What all of a note's tasks have in common, and what sets agreement apart from checks."""
    indirect = weight * ~tasks.checked * near_check
    offset = ~tasks.checked * _shrunk(indirect @ surprise, indirect.sum(), USUAL_SPREAD).mean
    _, note, counts = np.unique(tasks.note, return_inverse=True, return_counts=True)
    # Notes differ most where the work is hardest.
    common = _grouped(surprise - offset, weight, note, len(counts), 0.6 * team * (1 - team)).mean
    return np.asarray(offset + (common * (counts > 1))[note])


def _near_a_check(tasks: TaskTable) -> Floats:
    """From 0 to 1. Only there can a gap between agreement and checks not be a change of skill."""
    near: Floats = np.zeros(len(tasks.person))
    for person in np.unique(tasks.person[tasks.checked]):
        own = tasks.person == person
        distance = abs(tasks.age[own, None] - tasks.age[own & tasks.checked]).min(axis=1)
        near[own] = 0.5 ** (distance / 3)
    return near


def _team(skill: Floats, spread: Floats) -> tuple[float, float]:
    """The mean and spread of skill in this team, with the usual ones as more members."""
    mean = (skill.sum() + USUAL_SKILL / 2) / (len(skill) + 1 / 2)
    squares = ((skill - mean) ** 2 + spread**2).sum() + 2 * USUAL_SPREAD**2
    return float(mean), float(np.sqrt(squares / (len(skill) + 2)))


def _at_the_time(
    lead: Floats, precision: Floats, tasks: TaskTable, team: float, between: float
) -> Floats:
    skill = np.zeros(len(lead))
    for person in np.unique(tasks.person):
        own = np.flatnonzero(tasks.person == person)
        near = 0.5 ** (abs(tasks.age[own, None] - tasks.age[own]) / HALF_LIFE) * precision[own]
        skill[own] = team + _shrunk(near @ lead[own], near.sum(axis=1), between).mean
    return skill.clip(0.01, 0.99)
