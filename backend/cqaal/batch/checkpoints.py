"""Each finished shard's result, kept beside the output until that is whole.

A run that was killed writes its output again from the start, so no row can be lost or doubled,
and works out only the shards that it finds no result for.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cqaal.corpus.formats.writing import scratch_prefix
from cqaal.errors import InputError


@dataclass(frozen=True, slots=True)
class Checkpoints:
    folder: Path | None = None  # without one, nothing is kept

    def load(self, number: int) -> Any:
        """`None` if it is not there, or was cut short."""
        try:
            return self.folder and json.loads((self.folder / f"{number}.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def save(self, number: int, result: Any) -> None:
        if self.folder:
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / f"{number}.json").write_text(
                json.dumps(result, check_circular=False), "ascii"
            )


@contextmanager
def checkpoints_for(outputs: Sequence[Path], settings: object) -> Iterator[Checkpoints]:
    """Results are used again only under the same `settings`, which are compared by their `repr`."""
    out = outputs[0] if outputs else None
    if out is None or (out.exists() and not (out.is_file() or out.is_dir())):
        yield Checkpoints()
        return
    root = out.absolute().with_name(f".{out.absolute().name}.partial")
    own = root / hashlib.sha256(ascii((version("cqaal"), settings)).encode()).hexdigest()[:16]
    try:
        root.parent.mkdir(parents=True, exist_ok=True)
        root.mkdir(mode=0o700, exist_ok=True)  # results hold the notes' words
    except OSError as error:
        raise InputError(f"{out}: cannot be written ({error.strerror})") from None
    try:
        lock = FileLock(root / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"{out}: another run is writing it") from None
    with lock:
        unfinished = (
            each for path in outputs for each in root.parent.glob(f"{scratch_prefix(path)}*")
        )
        for stale in {*root.glob("*/"), *unfinished} - {own}:
            shutil.rmtree(stale, ignore_errors=True)
        try:
            yield Checkpoints(own)
        except InputError:
            shutil.rmtree(root, ignore_errors=True)  # running it again would not help
            raise
        shutil.rmtree(root, ignore_errors=True)


def state_of(path: Path) -> list[tuple[str, int, int]] | None:
    """What changes when a corpus does. `None` for a pipe, which may hold anything next time."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    if not (path.is_dir() or path.is_file()):
        return None
    kept = (
        f for f in files if f.is_file() and "/." not in f.as_posix().removeprefix(path.as_posix())
    )
    return [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in kept]
