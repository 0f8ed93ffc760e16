"""A teacher: a small BiGRU-CRF on a pretrained encoder's states, beside the fast tagger."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from cqaal.taggers.arrays import Integers, Rows
from cqaal.taggers.configs import ModelConfig, TrainingConfig
from cqaal.taggers.encoders import BidirectionalRnn, Encoder
from cqaal.taggers.features import no_keys
from cqaal.taggers.frozen import FrozenEncoder
from cqaal.taggers.interface import Example
from cqaal.taggers.networks import Network, seeded_training
from cqaal.taggers.tagger import CrfTagger
from cqaal.taggers.tokenized import TokenizedNotes
from cqaal.taggers.trainer import run_training
from cqaal.taggers.training_windows import BatchSampler, make_training_windows

_HEAD = TrainingConfig(
    ModelConfig("teacher", window=48, context=4, embedding=128, hidden=64),
    epochs=6,
    batch_tokens=1024,
    learning_rate=0.005,
    min_steps=600,
    anneal=True,
    weight_decay=0.1,
    dropout=0.5,
    merge_repeats=True,
)
_SHARE = 0.6  # of the scores, beside the fast tagger's


def with_teacher(
    tagger: CrfTagger, examples: Sequence[Example], encoder: FrozenEncoder, seed: int
) -> CrfTagger:
    """The tagger with one more part. It is for labelling the pool, and is never saved."""
    model = _HEAD.model_config
    windows = make_training_windows(examples, tagger.labels, model.window, merge_repeats=True)
    sampler = BatchSampler(windows, no_keys(), _HEAD.epochs, _HEAD.batch_tokens, _HEAD.min_steps)
    with seeded_training(seed % 2**63):
        head = _Head(encoder, encoder.read([examples[0].text])[0].shape[1])
        network = Network(model, head, 2 * len(tagger.labels) + 1, _HEAD.dropout)
        for _ in run_training(
            network, _HEAD, windows, sampler, np.random.default_rng(seed % 2**64)
        ):
            pass
    shares = {part: share * (1 - _SHARE) for part, share in tagger.shares.items()}
    parts = {**tagger.parts, "teacher": network.eval()}
    return replace(tagger, parts=parts, shares=shares | {"teacher": _SHARE})


class _Head(Encoder):
    """Its inputs are the bits of the states themselves, so it keeps nothing between batches."""

    def __init__(self, frozen: FrozenEncoder, width: int) -> None:
        super().__init__()
        self._frozen, self.dropout = frozen, nn.Dropout(_HEAD.dropout)
        self.narrow = nn.Linear(width, _HEAD.model_config.embedding)
        self.body = BidirectionalRnn(nn.GRU, _HEAD.model_config)
        self.width = self.body.width

    def inputs(self, notes: TokenizedNotes) -> Rows:
        return np.concatenate(self._frozen.read(notes.texts)).view(np.int32)

    def forward(self, bits: Tensor, lengths: Integers) -> Tensor:
        states = bits.to(torch.int32).view(torch.float16).float().transpose(0, 1)
        states = nn.functional.layer_norm(states, states.shape[2:])
        narrowed: Tensor = self.body(self.narrow(self.dropout(states)), lengths)
        return narrowed
