"""What a caller can settle about a file."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """`format`, `encoding` and the three columns are worked out from the content unless given.

    `labels` maps each name that a project accepts, aliases included, to the label that it stands
    for; without it every label is accepted. `relabel` first renames the file's labels, and drops
    those that it maps to `-`. `name` is what messages call an uploaded file, whose
    path means nothing to the user.

    `empty_means_none` takes an empty answer for "no entities" even where a tool writes the same
    for a note that nobody opened. `expects_groups` counts the notes with no patient in any
    format, and not only in tables.

    `skip_bad_records` reads the rest of a file that has some. `most_unpacked` limits the bytes
    that a gzip file may hold.
    """

    format: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    labels: Mapping[str, str] | None = None
    name: str | None = None
    empty_means_none: bool = False
    expects_groups: bool = False
    id_column: str | None = None
    group_column: str | None = None
    relabel: Mapping[str, str] | None = None
    skip_bad_records: bool = False
    most_unpacked: int | None = None

    @property
    def named_columns(self) -> dict[Literal["id", "group"], str | None]:
        return {"id": self.id_column, "group": self.group_column}
