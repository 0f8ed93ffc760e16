"""Reading and writing the files of a model's folder."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cqaal.errors import InputError, NotFoundError
from cqaal.messages import phrase


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that takes the place of `path` once it is written whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        temporary.touch()
        usual_mode = temporary.stat().st_mode
        yield temporary
        temporary.chmod(usual_mode)  # safetensors would keep its file from all other users
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_versioned(path: Path, version: int, content: dict[str, Any]) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps({"format": version, **content}, indent=1), encoding="ascii")


def read_versioned(path: Path, version: int, what: str) -> dict[str, Any]:
    """The JSON that `write_versioned` wrote, unless a newer version of the format wrote it."""
    if not path.is_file():
        cause = (
            phrase(f"{path.name} is missing") if path.parent.is_dir() else phrase("no such folder")
        )
        raise NotFoundError(f"{path.parent}: not a saved {what}: {cause}")
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        newer = content["format"] > version
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: damaged, or not the file of a {what}") from error
    if newer:
        raise InputError(
            f"{path}: has format {content['format']}, newer than {version}: upgrade cqaal"
        )
    return content
