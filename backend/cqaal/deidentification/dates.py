"""Dates in English, Spanish and Chinese: finding them, and moving them in their written form."""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any

from babel.dates import get_month_names

from cqaal.deidentification.vocabulary import months, pattern, patterns

_LEAP_YEAR = 2000
_HAN_DIGITS = "〇一二三四五六七八九"
_ALSO_WORDS = ("may", "mar", "ago", "dec", "sep", "oct")
_ALSO_NAMES = ("march", "april", "june", "august", "abril", "julio")
_CUE = r"(?r)(?:${before_dates}|${before_months}|\b(?:mon|tue|wed|thu|fri|sat|sun)\w{0,6})[:,.]?\s?"

Match = Any  # of `regex`, with some of the groups year, month, name, day, first and second


def find_dates(text: str) -> list[Match]:
    """In order, and without overlaps."""
    found, taken = list[Match](), set[int]()
    for form in patterns("dates", "forms"):
        for match in form.finditer(text):
            if taken.isdisjoint(range(*match.span())) and _is_date(match):
                taken.update(range(*match.span()))
                found.append(match)
    return sorted(found, key=lambda match: match.start())


def day_first_votes(dates: Iterable[Match]) -> int:
    """How many more of them can only start with the day than can only start with the month."""
    pairs = (match for match in dates if _part(match, "first") and _part(match, "year"))
    return sum((int(each["first"]) > 12) - (int(each["second"]) > 12) for each in pairs)


def year_of(dates: Iterable[Match]) -> int:
    """The latest, which is the likeliest for a date that has none."""
    return max(filter(None, map(_year, dates)), default=_LEAP_YEAR)


def shifted(match: Match, days: int, *, day_first: bool, usual_year: int) -> str | None:
    """`None` for what is no day of the calendar. A month or a year moves as its middle does."""
    roles = {
        name: name for name in ("year", "month", "name", "day", "suffix") if _part(match, name)
    }
    if _part(match, "first"):
        first, second = int(match["first"]), int(match["second"])
        is_day_first = first > 12 or (day_first and second <= 12)
        roles |= (
            {"day": "first", "month": "second"}
            if is_day_first
            else {"month": "first", "day": "second"}
        )
    if _part(match, "fixed"):
        return None
    month = (
        months()[match["name"].lower()][0]
        if "name" in roles
        else _number(match, roles.get("month"), 7)
    )
    try:
        day = date(_year(match) or usual_year, month, _number(match, roles.get("day"), 15))
    except ValueError:
        return None
    return _rewritten(match, roles, day + timedelta(days))


def _part(match: Match, name: str) -> str | None:
    return match[name] if name in match.re.groupindex else None


def _is_date(match: Match) -> bool:
    name = (_part(match, "name") or "").lower()
    if name and name not in months():  # a letter that only folds to a month's
        return False
    if _part(match, "year"):
        return not _part(match, "first") or len(match["year"]) == 4 or _is_day_and_month(match)
    is_cued = pattern(_CUE).match(match.string, max(match.start() - 16, 0), match.start())
    if _part(match, "first"):
        is_fraction = max(int(match["first"]), int(match["second"])) <= 12 and len(match[0]) < 5
        return _is_day_and_month(match) and (not is_fraction or bool(is_cued))
    if name in _ALSO_WORDS and not (_part(match, "suffix") or " de " in match[0]):
        return (bool(is_cued) and name != "ago") or bool(
            match["name"].istitle() and _part(match, "day")
        )
    return name not in _ALSO_NAMES or bool(is_cued or _part(match, "day") or match[0].islower())


def _is_day_and_month(match: Match) -> bool:
    low, high = sorted((int(match["first"]), int(match["second"])))
    return 1 <= low <= 12 and high <= 31


def _year(match: Match) -> int | None:
    if not _part(match, "year"):
        return None
    year = _number(match, "year", 0)
    return year if year > 99 else year + (2000 if year < 50 else 1900)


def _number(match: Match, group: str | None, default: int) -> int:
    if group is None:
        return default
    digits = match[group].translate(str.maketrans(_HAN_DIGITS + "零○", "012345678900"))
    tens, ten, ones = digits.partition("十")
    return int(tens or 1) * 10 + int(ones.replace("十", "") or 0) if ten else int(digits)


def _rewritten(match: Match, roles: dict[str, str], day: date) -> str:
    numbers = [match[roles[role]] for role in ("month", "day") if role in roles]
    is_padded = any(each[0] == "0" for each in numbers) or [*map(len, numbers)] == [2, 2]
    text, offset = match[0], match.start()
    for role, group in sorted(roles.items(), key=lambda item: -match.start(item[1])):
        new = _written(
            role,
            match[group],
            day,
            (is_padded and "月" not in text) or match[group][0] == "0",
            match[0],
        )
        text = text[: match.start(group) - offset] + new + text[match.end(group) - offset :]
    return str(text)


def _written(role: str, old: str, day: date, is_padded: bool, whole: str) -> str:
    if role == "name":
        _, language, width = months()[old.lower()]
        language = "es" if " de " in whole.lower() else language
        return in_case_of(old, get_month_names(width, locale=language)[day.month].rstrip("."))
    if role == "suffix":
        return in_case_of(
            old, "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
        )
    value = getattr(day, role)
    digits = f"{value:04}"[-len(old) :] if role == "year" else f"{value:0{1 + is_padded}}"
    if old.isdecimal():
        return digits
    if role != "year" and value >= 10:
        digits = f"{value // 10}十{value % 10}".removeprefix("1").removesuffix("0")
    return digits.lstrip("0").translate(str.maketrans("0123456789", _HAN_DIGITS))


def in_case_of(old: str, new: str) -> str:
    return (
        new.upper()
        if old.isupper() and len(old) > 1
        else new.lower()
        if old.islower()
        else new.title()
    )
