"""The reader's language and time zone."""

from collections.abc import Callable
from functools import cache
from io import BytesIO
from pathlib import Path

import flask_babel
import pytz
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.support import Translations
from flask import Blueprint, Flask, Response, request
from flask_babel import Babel, Domain, get_locale

LANGUAGES = {"en": "English", "zh": "简体中文"}
CATALOGS = Path(__file__).with_name("translations")

gettext: Callable[..., str] = flask_babel.gettext  # the same, with a type

_COOKIE = "cqaal_language"
_A_YEAR = 365 * 24 * 3600


class _SourceDomain(Domain):  # type: ignore[misc]
    """Compiles the .po files in memory, so there is no compiled copy to go stale."""

    def get_translations(self) -> Translations:
        return _translations(get_locale().language)


def install(app: Flask, pages: Blueprint) -> None:
    babel = Babel(app, locale_selector=current_language, timezone_selector=_zone)
    babel.domain_instance = _SourceDomain()
    app.jinja_env.policies["ext.i18n.trimmed"] = True
    app.jinja_env.globals.update(languages=LANGUAGES, language=current_language)
    pages.after_request(_remember_choice)


@cache
def _translations(language: str) -> Translations:
    source = CATALOGS / f"{language}.po"
    if not source.exists():
        return Translations()
    compiled = BytesIO()
    with source.open("rb") as stream:
        write_mo(compiled, read_po(stream))
    compiled.seek(0)
    return Translations(compiled)


def current_language() -> str:
    asked = [request.args.get("lang"), request.cookies.get(_COOKIE)]
    asked += [tag.partition("-")[0].lower() for tag in request.accept_languages.values()]
    return next((code for code in asked if code and code in LANGUAGES), "en")


def _zone() -> str:
    zone = request.cookies.get("cqaal_zone", "")
    return zone if zone in pytz.all_timezones_set else "UTC"


def _remember_choice(response: Response) -> Response:
    if "lang" in request.args:
        response.set_cookie(_COOKIE, current_language(), _A_YEAR, httponly=True, samesite="Lax")
    return response
