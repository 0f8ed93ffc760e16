"""Set-up: who annotates, on what terms, and their links."""

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from wtforms import BooleanField, SelectField

from cqaal.domain.options import LONGEST_QUEUE
from cqaal.planning.team import Annotator
from cqaal.reports.status import queue_links
from cqaal.services import setup
from cqaal.store.repository import Repository
from cqaal.web.pages.context import IN_PROJECT, actor, context, done, render, services
from cqaal.web.pages.failures import failures_beside, studio_may_be_down
from cqaal.web.pages.fields import Form, Needed, NumberField
from cqaal.web.pages.words import choices

views = Blueprint("people", __name__, url_prefix=f"{IN_PROJECT}/setup/team")


class TermsForm(Form):
    rate = NumberField(_l("Rate"), [Needed()], most=1e9)
    basis = SelectField(
        _l("Paid"), choices=choices({"hour": _l("per hour"), "task": _l("per note")})
    )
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
        return Annotator(name, per_task=self.rate.data, capacity=capacity)


class NewMemberForm(TermsForm):
    name = SelectField(_l("Label Studio user"), [Needed()], validate_choice=False)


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
    team, links, invitation = context().read(Repository.members), {}, None
    form.name.choices = [form.name.data] if form.name.data else []
    with studio_may_be_down():
        links = queue_links(context())
        emails = {account.email for account in services().label_studio().accounts()}
        form.name.choices = sorted(emails - team.keys())
        invitation = services().label_studio().invitation_link()
    return render("setup/people", form=form, team=team, links=links, invitation=invitation)


@views.route("/member", methods=["GET", "POST"])
def member() -> ResponseReturnValue:
    person = context().read(Repository.members).get(request.args.get("name", "")) or abort(404)
    terms = person.annotator()
    hourly = terms.per_task is None
    form = MemberForm(
        rate=terms.hourly_rate if hourly else terms.per_task,
        basis="hour" if hourly else "task",
        capacity=terms.capacity,
        away=person.away,
    )
    if form.validate_on_submit():
        with failures_beside(form.rate):
            setup.set_member(context(), actor(), form.annotator(person.name), away=form.away.data)
            return done(_("Saved."), "people.index")
    return render("setup/member", form=form, member=person)


@views.post("/remove")
def remove() -> ResponseReturnValue:
    setup.remove_member(context(), actor(), request.form["name"])
    return done(_("Their labels and their pay stay on record."), "people.index")
