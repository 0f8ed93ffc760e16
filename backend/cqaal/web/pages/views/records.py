"""The export of the labels, and the audit log."""

from flask import Blueprint, flash
from flask.typing import ResponseReturnValue
from flask_babel import lazy_gettext as _l
from wtforms import BooleanField, SelectField

from cqaal.corpus.formats import download_suffix
from cqaal.services.downloads import write_labels
from cqaal.web.pages.audit_words import ACTIONS, details_of
from cqaal.web.pages.context import IN_PROJECT, actor, context, page_asked, render
from cqaal.web.pages.downloads import download, scratch_file
from cqaal.web.pages.failures import failures_beside
from cqaal.web.pages.fields import Form
from cqaal.web.pages.words import FORMAT_TITLES, choices

views = Blueprint("records", __name__, url_prefix=IN_PROJECT)


class ExportForm(Form):
    format = SelectField(_l("Format"), choices=choices(FORMAT_TITLES))
    merged = BooleanField(
        _l("Give every note one best answer"),
        default=True,
        description=_l(
            "The trusted one, or else its annotations combined by skill. "
            "CoNLL, brat and CCKS always get this."
        ),
    )
    unlabelled = BooleanField(_l("Include unlabelled notes"))


@views.route("/export", methods=["GET", "POST"])
def export() -> ResponseReturnValue:
    form = ExportForm()
    if form.validate_on_submit():
        with failures_beside(form.format):
            chosen = form.format.data
            wanted = {"merged": form.merged.data, "unlabelled": form.unlabelled.data}
            with scratch_file() as stream:
                summary = write_labels(context(), actor(), stream, chosen, **wanted)
            for warning in summary.warnings():
                flash(warning, "warn")
            return download(stream, f"{chosen}{download_suffix(chosen)}")
    return render("export", form=form, counts=context().read(lambda repo: repo.notes.counts()))


@views.get("/audit")
def audit() -> ResponseReturnValue:
    page = context().read(lambda repo: repo.reports.audit(page_asked()))
    return render("audit", page=page, actions=ACTIONS, details_of=details_of)
