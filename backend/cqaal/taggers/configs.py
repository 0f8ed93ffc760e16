"""The shape of each tagger and how it is trained: a tuned default, and the paper's setting."""

from collections.abc import MutableMapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from cqaal.errors import InputError

Preset = Literal["default", "paper"]

NGRAM_MODEL = "ngram-crf"
"""The n-gram part of the default taggers alone: a very cheap learner, for simulations."""


@dataclass(frozen=True, slots=True)
class ModelConfig:
    """All that is needed to build a network again. Its fields are stored in `tagger.json`."""

    model: str
    window: int  # in tokens
    context: int = 0  # tokens that a window borrows from each neighbour when tagging
    embedding: int = 0
    hidden: int = 0  # units each way, or filters
    word_parts: bool = False  # embed a token's shape, prefix and suffix too
    edge_marks: bool = False  # put [CLS] and [SEP] around each window


@dataclass(frozen=True, slots=True)
class TrainingConfig:
    """A model config, and how that model is trained."""

    model_config: ModelConfig
    epochs: float
    batch_tokens: int
    learning_rate: float
    min_steps: int = 0  # a small corpus gets smaller batches and more epochs, to reach this
    anneal: bool = False  # warm the rate up, then lower it to nothing
    weight_decay: float = 0.0
    dropout: float = 0.0
    word_dropout: float = 0.0
    min_count: int = 1  # rarer words are unknown
    merge_repeats: bool = False
    ngram_share: float = 0.0  # of the n-gram part in the final scores
    tuned_decoding: bool = False  # the penalty and the bonuses of `Decoding`
    any_case: bool = False  # learn some notes in upper and in lower case too
    word_classes: bool = False  # the built-in classes of medical words are features
    adversarial: bool = False  # where tokens are words; it earns nothing on Chinese characters
    perturbation: float = 0.0  # how far adversarial training moves a window's embeddings
    bert_learning_rate: float = 5e-5  # for BERT's own weights
    frozen_share: float = 0.0  # of BERT's layers, from the bottom

    def for_words(self) -> "TrainingConfig":
        """An adversarial step takes two passes, and gives a network that deserves more say."""
        if not self.adversarial:
            return self
        share = min(self.ngram_share, 0.5)
        return replace(self, perturbation=2.0, min_steps=self.min_steps // 2, ngram_share=share)


@dataclass(frozen=True, slots=True)
class Bert:
    """The pretrained model of a BERT-CRF.

    `name` is its name on Hugging Face or its folder; by default, one that suits the notes.
    `cache` keeps the output of its frozen layers for each window. Fits of the same BERT may
    share one, and their taggers go on using it.
    """

    name: str | None = None
    cache: MutableMapping[bytes, NDArray[np.float16]] | None = field(default=None, repr=False)


def _tuned(model: str, embedding: int, hidden: int, learning_rate: float) -> TrainingConfig:
    return TrainingConfig(
        ModelConfig(
            model, window=48, context=4, embedding=embedding, hidden=hidden, word_parts=True
        ),
        epochs=6,
        batch_tokens=1024,
        learning_rate=learning_rate,
        min_steps=400,
        anneal=True,
        weight_decay=0.1,
        dropout=0.25,
        word_dropout=0.05,
        min_count=2,
        merge_repeats=True,
        ngram_share=0.6,
        tuned_decoding=True,
        any_case=True,
        word_classes=True,
    )


def _paper(model: str, *, edge_marks: bool) -> TrainingConfig:
    # The paper's maximum length of 128 counts the two marks.
    model_config = ModelConfig(
        model, 126 if edge_marks else 128, embedding=128, hidden=256, edge_marks=edge_marks
    )
    return TrainingConfig(model_config, epochs=15, batch_tokens=1024, learning_rate=0.001)


_PRESETS: dict[Preset, dict[str, TrainingConfig]] = {
    "default": {
        "bigru-crf": replace(_tuned("bigru-crf", 64, 64, 0.02), adversarial=True),
        "bilstm-crf": _tuned("bilstm-crf", 64, 64, 0.02),
        "rdcnn-crf": _tuned("rdcnn-crf", 64, 96, 0.008),
        "bert-crf": TrainingConfig(
            ModelConfig("bert-crf", window=64, context=4),
            epochs=3,
            batch_tokens=384,
            learning_rate=0.003,
            min_steps=60,
            anneal=True,
            weight_decay=0.01,
            dropout=0.1,
            merge_repeats=True,
            ngram_share=0.4,
            tuned_decoding=True,
            bert_learning_rate=1e-4,
            frozen_share=0.5,
        ),
        NGRAM_MODEL: replace(_tuned(NGRAM_MODEL, 0, 0, 0.0), ngram_share=1.0),
    },
    "paper": {
        "bigru-crf": _paper("bigru-crf", edge_marks=False),
        "bilstm-crf": _paper("bilstm-crf", edge_marks=True),
        "rdcnn-crf": _paper("rdcnn-crf", edge_marks=True),
        "bert-crf": TrainingConfig(
            ModelConfig("bert-crf", window=126), epochs=3, batch_tokens=512, learning_rate=0.001
        ),
    },
}
MODEL_NAMES = tuple(model for model in _PRESETS["default"] if model != NGRAM_MODEL)


def preset_config(model: str, preset: Preset) -> TrainingConfig:
    if preset not in _PRESETS:
        raise InputError(f"unknown preset {preset!r}: choose {' or '.join(_PRESETS)}")
    if model not in _PRESETS[preset]:
        raise InputError(f"unknown model {model!r}: choose one of {', '.join(_PRESETS[preset])}")
    return _PRESETS[preset][model]
