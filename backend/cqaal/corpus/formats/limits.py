"""Sizes far above real use, so that a wrong or damaged file is refused before it fills memory."""

from cqaal.errors import InputError
from cqaal.messages import phrase

NOTE_CHARACTERS = 1_000_000
LINE_CHARACTERS = 20_000_000  # also one JSON record, and a file that is read whole
NAME_CHARACTERS = 1_000  # an id, group, label or annotator
NESTING = 50
UPLOAD_BYTES = 500_000_000
UNPACKED_BYTES = 1_000_000_000  # a workbook or a zip
PACKING = 200  # of a large part of one; real notes pack about 4 to 1
ZIPPED_FILES = 500_000
_CHARACTERS = phrase("characters")


def exceeded(place: str, subject: str, limit: int, unit: str = _CHARACTERS) -> InputError:
    return InputError(f"{place}: {subject} is over the limit of {limit:,} {unit}")
