"""What a caller can settle about a file."""

from collections.abc import Mapping
from dataclasses import dataclass

WRITE_FORMATS = ("jsonl", "conll", "brat", "ccks", "label-studio")
READ_FORMATS = (*WRITE_FORMATS, "csv", "xlsx", "text")


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """Whatever is left as `None` is worked out from the content."""

    format: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    labels: Mapping[str, str] | None = None
    """Each name that a project accepts, aliases included, and the label that it stands for."""
    keep_overlaps: bool = False
    name: str | None = None
    """What messages call the file, where its path means nothing to the user."""
