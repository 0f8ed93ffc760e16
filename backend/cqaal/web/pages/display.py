"""Figures, times and marked text as the templates show them."""

import math
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from enum import Enum
from typing import Any
from urllib.parse import urlencode

import flask_babel
from flask import Flask, request

from cqaal.corpus import Span
from cqaal.domain.people import Rate
from cqaal.messages import Explained
from cqaal.reports.review import Place
from cqaal.web.pages import charts
from cqaal.web.pages.context import link, project, services
from cqaal.web.pages.language import gettext
from cqaal.web.pages.language import gettext as _
from cqaal.web.pages.words import WORDS

NOTHING = "–"
_TONES = 8


def install(app: Flask) -> None:
    filters = (number, money, rate, moment, day, ago, duration, word, label_title, tone, excerpt)
    app.jinja_env.filters.update({each.__name__: each for each in filters})
    app.jinja_env.globals.update(
        link=link, here=here, pieces=pieces, significant=significant, chart=charts.chart
    )


def number(value: float | None, decimals: int = 0) -> str:
    """Both languages write numbers this way."""
    return NOTHING if value is None else f"{value:z,.{decimals}f}"


def significant(value: float) -> str:
    """Three digits of a score, whatever its scale."""
    return f"{value:.3g}" if math.isfinite(value) else NOTHING


def money(value: float | None) -> str:
    if value is None:
        return NOTHING
    return f"{number(value, 2)}\N{NO-BREAK SPACE}{project().options.currency}".strip()


def rate(terms: Rate) -> str:
    if terms.per_task is not None:
        return _("%(money)s a note", money=money(terms.per_task))
    return _("%(money)s an hour", money=money(terms.hourly_rate))


def moment(value: datetime | None) -> str:
    return NOTHING if value is None else f"{flask_babel.to_user_timezone(value):%Y-%m-%d %H:%M}"


def day(value: datetime) -> str:
    return str(flask_babel.format_date(value, "medium"))


def ago(value: datetime | None) -> str:
    if value is None:
        return NOTHING
    if (elapsed := services().now() - value) < timedelta(minutes=1):
        return _("just now")
    return str(flask_babel.format_timedelta(-elapsed, add_direction=True, threshold=1))


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NOTHING
    if seconds < 120:
        return _("%(number)s s", number=number(seconds))
    if seconds < 7200:
        return _("%(number)s min", number=number(seconds / 60))
    return _("%(number)s h", number=number(seconds / 3600, 1))


def word(member: Enum) -> str:
    if isinstance(member, Explained):
        return gettext(member.sentence)
    return str(WORDS[type(member)][member])


def label_title(name: str) -> str:
    return next((label.title for label in project().labels if label.name == name), name)


def tone(name: str) -> str:
    names = project().label_names
    return f"tone-{names.index(name) % _TONES if name in names else 0}"


def excerpt(text: str) -> str:
    return " ".join(text[:160].split())


def here(**changes: Any) -> str:
    """This page's address with some of its query changed."""
    query = {name: value for name, value in request.args.items() if name != "lang"}
    return f"?{urlencode(query | changes)}"


def pieces(
    text: str, parts: Iterable[Span | Place], start: int = 0, end: int | None = None
) -> Iterator[tuple[str, Span | Place | None]]:
    """The text from `start` to `end`, cut into these parts and the gaps between them."""
    for part in parts:
        yield text[start : part.start], None
        yield text[part.start : part.end], part
        start = part.end
    yield text[start:end], None
