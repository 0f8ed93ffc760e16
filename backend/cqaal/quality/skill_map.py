"""Skill as it varies from note to note."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cqaal.quality.arrays import Floats
from cqaal.quality.skill import Estimate, Skill

DRIFT = 0.018  # of a person's overall skill, from one of their tasks to the next
LOCAL_SPREAD = 0.06  # between one person's kinds of note, in the usual team
_DOUBLINGS = np.linspace(-2, 2, 9)  # of that spread, in other teams


class _Evidence(NamedTuple):
    """The normal equations of one person's tasks, in a constant and then the topics."""

    precision: Floats
    leads: Floats

    def posterior(self, prior: Floats) -> tuple[Floats, Floats]:
        """The coefficients and their covariance, given the spread of each beforehand."""
        scale = np.outer(prior, prior)
        covariance = scale * np.linalg.inv(np.eye(len(prior)) + scale * self.precision)
        return covariance @ self.leads, covariance

    def log_likelihood(self, prior: Floats) -> float:
        """Up to a constant."""
        _, penalty = np.linalg.slogdet(np.eye(len(prior)) + np.outer(prior, prior) * self.precision)
        return float(self.posterior(prior)[0] @ self.leads - penalty) / 2


class SkillMap:
    """For each person, a Bayesian linear regression on the notes' topic vectors.

    That is the same as averaging their tasks by cosine: far from all their work, it falls back on
    the person. Their overall level drifts, but a weakness is remembered while they are spared it.
    """

    def __init__(self, skill: Skill, task_topics: Floats) -> None:
        self._skill = skill
        features = _features(task_topics)
        team = [_evidence(skill, features, person) for person in range(len(skill.tested))]
        prior = _team_prior(team, skill.between, task_topics.shape[1])
        fits = zip(*(evidence.posterior(prior) for evidence in team), strict=True)
        self._coefficients, self._covariance = map(np.array, fits)

    def on_notes(self, mix: Floats, topics: Floats) -> Estimate:
        """(notes, people), from each note's shares of the labels and its topic vector."""
        skill, features = self._skill, _features(topics)
        by_label = skill.label_ease + skill.label_edge.mean
        mean = skill.team + features @ self._coefficients.T + mix @ by_label.T
        variance = ((features @ self._covariance) * features).sum(axis=2).T
        variance += mix**2 @ skill.label_edge.spread.T**2
        return Estimate(mean.clip(0, 1), np.sqrt(variance))


def _features(topics: Floats) -> Floats:
    return np.column_stack([np.ones(len(topics)), topics])


def _evidence(skill: Skill, features: Floats, person: int) -> _Evidence:
    """What the tasks say of today: their noise is their own, plus the drift that they share."""
    own = skill.tasks.person == person
    weight, age = skill.weight[own], skill.tasks.age[own]
    noise = np.eye(len(age)) + weight[:, None] * DRIFT**2 * np.minimum.outer(age, age)
    weighted = np.linalg.solve(noise, weight[:, None] * features[own]).T
    return _Evidence(weighted @ features[own], weighted @ skill.lead[own])


def _team_prior(team: Sequence[_Evidence], between: float, topics: int) -> Floats:
    """The coefficients' spreads, which are wide in a team of specialists and narrow otherwise."""
    priors = np.array([[between, *[spread] * topics] for spread in LOCAL_SPREAD * 2**_DOUBLINGS])
    fit = np.array([sum(each.log_likelihood(prior) for each in team) for prior in priors])
    belief = np.exp(fit - fit.max() - _DOUBLINGS**2 / 2)
    return np.asarray(np.sqrt(np.average(priors**2, axis=0, weights=belief)))
