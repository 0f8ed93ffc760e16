"""A tagger's encoder as a source of note vectors, for the side study of neighbours."""

from collections.abc import Sequence

import numpy as np
import torch

from cqaal.errors import InputError
from cqaal.taggers import Tagger
from cqaal.taggers.arrays import Floats
from cqaal.taggers.networks import Network
from cqaal.taggers.tagger import CrfTagger, chunks_of
from cqaal.taggers.tokenized import TokenizedNotes


def pooled_states(tagger: Tagger, texts: Sequence[str]) -> Floats:
    """(texts, width): the mean of the encoder's states over each text."""
    if not isinstance(tagger, CrfTagger) or "network" not in tagger.parts:
        raise InputError("this tagger has no encoder")
    network = Network.from_arrays(tagger.model_config, tagger.parts["network"].arrays())
    # With the identity as its output layer, the network's emissions are its encoder's states.
    width = network.encoder.width
    network.output = torch.nn.Linear(width, width, bias=False, device=network.device)
    torch.nn.init.eye_(network.output.weight)
    return np.stack(
        [
            states.sum(axis=0) / max(len(states), 1)
            for notes in map(TokenizedNotes, chunks_of(texts))
            for states in notes.by_note(network.emissions(notes))
        ]
    )
