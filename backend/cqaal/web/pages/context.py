"""What every view needs at hand: the services, the project in the address, and who is asking."""

from typing import Any, cast

from flask import (
    Blueprint,
    Flask,
    current_app,
    flash,
    g,
    redirect,
    render_template,
    request,
    url_for,
)
from flask.typing import ResponseReturnValue
from werkzeug.routing import IntegerConverter, Map

from cqaal.auth.accounts import Accounts
from cqaal.domain.accounts import Access, Account
from cqaal.domain.project import Project
from cqaal.reports.frame import Frame, frame_of
from cqaal.services.context import ProjectContext, Services
from cqaal.settings import Settings

IN_PROJECT = "/projects/<key:project_id>"
LARGEST_KEY = 2**31 - 1


class _KeyConverter(IntegerConverter):
    """A number that fits a database column."""

    regex = "[0-9]{1,10}"

    def __init__(self, url_map: Map) -> None:
        super().__init__(url_map, max=LARGEST_KEY)


def install(app: Flask, pages: Blueprint, settings: Settings, services: Services) -> None:
    app.extensions.update(settings=settings, services=services)
    app.url_map.converters["key"] = _KeyConverter

    @pages.url_value_preprocessor
    def take_project(_endpoint: str | None, values: dict[str, Any] | None) -> None:
        g.project_id = (values or {}).pop("project_id", None)

    @pages.url_defaults
    def stay_in_project(endpoint: str, values: dict[str, Any]) -> None:
        if app.url_map.is_endpoint_expecting(endpoint, "project_id"):
            values.setdefault("project_id", g.project_id)


def settings() -> Settings:
    return cast(Settings, current_app.extensions["settings"])


def services() -> Services:
    return cast(Services, current_app.extensions["services"])


def accounts() -> Accounts:
    return Accounts(services())


def context() -> ProjectContext:
    return services().context(g.project_id)


def account() -> Account:
    return cast(Account, g.account)


def actor() -> str:
    return account().title


def is_manager() -> bool:
    return g.get("account") is not None and account().access is Access.MANAGER


def frame() -> Frame:
    if "frame" not in g:
        g.frame = frame_of(context())
    return cast(Frame, g.frame)


def project() -> Project:
    return frame().project


def link(view: str, /, **values: Any) -> str:
    """The address of a view such as `review.note`, in the current project."""
    return url_for(f"pages.{view}", **values)


def number_asked(name: str) -> int | None:
    number = request.values.get(name, type=int)
    return None if number is None else min(max(number, 0), LARGEST_KEY)


def page_asked() -> int:
    return number_asked("page") or 1


def render(template: str, /, status: int | None = None, **values: Any) -> ResponseReturnValue:
    """A form that was sent and comes back as a page was refused, unless `status` says otherwise."""
    status = status or (422 if request.method == "POST" else 200)
    if "frame" not in values:
        values["frame"] = frame() if g.project_id is not None and status in (200, 422) else None
    values.setdefault("account", g.get("account"))
    return render_template(f"pages/{template}.html", is_manager=is_manager(), **values), status


def done(message: str, view: str, /, **values: Any) -> ResponseReturnValue:
    flash(message, "good")
    return redirect(link(view, **values), 303)
