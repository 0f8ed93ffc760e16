"""Why an action was refused."""

from enum import Enum

from cqaal.errors import InputError
from cqaal.messages import N_


class Obstacle(Enum):
    UNUSABLE_NAME = N_("A name has 1 to 100 ordinary characters.")
    NAME_TAKEN = N_("There is an account of that name already.")
    NO_SUCH_ACCOUNT = N_("There is no account of that name.")
    SHORT_PASSWORD = N_("A password has at least 10 characters.")
    WRONG_PASSWORD = N_("The name or the password is wrong.")
    TOO_MANY_ATTEMPTS = N_("Too many attempts. Try again later.")
    LAST_MANAGER = N_("The last manager cannot be removed.")
    LINK_SPENT = N_("This link has been used, or has expired.")

    CLOSED = N_("This assignment is no longer open.")
    DRAFTED = N_("Its annotator has saved a draft, so the note stays with them.")
    IN_HAND = N_(
        "Its annotator probably has this note open, so it stays with them until they hand it in"
        " or are marked as away."
    )
    UNAVAILABLE = N_("That person is away, or not in the team.")
    INELIGIBLE = N_("This note may not be given to that person.")
    HAD_IT = N_("That person has this note already, or has seen it.")
    OVER_BUDGET = N_("That would pass the budget.")
    NOT_ANNOTATED = N_(
        "A second opinion is for a note that has an annotation and no trusted answer."
    )
    NOBODY_LEFT = N_("Nobody else in the team may be given this note.")

    BAD_SPANS = N_("The labels have changed, or an entity does not fit. Look again.")
    CHANGED_MEANWHILE = N_(
        "%(name)s changed this note while you had it open. Your answer is kept below: compare it,"
        " and save again."
    )

    SAME_PERSON = N_("Choose two different people.")
    TOO_FEW_NOTES = N_("Only %(number)s untouched notes can go to both of these people.")
    TOO_FEW_SETTLED = N_("Settle more notes first: one of the parts would be empty.")

    NOT_ASKED = N_("The label config does not show that field.")
    NOT_A_RENAME = N_(
        "The old name must have left the label config, and the new one must be in it."
    )

    NO_MODEL_YET = N_("The project has no model yet.")
    NO_MODEL_FILES = N_("That version's files are no longer kept.")
    NOT_FOR_LABELLING = N_("This note is set aside, or is a held-out note that has its answer.")
    IN_PASSAGES = N_("This note is being labelled in passages. Choose one of those.")
    ALREADY_UNDONE = N_("That import has been undone already.")
    FILE_GONE = N_("The file is no longer kept. Send it, or ask for it, again.")
    NOTHING_TO_EXPORT = N_("There are no such notes to export yet.")


class RefusalError(InputError):
    def __init__(self, obstacle: Obstacle, **values: object) -> None:
        super().__init__(obstacle.value % values)
        self.obstacle, self.values = obstacle, values
