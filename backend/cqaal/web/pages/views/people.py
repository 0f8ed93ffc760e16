"""Set-up: who annotates, on what terms, and their links."""

from typing import Any

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from wtforms import BooleanField, SelectField, StringField, ValidationError

from cqaal.domain.background import JobKind
from cqaal.domain.options import LONGEST_QUEUE
from cqaal.planning.team import Annotator
from cqaal.reports.status import personal_links, queue_links
from cqaal.services import setup
from cqaal.sources.interface import is_model
from cqaal.store.repository import Repository
from cqaal.web.pages.background import as_typed, blame, ended_job, start
from cqaal.web.pages.context import (
    IN_PROJECT,
    accounts,
    actor,
    context,
    done,
    project,
    render,
    services,
    settings,
)
from cqaal.web.pages.display import person
from cqaal.web.pages.failures import failures_beside, studio_may_be_down
from cqaal.web.pages.fields import Form, Needed, NumberField
from cqaal.web.pages.words import choices

views = Blueprint("people", __name__, url_prefix=f"{IN_PROJECT}/setup/team")

_BASES = {"hour": _l("per hour"), "task": _l("per note")}
_MODEL_BASES = {"task": _l("per note"), "token": _l("per million tokens")}


class TermsForm(Form):
    rate = NumberField(_l("Rate"), [Needed()], most=1e9)
    basis = SelectField(_l("Paid"), choices=choices(_BASES))
    capacity = NumberField(
        _l("Capacity"),
        whole=True,
        most=LONGEST_QUEUE,
        description=_l("The most notes in their queue. Optional."),
    )

    def annotator(self, name: str) -> Annotator:
        capacity = None if self.capacity.data is None else int(self.capacity.data)
        if self.basis.data == "hour":
            return Annotator(name, hourly_rate=self.rate.data, capacity=capacity)
        if self.basis.data == "token":
            return Annotator(name, per_million_tokens=self.rate.data, capacity=capacity)
        return Annotator(name, per_task=self.rate.data, capacity=capacity)


class NewMemberForm(TermsForm):
    name = SelectField(_l("Label Studio user"), [Needed()], validate_choice=False)


class NewModelForm(TermsForm):
    name = StringField(_l("Model"), [Needed()], description=_l("As hf:NAME or llm:NAME."))
    rate = NumberField(_l("Price"), [Needed()], most=1e9)
    basis = SelectField(_l("Charged"), choices=choices(_MODEL_BASES))
    share = NumberField(
        _l("Models' share"),
        [Needed()],
        most=90,
        description=_l("The most of the labelled notes, from 0 to 90, that all models may do."),
    )

    def validate_name(self, field: StringField) -> None:
        if not is_model((field.data or "").strip()):
            raise ValidationError(_("As hf:NAME or llm:NAME."))


class NewReviewerForm(TermsForm):
    name = SelectField(_l("Account"), [Needed()])
    rate = NumberField(_l("Rate for review"), [Needed()], most=1e9)
    basis = SelectField(_l("Review is paid"), choices=choices(_BASES))


class MemberForm(TermsForm):
    away = BooleanField(
        _l("Away"), description=_l("Their queue goes back to the pool, and they get no new notes.")
    )


@views.route("", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    form = NewMemberForm()
    if form.validate_on_submit():
        with failures_beside(form.name):
            setup.set_member(context(), actor(), form.annotator(form.name.data))
            return done(_("%(name)s is in the team.", name=form.name.data), "people.index")
    model_form = _model_form(formdata=as_typed(job := ended_job(JobKind.ADD_MODEL)))
    blame(model_form.name, job)
    return _page(form, model_form)


@views.post("/queue-name")
def queue_name() -> ResponseReturnValue:
    context().ls_project().show_queue_name()
    return done(_("Saved."), "people.index")


@views.post("/model")
def model() -> ResponseReturnValue:
    form = _model_form()
    if form.validate():
        terms = form.annotator((form.name.data or "").strip())
        return start(JobKind.ADD_MODEL, terms=terms, share=(form.share.data or 0) / 100)
    return _page(NewMemberForm(formdata=None), form)


@views.post("/reviewer")
def reviewer() -> ResponseReturnValue:
    form = _reviewer_form()
    if form.validate():
        with failures_beside(form.name):
            setup.set_reviewer(context(), actor(), form.annotator(form.name.data))
            return done(_("%(name)s is in the team.", name=person(form.name.data)), "people.index")
    return _page(NewMemberForm(formdata=None), _model_form(formdata=None), form)


def _reviewer_form(**more: Any) -> NewReviewerForm:
    form, team = NewReviewerForm(prefix="reviewer", **more), context().read(Repository.members)
    form.name.choices = choices(
        {each.name: each.title for each in accounts().all() if each.name not in team}
    )
    return form


def _model_form(**more: Any) -> NewModelForm:
    return NewModelForm(prefix="model", share=100 * project().options.model_share, **more)


def _page(
    form: NewMemberForm, model_form: NewModelForm, reviewer_form: NewReviewerForm | None = None
) -> ResponseReturnValue:
    team, links, invitation = context().read(Repository.members), {}, None
    form.name.choices = [form.name.data] if form.name.data else []
    shows_name = True
    with studio_may_be_down():
        links = queue_links(context())
        emails = {account.email for account in services().label_studio().accounts()}
        form.name.choices = sorted(emails - team.keys())
        invitation = services().label_studio().invitation_link()
        shows_name = project().missing or context().ls_project().overview.shows_queue_name
    values: dict[str, Any] = {
        "team": team,
        "links": links,
        "pages": personal_links(context(), settings().public_url or request.url_root.rstrip("/")),
        "shows_name": shows_name,
        "invitation": invitation,
        "model_form": model_form,
        "reviewer_form": reviewer_form or _reviewer_form(formdata=None),
    }
    return render("setup/people", form=form, endpoint=services().sources.endpoint, **values)


@views.route("/member", methods=["GET", "POST"])
def member() -> ResponseReturnValue:
    colleague = context().read(Repository.members).get(request.args.get("name", "")) or abort(404)
    terms = colleague.annotator()
    prices = {"hour": terms.hourly_rate, "task": terms.per_task, "token": terms.per_million_tokens}
    basis = next(name for name, price in prices.items() if price is not None)
    form = MemberForm(rate=prices[basis], basis=basis, capacity=terms.capacity, away=colleague.away)
    if colleague.is_model:
        form.basis.choices = choices(_MODEL_BASES)
    if form.validate_on_submit():
        with failures_beside(form.rate):
            setup.set_member(
                context(), actor(), form.annotator(colleague.name), away=form.away.data
            )
            return done(_("Saved."), "people.index")
    return render("setup/member", form=form, member=colleague)


@views.post("/remove")
def remove() -> ResponseReturnValue:
    setup.remove_member(context(), actor(), request.form["name"])
    return done(_("Their labels and their pay stay on record."), "people.index")
