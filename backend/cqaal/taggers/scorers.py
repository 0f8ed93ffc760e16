"""Trained networks as scorers of tokens. The BiGRU needs only NumPy, so it starts quickly."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from cqaal.taggers import gru_reading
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
from cqaal.taggers.features import Vocabulary, feature_keys, number_distinct
from cqaal.taggers.lattice import joined_transitions
from cqaal.taggers.small_products import COLUMNS, ROWS
from cqaal.taggers.tokenized import CLASSES, CLUSTERS, TokenFeature, TokenizedNotes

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
    features += CLUSTERS * notes.has_clusters + CLASSES * notes.has_classes
    return feature_keys(notes, [[(feature, 0)] for feature in features])


def score_in_windows(
    notes: TokenizedNotes,
    inputs: Rows,
    config: ModelConfig,
    width: int,
    score: Callable[[Rows, Integers], Floats],
) -> Floats:
    """(tokens, width), from a `score` that takes a padded batch of inputs and its lengths."""
    cores, windows = _windows(notes, config)
    lengths = lengths_of(windows)
    emissions = np.empty((len(notes), width), dtype=np.float32)
    for batch in batches_of(np.argsort(lengths, kind="stable"), lengths, _BATCH_TOKENS):
        tokens, real = padded_tokens(windows[batch])
        core = real & (tokens >= cores[batch, :1]) & (tokens < cores[batch, 1:])
        emissions[tokens[core]] = score(inputs[tokens], lengths[batch])[core]
    return emissions


def _windows(notes: TokenizedNotes, config: ModelConfig) -> tuple[Integers, Integers]:
    """Ranges that hold each token once, and the same with the context that each borrows."""
    cores = notes.windows(config.window - 2 * config.context)
    owners = notes.note_of(cores[:, 0])
    wider = cores + np.array([-config.context, config.context])
    return cores, np.clip(wider, notes.bounds[owners, None], notes.bounds[owners + 1, None])


class GruScorer:
    """The forward pass of `networks.Network` with a BiGRU, from its weights."""

    def __init__(self, config: ModelConfig, arrays: Arrays) -> None:
        def both_ways(name: str) -> Floats:
            return np.stack(
                [arrays[f"encoder.body.ways.{way}.{name}_l0"].T for way in range(2)]
            ).copy()

        self._config, self._arrays = config, arrays
        self._vocabulary = Vocabulary(arrays["keys"])
        units, own_bias = config.hidden, both_ways("bias_hh")
        gate_bias = both_ways("bias_ih")
        gate_bias[:, : 2 * units] += own_bias[:, : 2 * units]
        self._input = gru_reading.packed(np.hstack([both_ways("weight_ih"), gate_bias[:, None]]))
        self._candidate_bias = own_bias[:, 2 * units :].copy()
        output = arrays["output.weight"].T.reshape(2, units, -1)
        # One product then gives a state's scores, and its part of the next step's gates.
        self._weights = gru_reading.packed(both_ways("weight_hh"), output)
        self.transitions = joined_transitions(
            *(arrays[f"crf.{part}transitions"] for part in ("start_", "", "end_"))
        )

    def arrays(self) -> Arrays:
        return self._arrays

    def emissions(self, notes: TokenizedNotes) -> Floats:
        rows = self._vocabulary.rows(embedded_keys(notes, self._config))
        # Few tokens are distinct, so each is embedded and multiplied into the gates only once.
        kinds, firsts = np.empty((2, len(rows)), dtype=np.int32)
        distinct = rows[firsts[: number_distinct(rows, kinds, firsts)]]
        embeddings = self._arrays["encoder.embedding.weight"]
        gates = np.empty((len(distinct) + ROWS, self._input.shape[1] * COLUMNS), dtype=np.float32)
        emissions = np.tile(self._arrays["output.bias"], (len(notes), 1))
        cores, windows = _windows(notes, self._config)
        (first, stop), (start, end) = cores.T, windows.T
        ahead, behind = (start, first - start, stop - start), (end - 1, end - stop, end - first)
        for way, walks in enumerate(np.stack(each, axis=1) for each in (ahead, behind)):
            gru_reading.fill_gates(embeddings, distinct, self._input[way], gates)
            gru_reading.add_scores(
                gates,
                kinds,
                walks[np.argsort(-walks[:, 2])],
                1 - 2 * way,
                self._weights[way],
                self._candidate_bias[way],
                emissions,
            )
        return emissions
