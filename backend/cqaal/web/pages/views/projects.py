"""Reaching Label Studio, and connecting its projects."""

import re

from flask import Blueprint, abort, redirect
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from wtforms import PasswordField, SelectField, StringField, TextAreaField, ValidationError
from wtforms.validators import Length

from cqaal.errors import LabelStudioError
from cqaal.labelstudio.label_config import IN_CHINESE, config_for_labels, ready_config
from cqaal.services import setup
from cqaal.services.wiring import label_studio_access, remember_label_studio
from cqaal.web.pages.context import actor, done, is_manager, link, render, services, settings
from cqaal.web.pages.failures import explain, failures_beside
from cqaal.web.pages.fields import Form, Needed
from cqaal.web.pages.guard import for_reviewers_too
from cqaal.web.pages.language import LANGUAGES, current_language
from cqaal.web.pages.words import choices

views = Blueprint("projects", __name__)

_OWN = "own"
_LABEL_SETS = {
    "clinical": _l("Clinical entities"),
    "findings": _l("Findings, with assertion, codes and doses"),
    "deidentification": _l("Personal details, for de-identification"),
    _OWN: _l("My own"),
}


class LabelStudioForm(Form):
    url = StringField(
        _l("Address"), [Needed()], description=_l("For example http://localhost:8080")
    )
    token = PasswordField(
        _l("Access token"),
        [Needed()],
        description=_l("In Label Studio, under Account & Settings. Either kind of token works."),
        render_kw={"autocomplete": "off"},
    )


class ConnectForm(Form):
    project = SelectField(_l("Project"), [Needed()], coerce=int, validate_choice=False)


class CreateForm(Form):
    title = StringField(_l("Title"), [Needed(), Length(3, 50)])  # Label Studio's limits
    labels = SelectField(_l("Labels"), choices=choices(_LABEL_SETS))
    own = TextAreaField(
        _l("My own labels"), description=_l("One on each line, or with commas between.")
    )
    language = SelectField(
        _l("Language of the labelling screen"), choices=choices(LANGUAGES), default=current_language
    )

    def own_labels(self) -> list[str]:
        lines = (
            " ".join(line.split()) for line in re.split(r"[\n\t,;，；、]", self.own.data or "")
        )
        return list(dict.fromkeys(filter(None, lines)))

    def label_config(self) -> str:
        ending = IN_CHINESE if self.language.data == "zh" else ""
        if self.labels.data == _OWN:
            return config_for_labels(self.own_labels(), f"clinical{ending}")
        return ready_config(f"{self.labels.data}{ending}")

    def validate_own(self, _field: TextAreaField) -> None:
        if self.labels.data == _OWN and not self.own_labels():
            raise ValidationError(_("This is needed."))


@views.get("/")
@for_reviewers_too
def home() -> ResponseReturnValue:
    projects = [each for each in services().store.projects() if not each.options.archived]
    if len(projects) == 1:
        return redirect(link(_first_view(), project_id=projects[0].id))
    return redirect(link("projects.index"))


@views.get("/projects")
@for_reviewers_too
def index() -> ResponseReturnValue:
    return _page()


@views.post("/projects/label-studio")
def label_studio() -> ResponseReturnValue:
    if settings().studio_url and settings().studio_token:
        abort(403)
    form = LabelStudioForm()
    if form.validate():
        with failures_beside(form.url, token=form.token):
            remember_label_studio(settings(), form.url.data, form.token.data.strip())
            return done(_("Label Studio answers."), "projects.index")
    return _page(studio_form=form)


@views.post("/projects/connect")
def connect() -> ResponseReturnValue:
    form = ConnectForm()
    if form.validate():
        with failures_beside(form.project):
            return _connect(form.project.data)
    return _page(connect_form=form)


@views.post("/projects/create")
def create() -> ResponseReturnValue:
    form = CreateForm()
    if form.validate():
        with failures_beside(form.title):
            label_studio, title = services().label_studio(), form.title.data.strip()
            if title.casefold() not in map(str.casefold, label_studio.projects().values()):
                return _connect(label_studio.create_project(title, form.label_config()))
            form.title.errors = [_("Label Studio has a project with this title already.")]
    return _page(create_form=form)


def _connect(project_id: int) -> ResponseReturnValue:
    setup.connect(services(), project_id, actor())
    return done(_("The project is connected."), "overview.index", project_id=project_id)


def _first_view() -> str:
    return "overview.index" if is_manager() else "review.index"


def _page(**sent: Form) -> ResponseReturnValue:
    projects, access = services().store.projects(), label_studio_access(settings())
    address = access[0] if access else settings().studio_url
    forms = {
        "studio_form": LabelStudioForm(formdata=None, url=address),
        "connect_form": ConnectForm(formdata=None),
        "create_form": CreateForm(formdata=None),
    } | sent
    titles, trouble = None, None
    try:
        titles = services().label_studio().projects() if is_manager() else None
    except LabelStudioError as error:
        trouble = explain(error) if access else None
    connected = {project.id for project in projects}
    forms["connect_form"].project.choices = choices(
        {id_: f"{title} (#{id_})" for id_, title in (titles or {}).items() if id_ not in connected}
    )
    return render(
        "projects",
        projects=sorted(projects, key=lambda each: each.options.archived),
        first_view=_first_view(),
        address=address,
        answers=titles is not None,
        trouble=trouble,
        is_fixed=bool(settings().studio_url and settings().studio_token),
        **forms,
    )
