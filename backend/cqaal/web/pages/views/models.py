"""Model versions, and which one pre-annotates."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from wtforms import SelectField, StringField, TextAreaField

from cqaal.domain.drafts import preferred
from cqaal.domain.measurements import measurements
from cqaal.services import setup
from cqaal.services.downloads import write_model
from cqaal.services.models import check_pre_annotator, publish, retrain_now
from cqaal.services.outside.choosing import remove_drafts, set_sources
from cqaal.services.pre_annotation import reports_of
from cqaal.sources.interface import parse_label_map
from cqaal.web.pages.context import (
    IN_PROJECT,
    actor,
    context,
    done,
    page_asked,
    project,
    render,
    services,
)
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
    teacher = StringField(
        _l("Teacher"),
        description=_l(
            "Optional: a BERT that labels the pool for the fast model. A name, or a folder. "
            "For English, FacebookAI/roberta-base; for Chinese, google-bert/bert-base-chinese."
        ),
    )
    draft_floor = NumberField(
        _l("Pre-annotation floor"),
        most=100,
        description=_l(
            "An entity is pre-marked if the model is at least this sure, from 0 to 100."
        ),
    )


class SourcesForm(Form):
    sources = TextAreaField(
        _l("Models"),
        description=_l("One on each line, as hf:NAME or llm:NAME."),
        render_kw={"rows": 2},
    )
    label_map = StringField(
        _l("Their labels"),
        description=_l("Where they differ from yours, as DISEASE=problem, CHEMICAL=drug."),
    )


@views.route("", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    options, form = project().options, _pre_annotator_form()
    if form.validate_on_submit():
        chosen: dict[str, Any] = {
            "pre_annotator": form.pre_annotator.data,
            "bert": (form.bert.data or "").strip() or None,
            "teacher": (form.teacher.data or "").strip() or None,
        }
        with failures_beside(form.teacher if chosen["teacher"] else form.bert):
            check_pre_annotator(options, replace(options, **chosen))
            floor = (form.draft_floor.data or 0) / 100
            setup.set_options(context(), actor(), draft_floor=floor, **chosen)
            return done(_("Saved."), "models.index")
    return _page(form, _sources_form(formdata=None))


@views.post("/sources")
def sources() -> ResponseReturnValue:
    form = _sources_form()
    if form.validate():
        names = [line.strip() for line in (form.sources.data or "").splitlines() if line.strip()]
        with failures_beside(form.sources):
            set_sources(context(), actor(), names, parse_label_map(form.label_map.data or ""))
            return done(_("Saved."), "models.index")
    return _page(_pre_annotator_form(formdata=None), form)


@views.post("/drafts/remove")
def forget() -> ResponseReturnValue:
    remove_drafts(context(), actor(), request.form["source"])
    return done(_("The drafts are removed."), "models.index")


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


def _pre_annotator_form(**more: Any) -> PreAnnotatorForm:
    options = project().options
    chosen = {name: getattr(options, name) for name in ("pre_annotator", "bert", "teacher")}
    return PreAnnotatorForm(draft_floor=100 * options.draft_floor, **chosen, **more)


def _sources_form(**more: Any) -> SourcesForm:
    options = project().options
    label_map = ", ".join(map("=".join, options.label_map))
    return SourcesForm(sources="\n".join(options.sources), label_map=label_map, **more)


def _page(form: PreAnnotatorForm, sources_form: SourcesForm) -> ResponseReturnValue:
    reports = reports_of(services(), project())
    return render(
        "models",
        form=form,
        sources_form=sources_form,
        page=context().read(lambda repo: repo.reports.versions(page_asked())),
        reports=reports,
        preferred=preferred(reports),
        endpoint=services().sources.endpoint,
    )
