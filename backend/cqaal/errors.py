"""The failures that a user can put right. Their messages never hold note text or secrets."""

from collections.abc import Sequence


class CqaalError(Exception):
    """A failure whose one-line message is meant for the user, in place of a traceback."""


class InputError(CqaalError, ValueError):
    """A file, option or entry that cannot be used. The message names the place and the cause."""


class NotFoundError(InputError):
    """A project, note, annotator or model that does not exist."""


class MissingExtraError(InputError):
    """An optional library that is not installed."""


class BadRecordsError(InputError):
    """A file refused for some of its records. `count` may be more than are listed."""

    def __init__(self, problems: Sequence[str], count: int, has_good_records: bool) -> None:
        super().__init__("\n".join(problems))
        self.problems, self.count, self.has_good_records = problems, count, has_good_records


class LabelStudioError(CqaalError):
    """Label Studio is out of reach, or refused what was asked."""


class StorageError(CqaalError):
    """The database, the job queue or the model folder cannot be used."""
