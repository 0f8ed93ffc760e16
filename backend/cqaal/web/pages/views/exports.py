"""What leaves a project: a table of findings, the labels, or the notes de-identified."""

from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from wtforms import BooleanField, SelectField, SelectMultipleField

from cqaal.deidentification.detection import WITHOUT_A_MODEL
from cqaal.deidentification.pre_marking import is_about_identifiers
from cqaal.domain.background import DOWNLOADS, JobKind, JobState
from cqaal.web.pages.background import start
from cqaal.web.pages.context import IN_PROJECT, context, project, render, services
from cqaal.web.pages.fields import Form
from cqaal.web.pages.words import FORMAT_TITLES, choices

views = Blueprint("exports", __name__, url_prefix=f"{IN_PROJECT}/export")

_OMOP = "omop"
_TABLES = {".xlsx": "Excel", ".csv": "CSV", ".parquet": "Parquet", _OMOP: "OMOP NOTE_NLP (CSV)"}
_STYLES = {
    "placeholders": _l("Numbered placeholders, such as [name-1]"),
    "surrogates": _l("Realistic replacements, and shifted dates"),
    "mask": _l("A star for each character"),
}
_SAMPLED, _MOST_COLUMNS = 200, 40


class FindingsForm(Form):
    table = SelectField(_l("Format of the table"), choices=choices(_TABLES))
    columns = SelectMultipleField(_l("Also copy these columns of each note"))


class LabelsForm(Form):
    format = SelectField(_l("Format"), choices=choices(FORMAT_TITLES))
    merged = BooleanField(
        _l("Give every note one best answer"),
        default=True,
        description=_l(
            "The trusted one, or else its annotations combined by skill. "
            "All formats but JSON Lines and Parquet always get this."
        ),
    )
    unlabelled = BooleanField(_l("Include unlabelled notes"))


class RedactionForm(Form):
    style = SelectField(_l("Replace identifiers with"), choices=choices(_STYLES))
    model = SelectField(_l("Find them with"))
    identifiers = SelectMultipleField(_l("Columns that hold identifiers"))
    carried = SelectMultipleField(_l("Columns to pass on unchanged"))


@views.route("", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    form = LabelsForm()
    if form.validate_on_submit():
        wanted = {"merged": form.merged.data, "unlabelled": form.unlabelled.data}
        return start(JobKind.LABELS, format=form.format.data, **wanted)
    return _page(form=form)


@views.post("/findings")
def findings() -> ResponseReturnValue:
    form = _findings_form(_columns())
    if not form.validate():
        return _page(findings_form=form)
    omop = form.table.data == _OMOP
    suffix, carried = (".csv", []) if omop else (form.table.data, form.columns.data or [])
    return start(JobKind.FINDINGS, suffix=suffix, carried=carried, omop=omop)


@views.post("/redacted")
def redacted() -> ResponseReturnValue:
    form = _redaction_form(_columns())
    columns = {name: form[name].data or [] for name in ("identifiers", "carried")}
    if form.validate() and set(columns["identifiers"]) & set(columns["carried"]):
        form.carried.errors = [_("A column that holds identifiers cannot be passed on.")]
    if form.errors:
        return _page(redaction_form=form)
    return start(
        JobKind.REDACTED, style=form.style.data, model_of=form.model.data or None, **columns
    )


def _columns() -> list[str]:
    """Those that a sample of the notes came with."""
    notes = context().read(
        lambda repo: [*repo.notes.whole_after(0, _SAMPLED), *repo.notes.sample(_SAMPLED)]
    )
    return list(dict.fromkeys(name for note in notes for name in note.extra))[:_MOST_COLUMNS]


def _findings_form(columns: list[str], **options: Any) -> FindingsForm:
    form = FindingsForm(**options)
    form.columns.choices = columns
    return form


def _redaction_form(columns: list[str], **options: Any) -> RedactionForm:
    form = RedactionForm(**options)
    projects = sorted(services().store.projects(), key=lambda each: each.id != project().id)
    models = {
        each.id: _("Patterns, and the model of %(title)s", title=each.title)
        for each in projects
        if each.published and is_about_identifiers(each.label_names)
    }
    form.model.choices = choices({**models, "": _("Patterns alone")})
    form.identifiers.choices = form.carried.choices = columns
    return form


def _page(**sent: Form) -> ResponseReturnValue:
    columns = _columns()
    forms = {
        "form": LabelsForm(formdata=None),
        "findings_form": _findings_form(columns, formdata=None),
        "redaction_form": _redaction_form(columns, formdata=None),
    }
    counts, jobs = context().read(lambda repo: (repo.notes.counts(), repo.jobs.all()))
    made = [e for e in reversed(jobs) if e.kind in DOWNLOADS and e.state is not JobState.CANCELLED]
    return render("export", counts=counts, jobs=made, unfound=WITHOUT_A_MODEL, **(forms | sent))
