"""Model versions, and which one pre-annotates."""

from dataclasses import replace

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from wtforms import SelectField, StringField

from cqaal.domain.measurements import measurements
from cqaal.services import setup
from cqaal.services.downloads import write_model
from cqaal.services.models import check_pre_annotator, publish, retrain_now
from cqaal.web.pages.context import IN_PROJECT, actor, context, done, page_asked, project, render
from cqaal.web.pages.downloads import download, scratch_file
from cqaal.web.pages.failures import failures_beside
from cqaal.web.pages.fields import Form, NumberField
from cqaal.web.pages.sentences import what_was_measured, why_no_pre_annotator
from cqaal.web.pages.words import MODEL_CHOICES, choices

views = Blueprint("models", __name__, url_prefix=f"{IN_PROJECT}/models")
views.add_app_template_global(measurements)
views.add_app_template_global(what_was_measured)
views.add_app_template_global(why_no_pre_annotator)


class PreAnnotatorForm(Form):
    pre_annotator = SelectField(_l("Model"), choices=choices(MODEL_CHOICES))
    bert = StringField(
        _l("BERT to start from"), description=_l("For BERT-CRF: a name, or a folder on the server.")
    )
    draft_floor = NumberField(
        _l("Pre-annotation floor (F1)"),
        most=100,
        description=_l(
            "A note comes without the model's marks if their expected F1 is lower. 0 shows all."
        ),
    )


@views.route("", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    options = project().options
    form = PreAnnotatorForm(
        pre_annotator=options.pre_annotator,
        bert=options.bert,
        draft_floor=100 * options.draft_floor,
    )
    if form.validate_on_submit():
        model, bert = form.pre_annotator.data, (form.bert.data or "").strip() or None
        with failures_beside(form.bert):
            check_pre_annotator(options, replace(options, pre_annotator=model, bert=bert))
            setup.set_options(
                context(),
                actor(),
                pre_annotator=model,
                bert=bert,
                draft_floor=(form.draft_floor.data or 0) / 100,
            )
            return done(_("Saved."), "models.index")
    return render(
        "models", form=form, page=context().read(lambda repo: repo.reports.versions(page_asked()))
    )


@views.post("/retrain")
def retrain() -> ResponseReturnValue:
    retrain_now(context(), actor())
    return done(_("The worker will train a new version."), "models.index")


@views.post("/use")
def use() -> ResponseReturnValue:
    version = request.form["version"]
    publish(context(), actor(), version)
    return done(_("Version %(name)s now pre-annotates.", name=version), "models.index")


@views.post("/download")
def fetch() -> ResponseReturnValue:
    version = request.form["version"]
    with scratch_file() as stream:
        write_model(context(), actor(), stream, version)
    return download(stream, f"{version}.zip")
