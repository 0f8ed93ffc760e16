"""Set-up: putting a project away, or removing it."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from wtforms import StringField, ValidationError

from cqaal.domain.background import JobKind
from cqaal.services import setup
from cqaal.services.background.jobs import start_job
from cqaal.web.pages.context import IN_PROJECT, actor, context, done, project, render
from cqaal.web.pages.fields import Form, Needed

views = Blueprint("archive", __name__, url_prefix=f"{IN_PROJECT}/setup/archive")


class RemoveForm(Form):
    title = StringField(
        _l("Type the project's title"), [Needed()], render_kw={"autocomplete": "off"}
    )

    def validate_title(self, field: StringField) -> None:
        if (field.data or "").split() != (project().title or str(project().id)).split():
            raise ValidationError(_("That is not this project's title."))


@views.get("")
def index() -> ResponseReturnValue:
    return _page(RemoveForm())


@views.post("")
def archive() -> ResponseReturnValue:
    archived = request.form["archived"] == "yes"
    setup.archive(context(), actor(), archived=archived)
    message = _("The project is archived.") if archived else _("The project is active again.")
    return done(message, "archive.index")


@views.post("/remove")
def remove() -> ResponseReturnValue:
    form = RemoveForm()
    if not form.validate():
        return _page(form)
    setup.archive(context(), actor(), archived=True)
    start_job(context(), actor(), JobKind.REMOVE_PROJECT, {})
    return done(
        _("The project is being removed. It will leave this list shortly."), "projects.index"
    )


def _page(form: RemoveForm) -> ResponseReturnValue:
    counts, spent = context().read(lambda repo: (repo.notes.counts(), repo.annotations.spent()))
    return render("setup/archive", form=form, counts=counts, spent=spent)
