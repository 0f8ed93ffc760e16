"""Amounts as a manager types them."""

import math
import re
import unicodedata

from cqaal.errors import InputError

_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<mark>[,. '’])\d{3}(?:(?P=mark)\d{3})*")


def parse_number(text: str) -> float:
    """An amount as typed in any country: `1.5`, `1,5`, `1 200,50` or `€1,200.50`."""
    typed = unicodedata.normalize("NFKC", text[:100]).strip()
    currency_signs = "".join(c for c in typed if unicodedata.category(c) == "Sc")
    bare = typed.strip(currency_signs + " ").removeprefix("+")
    if bare.startswith(("-", "−")):
        raise InputError(f"{typed!r} must not be negative")
    if re.fullmatch(r"[1-9]\d{0,2}[,.]\d{3}", bare):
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
