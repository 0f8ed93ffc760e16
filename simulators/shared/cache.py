"""Finished work, kept under `CQAAL_HOME` by a hash of everything that went into it."""

import dataclasses
import gzip
import hashlib
import json
import zlib
from collections.abc import Callable, Mapping, Set
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from filelock import FileLock

from cqaal.home import home_folder

T = TypeVar("T")


def fingerprint(content: object) -> str:
    """The SHA-256 of JSON values, dataclasses, sets and arrays, the same on every machine."""
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=_plain).encode()).hexdigest()


def cached(kind: str, inputs: object, compute: Callable[[], T]) -> T:
    """What `compute` gives for these inputs, computed at most once by any process.

    The value is stored as JSON and always returned as read back, so a fresh run and a resumed
    one see the same thing. `inputs` must hold all that it depends on, bar the package's version.
    """
    place = _place(kind, inputs)
    path = place.with_suffix(".json.gz")
    with FileLock(place.with_suffix(".lock")):
        try:
            stored = gzip.decompress(path.read_bytes())
        except (FileNotFoundError, EOFError, gzip.BadGzipFile, zlib.error):
            # A file that a killed run left unfinished fails its checksum, and is made again.
            stored = b""
        if not stored:
            stored = json.dumps(compute(), default=_plain).encode()
            path.write_bytes(gzip.compress(stored))
    return cast(T, json.loads(stored))


def cached_folder(kind: str, inputs: object, fill: Callable[[Path], object] | None = None) -> Path:
    """A folder for these inputs, which appears only once `fill` has filled it."""
    folder = _place(kind, inputs)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            unfinished = folder.with_suffix(".unfinished")
            unfinished.mkdir(exist_ok=True)
            if fill:
                fill(unfinished)
            unfinished.rename(folder)
    return folder


def _place(kind: str, inputs: object) -> Path:
    parent = home_folder() / "cache" / "simulators" / kind
    parent.mkdir(parents=True, exist_ok=True)
    return parent / fingerprint([version("cqaal"), inputs])


def _plain(value: Any) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return sorted(value)
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")
