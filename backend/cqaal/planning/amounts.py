"""Amounts as a manager types them."""

import math
import re
import unicodedata

from cqaal.errors import InputError

_THOUSANDS = re.compile(r"[1-9]\d{0,2}[,.]\d{3}")  # or three decimals
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<mark>[,. '’])\d{3}(?:(?P=mark)\d{3})*")
_UNIT = r"[A-Z]{3}|(?i:euros?|eur|usd|dollars?|pounds?|yuan|rmb)|人民币|[美欧日港]?元|块"
_WITH_UNIT = re.compile(
    rf"(?P<before>{_UNIT})?(?P<figure>.*?)(?P<myriad>万)?\s*(?P<after>{_UNIT})?"
)


def parse_budget(text: str) -> tuple[float, str]:
    """With its currency, if that is typed. No budget has three decimals, so `2,000` is plain."""
    typed = unicodedata.normalize("NFKC", text[:101]).strip()
    if not (parts := _WITH_UNIT.fullmatch(typed)):
        return parse_number(typed), ""
    signs = "".join(c for c in typed if unicodedata.category(c) == "Sc")
    figure = parts["figure"].strip(signs + " ")
    if _THOUSANDS.fullmatch(figure) and not parts["myriad"]:
        figure = re.sub("[,.]", "", figure)
    amount = parse_number(figure) * (10_000 if parts["myriad"] else 1)
    return amount, parts["before"] or parts["after"] or signs


def parse_number(text: str) -> float:
    """An amount as typed in any country: `1.5`, `1,5`, `1 200,50` or `€1,200.50`."""
    typed = unicodedata.normalize("NFKC", text[:100]).strip()
    currency_signs = "".join(c for c in typed if unicodedata.category(c) == "Sc")
    bare = typed.strip(currency_signs + " ").removeprefix("+")
    if bare.startswith(("-", "−")):
        raise InputError(f"{typed!r} must not be negative")
    if _THOUSANDS.fullmatch(bare):
        whole, decimal = re.sub("[,.]", "", bare), bare.replace(",", ".")
        decimal = decimal.rstrip("0").rstrip(".") if decimal.endswith("0") else f"{decimal}0"
        raise InputError(f"{typed!r} is ambiguous; write {whole} or {decimal}")
    if grouped := _GROUPED.match(bare):
        fraction = bare[grouped.end() :]
        if re.fullmatch(r"([,.]\d+)?", fraction) and not fraction.startswith(grouped["mark"]):
            bare = grouped[0].replace(grouped["mark"], "") + fraction
    if re.fullmatch(r"(\d+[,.]?\d*|[,.]\d+)([eE][-+]?\d+)?", bare) and len(text) <= 100:
        number = float(bare.replace(",", "."))
        if math.isfinite(number):
            return number
    raise InputError(f"{typed!r} is not a number")
