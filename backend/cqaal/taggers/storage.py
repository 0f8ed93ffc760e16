"""A tagger's folder: `tagger.json` says what it is, and `weights.safetensors` holds the rest."""

import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from cqaal.errors import InputError
from cqaal.taggers.arrays import Arrays
from cqaal.taggers.files import read_versioned, replacing, write_versioned

# Raise this with any change to tokens, features or templates, as saved keys depend on them.
# Format 1 lacks `decoding` and the last three templates, and so reads the same.
# Format 2 lacks word classes, which are optional.
FORMAT = 3


class Names(NamedTuple):
    description: str
    weights: str


TAGGER = Names("tagger.json", "weights.safetensors")


def write_files(
    folder: Path, description: dict[str, Any], arrays: Arrays, names: Names = TAGGER
) -> None:
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with replacing(folder / names.weights) as temporary:
        try:
            save_file(arrays, temporary)
        except SafetensorError as error:
            raise InputError(f"{folder / names.weights}: cannot be written: {error}") from error
    write_versioned(
        folder / names.description, FORMAT, description | {"checksum": _checksum(arrays)}
    )


def read_files(folder: Path, names: Names = TAGGER) -> tuple[dict[str, Any], Arrays]:
    """The description and the weights, checked against each other. It needs no torch."""
    description = read_versioned(folder / names.description, FORMAT, "model")
    try:
        arrays = load_file(folder / names.weights)
    except (SafetensorError, FileNotFoundError) as error:
        raise InputError(f"{folder / names.weights}: missing or damaged") from error
    if _checksum(arrays) != description.get("checksum"):
        raise InputError(
            f"{folder / names.weights}: damaged, or not the weights that "
            f"{names.description} describes"
        )
    return description, arrays


def _checksum(arrays: Arrays) -> int:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, checksum)
    return checksum
