"""Model versions, and which one pre-annotates."""

from typing import Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from wtforms import SelectField, StringField, TextAreaField

from cqaal.domain.background import JobKind
from cqaal.domain.drafts import preferred
from cqaal.domain.measurements import measurements
from cqaal.reports.models import read_models
from cqaal.services.models import publish, retrain_now
from cqaal.services.outside.choosing import remove_drafts
from cqaal.services.pre_annotation import reports_of
from cqaal.sources.interface import parse_label_map
from cqaal.web.pages.background import as_typed, blame, ended_job, start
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
from cqaal.web.pages.failures import failures_beside
from cqaal.web.pages.fields import Form, NumberField
from cqaal.web.pages.sentences import what_was_measured, why_no_pre_annotator
from cqaal.web.pages.words import MODEL_CHOICES, choices, model_title

views = Blueprint("models", __name__, url_prefix=f"{IN_PROJECT}/models")
views.add_app_template_global(measurements)
views.add_app_template_global(model_title)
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
    chosen, sources = ended_job(JobKind.PRE_ANNOTATOR), ended_job(JobKind.SOURCES)
    form = _pre_annotator_form(formdata=request.form or as_typed(chosen))
    if form.validate_on_submit():
        return start(
            JobKind.PRE_ANNOTATOR,
            pre_annotator=form.pre_annotator.data,
            bert=(form.bert.data or "").strip() or None,
            teacher=(form.teacher.data or "").strip() or None,
            draft_floor=(form.draft_floor.data or 0) / 100,
        )
    sources_form = _sources_form(formdata=as_typed(sources))
    blame(form.teacher if form.teacher.data else form.bert, chosen)
    blame(sources_form.sources, sources)
    return _page(form, sources_form)


@views.post("/sources")
def sources() -> ResponseReturnValue:
    form = _sources_form()
    if form.validate():
        names = [line.strip() for line in (form.sources.data or "").splitlines() if line.strip()]
        with failures_beside(form.label_map):
            label_map = parse_label_map(form.label_map.data or "")
            return start(JobKind.SOURCES, names=names, label_map=label_map)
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
    publish(context(), actor(), version, pin="back" in request.form)
    return done(_("Version %(name)s now pre-annotates.", name=version), "models.index")


@views.post("/download")
def fetch() -> ResponseReturnValue:
    return start(JobKind.MODEL, version=request.form["version"])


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
        found=read_models(context(), page_asked(), only_stored="all" not in request.args),
        reports=reports,
        preferred=preferred(reports),
        endpoint=services().sources.endpoint,
    )
