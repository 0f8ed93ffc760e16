"""Why an action was refused, in a form that the pages can put into any language."""

from enum import Enum

from cqaal.errors import InputError


class Obstacle(Enum):
    UNUSABLE_NAME = "a name has 1 to 100 printable characters"
    NAME_TAKEN = "there is an account of that name already"
    NO_SUCH_ACCOUNT = "there is no account of that name"
    SHORT_PASSWORD = "a password has at least 10 characters"
    WRONG_PASSWORD = "the name or the password is wrong"
    TOO_MANY_ATTEMPTS = "too many attempts; try again later"
    LAST_MANAGER = "the last manager cannot be removed"
    LINK_SPENT = "this link has been used, or has expired"

    CLOSED = "the assignment is no longer open"
    DRAFTED = "its annotator has saved a draft of the note"
    IN_HAND = "the note is first in the queue of someone who is at work"
    UNAVAILABLE = "that person is away, or not in the team"
    INELIGIBLE = "the note may not be given to that person"
    HAD_IT = "that person has the note already, or has seen it"
    OVER_BUDGET = "that would pass the budget"
    NOT_ANNOTATED = "a second opinion needs a first, on a pool note with no trusted answer"
    NOBODY_LEFT = "nobody else in the team may be given the note"

    BAD_SPANS = "the entities must lie apart, inside the text, and have the project's labels"
    CHANGED_MEANWHILE = "the note's annotations or its answer have changed meanwhile"

    SAME_PERSON = "a gold set needs two different people"
    TOO_FEW_NOTES = "too few untouched notes may be given to both people"
    TOO_FEW_SETTLED = "too few settled notes, or patients, to fill both parts"

    NOT_ASKED = "the label config has not switched to that field"
    NOT_A_RENAME = "the old name must have left the label config, and the new one must be in it"

    NO_MODEL_FILES = "that version's files are no longer kept"
    NOTHING_TO_EXPORT = "there are no such notes to export"


class RefusalError(InputError):
    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle.value)
        self.obstacle = obstacle
