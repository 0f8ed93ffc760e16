"""The manager's pages. Their guards hang on a blueprint, and so leave the protocol alone."""

from pathlib import Path

from flask import Blueprint, Flask
from jinja2 import StrictUndefined

from cqaal.auth.accounts import Accounts
from cqaal.services.context import Services
from cqaal.settings import Settings
from cqaal.web.pages import context, display, failures, guard, language
from cqaal.web.pages.views import BLUEPRINTS

__all__ = ["first_manager_link", "install"]


def install(app: Flask, settings: Settings, services: Services) -> None:
    pages = Blueprint(
        "pages",
        __name__,
        template_folder="templates",
        static_folder=Path(__file__).with_name("static"),
        static_url_path="/assets",
    )
    app.jinja_options |= {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    context.install(app, pages, settings, services)
    language.install(app, pages)
    guard.install(app, pages, settings)
    failures.install(pages)
    display.install(app)
    for blueprint in BLUEPRINTS:
        pages.register_blueprint(blueprint)
    app.register_blueprint(pages)


def first_manager_link(settings: Settings, services: Services) -> str | None:
    """The one-time link that creates the first manager, or `None` once there is one."""
    token = Accounts(services).first_link_token()
    return token and f"{settings.pages_address}/welcome/{token}"
