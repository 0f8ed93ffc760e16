"""A trained BiGRU over whole windows, in one compiled loop. `gru` has the steps for training."""

import numpy as np

from cqaal.taggers.arrays import Floats, Integers, Rows
from cqaal.taggers.compiled import compiled
from cqaal.taggers.gru import sigmoid, tanh
from cqaal.taggers.small_products import COLUMNS, ROWS, multiply


def packed(*matrices: Floats) -> Floats:
    """Side by side, as each direction's panels for `multiply`."""
    weights = np.concatenate(matrices, axis=2)
    weights = np.pad(weights, [(0, 0), (0, 0), (0, -weights.shape[2] % COLUMNS)])
    return weights.reshape(2, weights.shape[1], -1, COLUMNS).swapaxes(1, 2).copy()


@compiled
def fill_gates(embeddings: Floats, rows: Rows, weights: Floats, gates: Floats) -> None:
    """Multiply the sum of each row's embeddings. The weights' last row is their bias."""
    inputs = np.ones((ROWS, embeddings.shape[1] + 1), dtype=np.float32)
    for group in range(0, len(rows), ROWS):
        inputs[:, :-1] = 0
        for lane in range(min(ROWS, len(rows) - group)):
            for part in range(rows.shape[1]):
                for unit in range(embeddings.shape[1]):
                    inputs[lane, unit] += embeddings[rows[group + lane, part], unit]
        multiply(inputs, weights, gates[group : group + ROWS])


@compiled
def add_scores(
    gates: Floats,
    kinds: Rows,
    walks: Integers,
    direction: int,
    weights: Floats,
    candidate_bias: Floats,
    emissions: Floats,
) -> None:
    """Add one direction's part of each token's scores.

    `gates[kinds[token]]` is what the token adds to the gates. A row of `walks` is a first token,
    how many steps only lend context, and how many there are in all. They come longest first.
    """
    units = len(candidate_bias)
    states = np.empty((ROWS, units), dtype=np.float32)
    sums = np.empty((ROWS, len(weights) * COLUMNS), dtype=np.float32)
    opened = np.empty(2 * units, dtype=np.float32)
    for group in range(0, len(walks), ROWS):
        states[:] = 0
        sums[:] = 0
        lanes = min(ROWS, len(walks) - group)
        for step in range(walks[group, 2]):
            for lane in range(lanes):
                if step < walks[group + lane, 2]:
                    kind = kinds[walks[group + lane, 0] + direction * step]
                    for unit in range(2 * units):
                        opened[unit] = sigmoid(gates[kind, unit] + sums[lane, unit])
                    given, own = gates[kind, 2 * units :], sums[lane, 2 * units :]
                    update, state = opened[units:], states[lane]
                    for unit in range(units):
                        new = tanh(given[unit] + opened[unit] * (own[unit] + candidate_bias[unit]))
                        state[unit] = new + update[unit] * (state[unit] - new)
            multiply(states, weights, sums)
            for lane in range(lanes):
                if walks[group + lane, 1] <= step < walks[group + lane, 2]:
                    token = walks[group + lane, 0] + direction * step
                    for tag in range(emissions.shape[1]):
                        emissions[token, tag] += sums[lane, 3 * units + tag]
