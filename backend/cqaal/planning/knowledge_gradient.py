"""Whether one more check of a person is worth its price."""

import numpy as np
from scipy.special import ndtr

from cqaal.quality.arrays import Floats
from cqaal.quality.skill import Estimate


def worth_of_checks(skill: Estimate, price: Floats, exponent: float, precision: Floats) -> Floats:
    """(people,): how much better the team's money would be spent after checking each person.

    This is the knowledge gradient (Frazier, Powell and Dayanik 2008) of the logarithm of worth per
    price: a check pays only where its result could change who is the best buy. `precision` is the
    evidence that the checks would add.
    """
    standing = exponent * np.log(skill.mean) - np.log(price)
    if len(standing) < 2:
        return np.zeros(len(standing))
    second, first = np.sort(standing)[-2:]
    gap = np.where(standing == first, first - second, first - standing)
    learned = skill.spread**2 - 1 / (skill.spread**-2 + precision)
    swing = (exponent / skill.mean.clip(0.5) * np.sqrt(learned.clip(0))).clip(1e-9)
    z = -gap / swing
    return np.asarray(swing * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)))
