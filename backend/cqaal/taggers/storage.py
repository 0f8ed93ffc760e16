"""A tagger's folder: `tagger.json` says what it is, and `weights.safetensors` holds the rest."""

import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from cqaal.errors import InputError
from cqaal.taggers.arrays import Arrays
from cqaal.taggers.configs import ModelConfig
from cqaal.taggers.files import read_versioned, replacing, write_versioned
from cqaal.taggers.ngrams import NgramScorer
from cqaal.taggers.scorers import GruScorer, Scorer
from cqaal.taggers.tagger import CrfTagger

# Raise this with any change to tokens, features or templates, as saved keys depend on them.
FORMAT = 1
DESCRIPTION, WEIGHTS = "tagger.json", "weights.safetensors"


def save_tagger(tagger: CrfTagger, folder: Path) -> None:
    arrays: Arrays = {"studied": tagger.trained_on}
    for part, scorer in tagger.parts.items():
        arrays |= {
            f"{part}/{name}": np.ascontiguousarray(array) for name, array in scorer.arrays().items()
        }
    with replacing(folder / WEIGHTS) as temporary:
        try:
            save_file(arrays, temporary)
        except SafetensorError as error:
            raise InputError(f"{folder / WEIGHTS}: cannot be written: {error}") from error
    description = {
        "design": asdict(tagger.model_config),
        "labels": tagger.labels,
        "shares": dict(tagger.shares),
        "checksum": _checksum(arrays),
    }
    write_versioned(folder / DESCRIPTION, FORMAT, description)


def read_files(folder: Path) -> tuple[dict[str, Any], Arrays]:
    """The description and the weights, checked against each other. It needs no torch."""
    description = read_versioned(folder / DESCRIPTION, FORMAT, "model")
    try:
        arrays = load_file(folder / WEIGHTS)
    except (SafetensorError, FileNotFoundError) as error:
        raise InputError(f"{folder / WEIGHTS}: missing or damaged") from error
    if _checksum(arrays) != description.get("checksum"):
        raise InputError(
            f"{folder / WEIGHTS}: damaged, or not the weights that {DESCRIPTION} describes"
        )
    return description, arrays


def read_tagger(folder: Path) -> CrfTagger:
    description, arrays = read_files(folder)
    try:
        model_config, labels = ModelConfig(**description["design"]), tuple(description["labels"])
        shares = {part: float(share) for part, share in description["shares"].items()}
        parts = {part: _scorer(part, model_config, arrays) for part in shares}
        if {len(part.transitions) for part in parts.values()} != {2 * len(labels) + 2}:
            raise ValueError("the labels do not fit the weights")
    except (AttributeError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{folder / DESCRIPTION}: does not describe the weights beside it"
        ) from error
    return CrfTagger(model_config, labels, parts, shares, arrays["studied"])


def _scorer(part: str, model_config: ModelConfig, arrays: Arrays) -> Scorer:
    prefix = f"{part}/"
    own = {
        name.removeprefix(prefix): array
        for name, array in arrays.items()
        if name.startswith(prefix)
    }
    if part == "ngrams":
        return NgramScorer.from_arrays(own)
    if model_config.model == "bigru-crf":
        return GruScorer(model_config, own)
    from cqaal.taggers.networks import TorchScorer

    return TorchScorer.from_arrays(model_config, own)


def _checksum(arrays: Arrays) -> int:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, checksum)
    return checksum
