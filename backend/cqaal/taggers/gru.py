"""A gated recurrent unit (Cho et al. 2014) in both directions, with torch's equations.

Matrix products are left to the caller's library, and all else of a step is one compiled loop.
Arrays start with (directions, steps, windows). The second direction reads each window
backwards, so padding comes last in both and needs no mask.
"""

import numpy as np

from cqaal.taggers.arrays import Floats, Integers
from cqaal.taggers.compiled import compiled

_HALF, _ONE = np.float32(0.5), np.float32(1)


def reversed_steps(lengths: Integers, steps: int) -> Integers:
    """(steps × windows,): an order that turns each window around, and is its own inverse."""
    step = np.arange(steps)[:, None]
    turned = np.where(step < lengths, lengths - 1 - step, step)
    return np.asarray(turned * len(lengths) + np.arange(len(lengths))).ravel()


@compiled
def tanh(value: np.float32) -> np.float32:
    """Lambert's continued fraction, good to 0.0001. Unlike the library's it is vectorised."""
    x = min(max(value, np.float32(-4.97)), np.float32(4.97))
    square = x * x
    above = np.float32(135135) + square * (np.float32(17325) + square * (np.float32(378) + square))
    below = np.float32(62370) + square * (np.float32(3150) + square * np.float32(28))
    return x * above / (np.float32(135135) + square * below)


@compiled
def sigmoid(value: np.float32) -> np.float32:
    return _HALF + _HALF * tanh(_HALF * value)


@compiled
def step_forward(
    step: int, gates: Floats, recurrent: Floats, biases: Floats, states: Floats, kept: Floats
) -> None:
    """Fill `states[:, step + 1]`.

    `gates` holds the products of the inputs, and `recurrent` (directions, windows, 3 × units)
    those of `states[:, step]`. `biases` is (directions, input or recurrent, 3 × units). For the
    way back, `gates` is left with the gates' values and `kept` with the recurrent candidate.
    """
    units = states.shape[3]
    for way in range(2):
        given_bias, own_bias = biases[way, 0], biases[way, 1]
        for window in range(states.shape[2]):
            gate, own = gates[way, step, window], recurrent[way, window]
            for unit in range(2 * units):
                total = gate[unit] + given_bias[unit] + own[unit] + own_bias[unit]
                gate[unit] = sigmoid(total)
            update, new, own_new = gate[units:], gate[2 * units :], own[2 * units :]
            new_bias, own_new_bias = given_bias[2 * units :], own_bias[2 * units :]
            candidate = kept[way, step, window]
            for unit in range(units):
                candidate[unit] = own_new[unit] + own_new_bias[unit]
            for unit in range(units):
                new[unit] = tanh(new[unit] + new_bias[unit] + gate[unit] * candidate[unit])
            before, after = states[way, step, window], states[way, step + 1, window]
            for unit in range(units):
                after[unit] = new[unit] + update[unit] * (before[unit] - new[unit])


@compiled
def step_backward(
    step: int,
    gates: Floats,
    states: Floats,
    kept: Floats,
    by_output: Floats,
    by_state: Floats,
    by_recurrent: Floats,
) -> None:
    """Undo `step_forward`: leave in `gates` their gradient, and fill `by_recurrent[:, step]`.

    `by_state` (directions, windows, units) comes with the gradient that later steps give this
    one's state, and leaves with the part for the state before that bypasses the matrix product.
    """
    units = states.shape[3]
    for way in range(2):
        for window in range(states.shape[2]):
            gate, own = gates[way, step, window], by_recurrent[way, step, window]
            update, new, own_new = gate[units:], gate[2 * units :], own[2 * units :]
            before, candidate = states[way, step, window], kept[way, step, window]
            carried, output = by_state[way, window], by_output[way, step, window]
            for unit in range(units):
                carried[unit] += output[unit]
            for unit in range(units):
                total, z, n = carried[unit], update[unit], new[unit]
                new[unit] = total * (_ONE - z) * (_ONE - n * n)
                update[unit] = total * (before[unit] - n) * z * (_ONE - z)
                carried[unit] = total * z
            for unit in range(units):
                own_new[unit] = new[unit] * gate[unit]
                gate[unit] = own_new[unit] * candidate[unit] * (_ONE - gate[unit])
            for unit in range(2 * units):
                own[unit] = gate[unit]
