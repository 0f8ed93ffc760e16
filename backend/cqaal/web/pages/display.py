"""Figures, times and marked text as the templates show them."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from enum import Enum
from typing import Any
from urllib.parse import urlencode

import flask_babel
from flask import Flask, g, request

from cqaal.corpus import Span
from cqaal.corpus.entities import Entity, Mention, Value
from cqaal.corpus.facts import Kind, as_words
from cqaal.domain.disputes import Place
from cqaal.domain.labels import CHINESE_NAMES
from cqaal.domain.notes import NoteStage
from cqaal.domain.people import Rate
from cqaal.messages import Explained
from cqaal.web.pages import charts
from cqaal.web.pages.causes import cause
from cqaal.web.pages.context import accounts, link, project, services
from cqaal.web.pages.language import current_language, gettext
from cqaal.web.pages.language import gettext as _
from cqaal.web.pages.words import WORDS

NOTHING = "–"
_TONES = 8
_CONTEXT = 40  # characters


def install(app: Flask) -> None:
    filters = (
        number,
        money,
        price_range,
        rate,
        moment,
        day,
        ago,
        duration,
        word,
        excerpt,
        person,
        cause,
    )
    of_findings = (
        label_title,
        tone,
        value_title,
        relation_title,
        part_title,
        words_in,
        in_language,
    )
    app.jinja_env.filters.update({each.__name__: each for each in (*filters, *of_findings)})
    app.jinja_env.globals.update(
        link=link,
        here=here,
        stages=NoteStage,
        pieces=pieces,
        nested=nested,
        around=around,
        chart=charts.chart,
    )


def number(value: float | None, decimals: int = 0) -> str:
    """Both languages write numbers this way."""
    return NOTHING if value is None else f"{value:z,.{decimals}f}"


def money(value: float | None) -> str:
    if value is None:
        return NOTHING
    return f"{number(value, 2)}\N{NO-BREAK SPACE}{project().options.currency}".strip()


def price_range(prices: Iterable[float]) -> str:
    low, *others = sorted(prices) or [0.0]
    high = max(others, default=low)
    return money(low) if money(low) == money(high) else f"{number(low, 2)}–{money(high)}"


def rate(terms: Rate) -> str:
    if terms.per_million_tokens is not None:
        return _("%(money)s a million tokens", money=money(terms.per_million_tokens))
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


def person(name: str) -> str:
    """An account's name as it was typed, and any other as it is."""
    if "titles" not in g:
        others = {"command line": _("command line"), "demo": _("demo")}
        g.titles = others | {each.name: each.title for each in accounts().all()}
    return str(g.titles.get(name, name))


def label_title(name: str) -> str:
    titles = (label.title for label in project().labels if label.name == name)
    return in_language(next(titles, name))


def value_title(value: Value, name: str) -> str:
    """That of the attribute `name`, as the label config shows it."""
    control = project().schema.control(name)
    titles = control.choices if control else {}
    return ", ".join(in_language(titles.get(word, word)) for word in as_words(value))


def relation_title(name: str) -> str:
    return in_language(project().schema.relations.get(name, name))


def in_language(title: str) -> str:
    """The ready label configs' words have Chinese ones."""
    return CHINESE_NAMES.get(title, title) if current_language() == "zh" else title


def part_title(name: str, kind: str = Kind.ATTRIBUTE) -> str:
    """An attribute is called as its control is, but the ready configs' is translated."""
    titles = {"entity": _("Entities"), "code": _("Codes"), "relation": _("Relations")}
    return titles.get(kind, _("Assertion") if name == "assertion" else name)


def words_in(mention: Mention, text: str) -> str:
    return Entity(*mention).words(text)


def tone(name: str) -> str:
    names = project().label_names
    return f"tone-{names.index(name) % _TONES if name in names else 0}"


def excerpt(text: str, words: str = "") -> str:
    """From the start, or from a little before these words."""
    start = max(text.lower().find(words.lower()) - 30, 0)
    return "… " * bool(start) + " ".join(text[start : start + 160].split())


def around(text: str, edges: Iterable[int]) -> tuple[int, int]:
    """A little more than these offsets enclose, ending at spaces where the language has them."""
    first, *_, last = sorted(edges)
    start, end = max(first - _CONTEXT, 0), last + _CONTEXT
    if start and (cut := re.match(r"\S*\s", text[start:first])):
        start += cut.end()
    if end < len(text) and (cut := re.search(r"\s\S*\Z", text[last:end])):
        end = last + cut.start()
    return start, end


def here(**changes: Any) -> str:
    """This page's address with some of its query changed."""
    query = {name: value for name, value in request.args.items() if name != "lang"}
    return f"?{urlencode(query | changes)}"


def pieces(
    text: str, parts: Iterable[Place], start: int = 0, end: int | None = None
) -> Iterator[tuple[str, Place | None]]:
    """The text from `start` to `end`, cut into these parts and the gaps between them."""
    for part in parts:
        yield text[start : part.start], None
        yield text[part.start : part.end], part
        start = part.end
    yield text[start:end], None


def nested(
    text: str, mentions: Iterable[Mention], start: int, end: int
) -> list[tuple[str | None, Any]]:
    """The same stretch as a tree: plain text under `None`, and under a label what it holds."""
    spans = [Span(*piece, m.label) for m in mentions for piece in Entity(*m).pieces]
    return _tree(text, spans, start, end)


def _tree(text: str, spans: list[Span], start: int, end: int) -> list[tuple[str | None, Any]]:
    """An entity that reaches out of another is shown in two pieces."""
    branches: list[tuple[str | None, Any]] = []
    while spans:
        first, *rest = sorted(spans, key=lambda span: (span.start, -span.end))
        inside = [s._replace(end=min(s.end, first.end)) for s in rest if s.start < first.end]
        spans = [s._replace(start=max(s.start, first.end)) for s in rest if s.end > first.end]
        branches += [(None, text[start : first.start])]
        branches += [(first.label, _tree(text, inside, first.start, first.end))]
        start = first.end
    return [*branches, (None, text[start:end])]
