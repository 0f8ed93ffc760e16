"""What the pages call each kind of background job, and where it leaves the reader."""

from collections.abc import Mapping
from typing import NamedTuple

from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l

from cqaal.domain.background import BackgroundJob, JobKind
from cqaal.web.pages.display import number


class About(NamedTuple):
    title: object
    view: str
    done: object = None
    has_form: bool = False  # its view shows the outcome, beside the form that started it


ABOUT: Mapping[JobKind, About] = {
    JobKind.PREVIEW: About(_l("Reading the file"), "imports.index"),
    JobKind.IMPORT: About(_l("Importing"), "imports.index"),
    JobKind.UNDO_IMPORT: About(_l("Undoing an import"), "imports.index"),
    JobKind.TERMS: About(_l("Term list"), "labels.index", _l("The term list is replaced."), True),
    JobKind.LABELS: About(_l("Labels"), "exports.index"),
    JobKind.FINDINGS: About(_l("Table of findings"), "exports.index"),
    JobKind.REDACTED: About(_l("De-identified notes"), "exports.index"),
    JobKind.MODEL: About(_l("Model"), "models.index"),
    JobKind.PAY_SHEET: About(_l("Pay sheet"), "team.index"),
    JobKind.FORECAST: About(_l("Forecast"), "forecast.index", has_form=True),
    JobKind.GOLD_PRICE: About(_l("Pricing a gold set"), "gold.index", has_form=True),
    JobKind.GOLD: About(
        _l("Drawing a gold set"),
        "gold.index",
        _l("The notes are on their way to both queues."),
        True,
    ),
    JobKind.PRE_ANNOTATOR: About(_l("Pre-annotator"), "models.index", _l("Saved."), True),
    JobKind.SOURCES: About(_l("Outside sources"), "models.index", _l("Saved."), True),
    JobKind.ADD_MODEL: About(
        _l("Add a model to the team"), "people.index", _l("The model is in the team."), True
    ),
    JobKind.PASSAGES: About(_l("Long notes"), "rules.index", _l("Saved.")),
    JobKind.RENAME_LABEL: About(_l("Decisions"), "decisions.index", _l("Saved.")),
    JobKind.FOLLOW_TEXT: About(_l("Decisions"), "decisions.index", _l("Saved.")),
    JobKind.ERASE: About(_l("Erase a note"), "decisions.erasing", _l("The note is erased.")),
    JobKind.REMOVE_PROJECT: About(_l("Remove the project"), "archive.index"),
}


def outcome_of(job: BackgroundJob) -> str | None:
    """In a sentence, for one that has done its work."""
    counts = {name: number(value) for name, value in job.result.items() if type(value) is int}
    message = ABOUT[job.kind].done
    if job.kind is JobKind.IMPORT:
        message = _(
            "New notes: %(added)s. Already here: %(known)s. Trusted answers: %(trusted)s.", **counts
        )
    elif job.kind is JobKind.UNDO_IMPORT:
        message = _(
            "The import is undone. Notes removed: %(removed)s. Restored: %(restored)s. "
            "Kept, because they are in use: %(kept)s.",
            **counts,
        )
    elif job.kind is JobKind.ERASE and not job.result["is_gone_there"]:
        message = _("The note is erased here. Its tasks will go once Label Studio can be used.")
    return None if message is None else str(message)
