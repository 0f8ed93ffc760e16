"""The choices that a manager makes about a file, once she has seen its preview."""

from collections.abc import Iterable
from typing import Any

from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from wtforms import BooleanField, SelectField, StringField, ValidationError

from cqaal.corpus.formats import READ_FORMATS, ReadOptions
from cqaal.corpus.formats.checks import DROPPED
from cqaal.corpus.formats.headings import fold
from cqaal.corpus.formats.limits import UNPACKED_BYTES
from cqaal.domain.conflicts import OnClash, OnConflict
from cqaal.domain.text import digest_of
from cqaal.services.importing import ImportChoices
from cqaal.services.importing.files import FileImport, Preview
from cqaal.web.pages.context import project
from cqaal.web.pages.display import label_title, number
from cqaal.web.pages.fields import Form
from cqaal.web.pages.words import choices

_FOUND = {"": _l("Work it out")}


def first_reading(name: str, **options: Any) -> ReadOptions:
    """Bad records are listed in the preview, so importing is the consent to leave them out."""
    return ReadOptions(name=name, skip_bad_records=True, most_unpacked=UNPACKED_BYTES, **options)


class ImportForm(Form):
    text_column = SelectField(_l("Text column"), default="")
    id_column = SelectField(_l("ID column"), default="")
    group_column = SelectField(_l("Patient column"), default="")
    evaluation = BooleanField(
        _l("Keep these notes for evaluation"),
        description=_l("They only score the model: it never learns from them, or pre-marks them."),
    )
    drafts = BooleanField(
        _l("The entities are only drafts"),
        description=_l(
            "They pre-mark the notes for people to correct, and are no trusted answers."
        ),
    )
    on_clash = SelectField(
        _l("These notes are"),
        choices=choices(
            {
                OnClash.REFUSE: _l("Choose…"),
                OnClash.RENAME: _l("Other notes: add them under new IDs"),
                OnClash.REPLACE: _l("Corrections: withdraw the old notes, which keep their labels"),
                OnClash.SKIP: _l("Not wanted: leave them out"),
            }
        ),
        default=OnClash.REFUSE,
    )
    on_conflict = SelectField(
        _l("Where the file differs from the project"),
        choices=choices(
            {
                OnConflict.REFUSE: _l("Choose…"),
                OnConflict.KEEP: _l("Keep the project's answers and roles"),
                OnConflict.REPLACE: _l("Use the file's. Earlier answers stay in the history"),
            }
        ),
        default=OnConflict.REFUSE,
    )
    replaces_earlier = BooleanField(
        _l("This file replaces the earlier one"),
        description=_l("The notes that it lacks are withdrawn, and keep their labels."),
    )
    empty_means_none = BooleanField(
        _l("Nothing marked means no entities"),
        description=_l("For brat and doccano, which save the same for a note that nobody opened."),
    )
    format = SelectField(
        _l("Format"), choices=choices(_FOUND | {name: name for name in READ_FORMATS}), default=""
    )
    encoding = StringField(_l("Encoding"), description=_l("For example gb18030 or latin-1"))

    def validate_drafts(self, field: BooleanField) -> None:
        if field.data and self.evaluation.data:
            raise ValidationError(_("Evaluation notes are never pre-marked."))

    def label_fields(self) -> list[SelectField]:
        return [field for field in self if field.name.startswith("label_")]

    def wanted(self, name: str) -> FileImport:
        plain = ("format", "encoding", "text_column", "id_column", "group_column")
        changed = (field for field in self.label_fields() if field.data != field.default)
        reading = first_reading(
            name,
            empty_means_none=self.empty_means_none.data,
            relabel={field.label.text: field.data for field in changed} or None,
            **{key: (self[key].data or "").strip() or None for key in plain},
        )
        conflicts = OnConflict(self.on_conflict.data), OnClash(self.on_clash.data)
        chosen = ImportChoices(name, self.evaluation.data, *conflicts, self.replaces_earlier.data)
        return FileImport(reading, chosen, self.drafts.data)


def import_form(preview: Preview, chosen: Iterable[str], **options: Any) -> ImportForm:
    """With this file's columns, and a field for each of its labels."""
    known = {fold(spelling): name for spelling, name in project().label_spellings.items()}
    ours = {name: label_title(name) for name in project().label_names} | {
        DROPPED: _("Leave it out")
    }
    fields = {
        f"label_{digest_of(label)[:8]}": SelectField(
            label,
            choices=choices(ours),
            default=known.get(fold(label), DROPPED),
            description=_("Entities: %(number)s", number=number(count)),
        )
        for label, count in preview.labels.items()
    }
    form: ImportForm = type("FileForm", (ImportForm,), fields)(**options)
    columns = choices(_FOUND | {name: name[:60] for name in (*preview.headings, *chosen)})
    form.text_column.choices = form.id_column.choices = form.group_column.choices = columns
    return form
