"""Trained networks as scorers of tokens. The BiGRU needs only NumPy, so it starts quickly."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np

from cqaal.taggers import gru
from cqaal.taggers.arrays import (
    Arrays,
    Floats,
    Integers,
    Keys,
    Rows,
    batches_of,
    lengths_of,
    padded_tokens,
)
from cqaal.taggers.configs import ModelConfig
from cqaal.taggers.features import Vocabulary, feature_keys
from cqaal.taggers.lattice import joined_transitions
from cqaal.taggers.tokenized import CLUSTERS, MIXER, TokenFeature, TokenizedNotes

_BATCH_TOKENS = 2048


class Scorer(Protocol):
    """One part of a tagger: a CRF's scores for each token's tags and for each step."""

    @property
    def transitions(self) -> Floats: ...

    def emissions(self, notes: TokenizedNotes) -> Floats:
        """(tokens, tags)"""

    def arrays(self) -> Arrays:
        """All that it has learned."""


def embedded_keys(notes: TokenizedNotes, config: ModelConfig) -> Keys:
    """(tokens, features): the keys whose embeddings add up to a token's. The word is first."""
    features = (
        [TokenFeature.WORD, TokenFeature.SHAPE, TokenFeature.PREFIX, TokenFeature.SUFFIX]
        if config.word_parts
        else [TokenFeature.WORD]
    )
    features += CLUSTERS * notes.has_clusters
    return feature_keys(notes, [[(feature, 0)] for feature in features])


def score_in_windows(
    notes: TokenizedNotes,
    inputs: Rows,
    config: ModelConfig,
    width: int,
    score: Callable[[Rows, Integers], Floats],
) -> Floats:
    """(tokens, width), from a `score` that takes a padded batch of inputs and its lengths."""
    cores = notes.windows(config.window - 2 * config.context)
    owners = notes.note_of(cores[:, 0])
    windows = np.clip(
        cores + np.array([-config.context, config.context]),
        notes.bounds[owners, None],
        notes.bounds[owners + 1, None],
    )
    lengths = lengths_of(windows)
    emissions = np.empty((len(notes), width), dtype=np.float32)
    for batch in batches_of(np.argsort(lengths, kind="stable"), lengths, _BATCH_TOKENS):
        tokens, real = padded_tokens(windows[batch])
        core = real & (tokens >= cores[batch, :1]) & (tokens < cores[batch, 1:])
        emissions[tokens[core]] = score(inputs[tokens], lengths[batch])[core]
    return emissions


class GruScorer:
    """The forward pass of `networks.Network` with a BiGRU, from its weights."""

    def __init__(self, config: ModelConfig, arrays: Arrays) -> None:
        def both_ways(name: str) -> Floats:
            return np.stack(
                [arrays[f"encoder.body.ways.{way}.{name}_l0"].T for way in range(2)]
            ).copy()

        self._config, self._arrays = config, arrays
        self._vocabulary = Vocabulary(arrays["keys"])
        self._input, self._recurrent = both_ways("weight_ih"), both_ways("weight_hh")
        self._biases = np.stack([both_ways("bias_ih"), both_ways("bias_hh")], axis=1)
        self._output = arrays["output.weight"].T.reshape(2, config.hidden, -1).copy()
        self.transitions = joined_transitions(
            *(arrays[f"crf.{part}transitions"] for part in ("start_", "", "end_"))
        )

    def arrays(self) -> Arrays:
        return self._arrays

    def emissions(self, notes: TokenizedNotes) -> Floats:
        rows = self._vocabulary.rows(embedded_keys(notes, self._config))
        # Few tokens are distinct, so each is embedded and multiplied into the gates only once.
        hashes = rows.astype(np.uint64) @ np.full(rows.shape[1], MIXER).cumprod()
        _, firsts, kinds = np.unique(hashes, return_index=True, return_inverse=True)
        embedded = self._arrays["encoder.embedding.weight"][rows[firsts]].sum(axis=1)
        score = partial(self._score, (embedded @ self._input).reshape(-1, 3 * self._config.hidden))
        return score_in_windows(
            notes, kinds.astype(np.int32), self._config, len(self.transitions) - 1, score
        )

    def _score(self, products: Floats, kinds: Rows, lengths: Integers) -> Floats:
        (windows, steps), units = kinds.shape, self._config.hidden
        turned, ordered = gru.reversed_steps(lengths, steps), kinds.T.ravel()
        both = np.stack([ordered, ordered[turned] + len(products) // 2]).reshape(2, steps, windows)
        states = np.empty((2, steps + 1, windows, units), dtype=np.float32)
        states[:, 0] = 0
        scratch = np.empty((2, 1, windows, units), dtype=np.float32)
        for step in range(steps):
            gates = products.take(both[:, step : step + 1], axis=0)
            gru.step_forward(
                step, gates, states[:, step] @ self._recurrent, self._biases, states, scratch
            )
        ahead, behind = states[:, 1:].reshape(2, -1, units) @ self._output
        scores: Floats = ahead + behind.take(turned, axis=0) + self._arrays["output.bias"]
        return scores.reshape(steps, windows, -1).swapaxes(0, 1)
