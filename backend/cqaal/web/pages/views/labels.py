"""Set-up: the labels, the term list and the guidelines."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from flask_wtf.file import FileField
from wtforms import TextAreaField

from cqaal.domain.background import JobKind
from cqaal.domain.text import digest_of
from cqaal.services import setup
from cqaal.web.pages.background import blame, ended_job, keep_upload, start
from cqaal.web.pages.context import IN_PROJECT, actor, context, done, render
from cqaal.web.pages.failures import failures_beside, studio_may_be_down
from cqaal.web.pages.fields import Form, Needed
from cqaal.web.pages.guard import takes_uploads

views = Blueprint("labels", __name__, url_prefix=f"{IN_PROJECT}/setup")


class TermsForm(Form):
    file = FileField(
        _l("File"),
        [Needed()],
        description=_l("Excel or CSV, with the column term, and label or code or both."),
    )


class GuidelinesForm(Form):
    text = TextAreaField(_l("Guidelines"), render_kw={"rows": 12})


@views.get("/labels")
def index() -> ResponseReturnValue:
    form = TermsForm()
    blame(form.file, ended_job(JobKind.TERMS))
    return _page(form)


@views.post("/terms")
@takes_uploads
def terms() -> ResponseReturnValue:
    form = TermsForm()
    return start(JobKind.TERMS, keep_upload(form.file)[0]) if form.validate() else _page(form)


@views.post("/terms/remove")
def remove_terms() -> ResponseReturnValue:
    setup.set_terms(context(), actor(), {})
    return done(_("The term list is removed."), "labels.index")


@views.route("/guidelines", methods=["GET", "POST"])
def guidelines() -> ResponseReturnValue:
    """The stamp is that of the text that the writer saw, so nobody overwrites unseen work."""
    form, current, stamp = GuidelinesForm(), None, request.form.get("stamp")
    if form.validate_on_submit():
        with failures_beside(form.text):
            current = context().ls_project().overview.guidelines
            if not current or stamp == digest_of(current):
                setup.set_guidelines(
                    context(), actor(), (form.text.data or "").replace("\r\n", "\n")
                )
                return done(_("Saved."), "labels.guidelines")
            form.text.errors = [_("Somebody changed them meanwhile. Compare, and save again.")]
            stamp = digest_of(current)
    else:
        with studio_may_be_down():
            form.text.data = context().ls_project().overview.guidelines
            stamp = digest_of(form.text.data)
    is_known = stamp is not None or form.is_submitted()
    return render("setup/guidelines", form=form if is_known else None, stamp=stamp, current=current)


def _page(form: TermsForm) -> ResponseReturnValue:
    return render("setup/labels", form=form, terms=context().read(lambda repo: repo.terms.counts()))
