"""What a caller can settle about a file."""

from collections.abc import Mapping
from dataclasses import dataclass

WRITE_FORMATS = ("jsonl", "conll", "brat", "ccks", "label-studio")
READ_FORMATS = (*WRITE_FORMATS, "doccano", "csv", "tsv", "xlsx", "text", "lines")


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """`format`, `encoding` and `text_column` are worked out from the content unless given.

    `labels` maps each name that a project accepts, aliases included, to the label that it stands
    for; without it every label is accepted. `name` is what messages call an uploaded file, whose
    path means nothing to the user.

    `empty_means_none` takes an empty answer for "no entities" even where a tool writes the same
    for a note that nobody opened. `expects_groups` counts the notes with no patient in any
    format, and not only in tables.
    """

    format: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    labels: Mapping[str, str] | None = None
    name: str | None = None
    empty_means_none: bool = False
    expects_groups: bool = False
