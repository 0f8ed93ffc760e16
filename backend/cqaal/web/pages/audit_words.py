"""What the audit log calls each action and each of its details. Others show as they are stored."""

from collections.abc import Mapping
from typing import Any

from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l

from cqaal.domain.accounts import Access
from cqaal.domain.activity import AuditEntry
from cqaal.planning.jobs import Objective
from cqaal.web.pages.display import NOTHING
from cqaal.web.pages.words import SHARES, STRATEGY_NAMES, WORDS

ACTIONS = {
    "accept-extra": _l("Accepted work that nobody planned"),
    "add-account": _l("Added an account"),
    "approve": _l("Approved a round"),
    "archive": _l("Archived the project"),
    "change-email": _l("Changed an e-mail address"),
    "connect": _l("Connected the project"),
    "discard-missing": _l("Discarded missing annotations"),
    "download": _l("Downloaded a colleague's export"),
    "download-model": _l("Downloaded a model"),
    "download-pay": _l("Downloaded a pay sheet"),
    "draw-gold": _l("Drew a gold set"),
    "drop-label": _l("Gave up a label"),
    "erase": _l("Erased a note"),
    "export": _l("Exported labels"),
    "export-history": _l("Exported a note's history"),
    "extract": _l("Exported findings"),
    "follow-text": _l("Took the notes from another field"),
    "give": _l("Gave a note to somebody"),
    "import": _l("Imported notes"),
    "import-drafts": _l("Imported drafts"),
    "remove-drafts": _l("Removed drafts"),
    "keep-missing": _l("Kept missing annotations"),
    "leave-withdrawn": _l("Left notes withdrawn"),
    "lose-tasks": _l("Lost tasks, whose notes and labels are kept here"),
    "publish": _l("Put a model to use"),
    "reassign": _l("Reassigned a note"),
    "redact": _l("Exported de-identified notes"),
    "reject": _l("Rejected a round"),
    "reject-extra": _l("Rejected work that nobody planned"),
    "release": _l("Released a note"),
    "release-withdrawn": _l("Released withdrawn notes"),
    "remove-account": _l("Removed an account"),
    "remove-member": _l("Removed an annotator"),
    "rename-label": _l("Renamed a label"),
    "retrain": _l("Asked for a new model"),
    "roll-back": _l("Rolled the model back"),
    "second-opinion": _l("Asked for a second opinion"),
    "set-guidelines": _l("Changed the guidelines"),
    "set-member": _l("Set an annotator's terms"),
    "set-options": _l("Changed the rules"),
    "set-password": _l("Set a password"),
    "set-terms": _l("Replaced the term list"),
    "settle": _l("Settled a note"),
    "split-gold": _l("Split the gold set"),
    "unarchive": _l("Made the project active again"),
    "undo-import": _l("Undid an import"),
    "withdraw": _l("Withdrew a note"),
}
# What each action's `count` is of.
COUNTED = {
    **dict.fromkeys(
        ("accept-extra", "reject-extra", "discard-missing", "keep-missing"), _l("Annotations")
    ),
    **dict.fromkeys(("approve", "reject", "lose-tasks"), _l("Tasks")),
    **dict.fromkeys(("settle", "rename-label"), _l("Entities")),
    **dict.fromkeys(("draw-gold", "export", "extract", "redact", "import-drafts"), _l("Notes")),
    **dict.fromkeys(("release-withdrawn", "leave-withdrawn"), _l("Notes")),
    "set-terms": _l("Terms"),
}

DETAILS = {
    "abandon_after_hours": _l("Take back after (hours)"),
    "access": _l("Role"),
    "account": _l("Account"),
    "added": _l("New"),
    "annotations": _l("Annotations"),
    "answers_replaced": _l("Answers replaced"),
    "kept": _l("Notes that differ in the file, left as they were"),
    "roles_changed": _l("Roles changed"),
    "set_aside": _l("Set aside"),
    "away": _l("Away"),
    "bert": _l("BERT to start from"),
    "budget": _l("Budget"),
    "calibration": _l("Calibration"),
    "capacity": _l("Capacity"),
    "clashes": _l("Notes whose ID was here with another text"),
    "demo": _l("demo"),
    "file": _l("File"),
    "notes_kept": _l("Notes kept"),
    "notes_removed": _l("Notes removed"),
    "notes_restored": _l("Notes restored"),
    "replaced": _l("Earlier notes withdrawn"),
    "currency": _l("Currency"),
    "double_share": _l("Labelled twice"),
    "draft_floor": _l("Pre-annotation floor"),
    "evaluation": _l("Evaluation"),
    "field": _l("Field"),
    "first": _l("First person"),
    "format": _l("Format"),
    "gold_notes": _l("Notes for the gold set"),
    "passages": _l("Passages"),
    "reviewer": _l("Reviewer"),
    "hourly_rate": _l("Rate per hour"),
    "known": _l("Already here"),
    "label": _l("Label"),
    "label_map": _l("Their labels"),
    "model_share": _l("Models' share"),
    "per_million_tokens": _l("Rate per million tokens"),
    "source": _l("Source"),
    "sources": _l("Outside sources"),
    "teacher": _l("Teacher"),
    "minimum_share": _l("Minimum share"),
    "name": _l("Annotator"),
    "needs_approval": _l("Approval"),
    "note": _l("Note"),
    "objective": _l("Spend it on"),
    "paused": _l("Paused"),
    "per_task": _l("Rate per note"),
    "pre_annotator": _l("Pre-annotator"),
    "previous": _l("Taken from"),
    "quality_floor": _l("Quality floor"),
    "queue_length": _l("Queue length"),
    "second": _l("Second person"),
    "since": _l("From"),
    "stop_on_plateau": _l("Stop on a plateau"),
    "strategy": _l("Strategy"),
    "target_f1": _l("Target F1"),
    "trusted": _l("Trusted answers"),
    "until": _l("To"),
    "version": _l("Version"),
    "was": _l("Before"),
}

_PERCENTAGES = (*SHARES, "draft_floor", "model_share")
_NAMED_VALUES: Mapping[str, Mapping[Any, object]] = {
    "access": WORDS[Access],
    "objective": WORDS[Objective],
    "strategy": STRATEGY_NAMES,
}


def details_of(entry: AuditEntry) -> list[str]:
    """An empty detail is worth showing only where it says that a rule was lifted."""
    names = DETAILS | {"count": COUNTED.get(entry.action, "")}
    return [
        _("%(name)s: %(value)s", name=names.get(name, name), value=_shown(name, value))
        for name, value in entry.detail.items()
        if value is not None or entry.action == "set-options"
    ]


def _shown(name: str, value: object) -> object:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, list):
        return ", ".join(e if isinstance(e, str) else "=".join(e) for e in value) or NOTHING
    if isinstance(value, int | float):
        return f"{100 * value:g}%" if name in _PERCENTAGES else f"{value:.12g}"
    return _NAMED_VALUES[name].get(value, value) if name in _NAMED_VALUES else value or NOTHING
