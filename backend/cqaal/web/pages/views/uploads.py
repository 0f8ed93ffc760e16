"""Set-up: the notes, the term list and the guidelines."""

from flask import Blueprint, flash
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from flask_wtf.file import FileField
from wtforms import BooleanField, SelectField, StringField, TextAreaField, ValidationError

from cqaal.corpus.formats import READ_FORMATS, ReadOptions, Rule, Summary, read_corpus
from cqaal.domain.conflicts import ConflictError, OnConflict, counted
from cqaal.planning.term_list import read_terms
from cqaal.services import setup
from cqaal.services.budget import usual_prices
from cqaal.services.importing import import_notes
from cqaal.services.outside.choosing import import_drafts
from cqaal.web.pages.context import IN_PROJECT, actor, context, done, project, render
from cqaal.web.pages.failures import failures_beside, studio_may_be_down
from cqaal.web.pages.fields import Form, Needed, saved_upload
from cqaal.web.pages.guard import takes_uploads
from cqaal.web.pages.words import choices

views = Blueprint("uploads", __name__, url_prefix=f"{IN_PROJECT}/setup")

# These need the manager's attention, so they are in her language and name the page's own fields.
_READING_WARNINGS = {
    Rule.NO_GROUP: _l(
        "Notes with no patient, so one patient may be in both training and evaluation. "
        "Head the patient's column “patient id”, and upload the file again"
    ),
    Rule.UNOPENED: _l(
        "Notes with nothing marked, left unlabelled. If somebody has read them all, "
        "upload the file again with “Nothing marked means no entities”"
    ),
    Rule.MODEL_OUTPUT: _l("Notes marked by a model, whose entities were not taken as answers"),
    Rule.UNSETTLED: _l("Notes with an unsettled merge, which was not taken as an answer"),
}


class NotesForm(Form):
    file = FileField(
        _l("File"),
        [Needed()],
        description=_l(
            "Excel, CSV, JSON Lines, CoNLL, a Label Studio export, "
            "or a zip of text, brat or CCKS files."
        ),
    )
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
    empty_means_none = BooleanField(
        _l("Nothing marked means no entities"),
        description=_l("For brat and doccano, which save the same for a note that nobody opened."),
    )
    on_conflict = SelectField(
        _l("Where the file differs from the project"),
        choices=choices(
            {
                OnConflict.REFUSE: _l("Import nothing"),
                OnConflict.KEEP: _l("Keep the project's answers and roles"),
                OnConflict.REPLACE: _l("Use the file's. Earlier answers stay in the history"),
            }
        ),
        default=OnConflict.REFUSE,
    )
    format = SelectField(
        _l("Format"),
        choices=choices({"": _l("Work it out")} | {name: name for name in READ_FORMATS}),
        default="",
    )
    encoding = StringField(_l("Encoding"), description=_l("For example gb18030 or latin-1"))
    text_column = StringField(_l("Text column"), description=_l("Its heading, in a table"))

    def validate_drafts(self, field: BooleanField) -> None:
        if field.data and self.evaluation.data:
            raise ValidationError(_("Evaluation notes are never pre-marked."))

    def read_options(self, name: str) -> ReadOptions:
        return ReadOptions(
            format=self.format.data or None,
            encoding=(self.encoding.data or "").strip() or None,
            text_column=(self.text_column.data or "").strip() or None,
            labels=project().label_spellings,
            name=name,
            empty_means_none=self.empty_means_none.data,
            expects_groups=True,
        )


class TermsForm(Form):
    file = FileField(
        _l("File"),
        [Needed()],
        description=_l("Excel or CSV, with the column term, and label or code or both."),
    )


class GuidelinesForm(Form):
    text = TextAreaField(_l("Guidelines"), render_kw={"rows": 12})


@views.route("/notes", methods=["GET", "POST"])
@takes_uploads
def notes() -> ResponseReturnValue:
    form, status = NotesForm(), None
    if form.validate_on_submit():
        with failures_beside(form.file):
            try:
                _import(form)
            except ConflictError as error:
                form.on_conflict.errors = [_conflict_message(error)]
            else:
                # No redirect: the warnings may not fit a cookie, and importing again adds nothing.
                form, status = NotesForm(formdata=None), 200
    counts, prices = context().read(lambda repo: (repo.notes.counts(), usual_prices(repo)))
    return render("setup/notes", status, form=form, counts=counts, prices=prices)


@views.get("/labels")
def labels() -> ResponseReturnValue:
    return _labels_page(TermsForm())


@views.post("/terms")
@takes_uploads
def terms() -> ResponseReturnValue:
    form = TermsForm()
    if form.validate():
        with failures_beside(form.file), saved_upload(form.file) as (path, name):
            setup.set_terms(context(), actor(), *read_terms(path, name))
            return done(_("The term list is replaced."), "uploads.labels")
    return _labels_page(form)


@views.post("/terms/remove")
def remove_terms() -> ResponseReturnValue:
    setup.set_terms(context(), actor(), {})
    return done(_("The term list is removed."), "uploads.labels")


@views.route("/guidelines", methods=["GET", "POST"])
def guidelines() -> ResponseReturnValue:
    form = GuidelinesForm()
    is_known = form.is_submitted()  # or else saving would wipe guidelines that nobody has seen
    if form.validate_on_submit():
        with failures_beside(form.text):
            setup.set_guidelines(context(), actor(), (form.text.data or "").replace("\r\n", "\n"))
            return done(_("Saved."), "uploads.guidelines")
    elif not is_known:
        with studio_may_be_down():
            form.text.data = context().ls_project().overview.guidelines
            is_known = True
    return render("setup/guidelines", form=form if is_known else None)


def _import(form: NotesForm) -> None:
    summary = Summary()
    with saved_upload(form.file) as (path, name):
        documents = read_corpus(path, form.read_options(name), summary)
    if form.drafts.data:
        result, count = import_drafts(context(), actor(), documents, name)
        flash(
            _("New notes: %(added)s. Drafts: %(number)s.", added=result.added, number=count), "good"
        )
        for warning in summary.warnings(without=[Rule.MODEL_OUTPUT]):
            flash(warning, "warn")
        return
    result = import_notes(
        context(),
        actor(),
        documents,
        evaluation=form.evaluation.data,
        on_conflict=OnConflict(form.on_conflict.data),
    )
    message = _(
        "New notes: %(added)s. Already here: %(known)s. Trusted answers: %(trusted)s.",
        added=result.added,
        known=result.known,
        trusted=result.trusted,
    )
    flash(message, "good")
    counts = [(_(words), count) for words, count in result.changes().items()]
    counts += [(words, summary.counts[rule]) for rule, words in _READING_WARNINGS.items()]
    for words, count in counts:
        if count:
            flash(_("%(name)s: %(value)s", name=words, value=count), "warn")
    for warning in summary.warnings(without=_READING_WARNINGS):
        flash(warning, "warn")


def _conflict_message(error: ConflictError) -> str:
    message: str = _(
        "Nothing was imported. Notes whose answer would change: %(answers)s. "
        "Notes whose role would change: %(roles)s. Choose what to do, and send the file again.",
        answers=counted(error.conflicts.answers),
        roles=counted(error.conflicts.roles),
    )
    return message


def _labels_page(form: TermsForm) -> ResponseReturnValue:
    return render("setup/labels", form=form, terms=context().read(lambda repo: repo.terms.counts()))
