"""Phones, e-mail and web addresses, postcodes, ages over 89, and every other number that names."""

from collections.abc import Iterator

import phonenumbers

from cqaal.deidentification.kinds import Identifier, Kind
from cqaal.deidentification.vocabulary import pattern, patterns_by_kind

_REGIONS = ("US", "ES", "CN", "GB")
_LEAST_DIGITS = 7  # of a number that nothing introduces
_RUN = (
    r"(?<!\d[.,]?)(?:\+|\((?=\+?\d+\)))?\d++(?:(?:[-.]|\)?${space}?\(?|\)-)\d++)*"
    r"(?![,/]\d|${space}?(?:${units}|/${space}?\p{L}))"
)


def find_numbers(text: str) -> Iterator[Identifier]:
    """The text's dates must have been blanked out, or they would join the digits beside them."""
    for kind, form in patterns_by_kind("numbers", ""):
        for match in form.finditer(text):
            if kind is not Kind.NUMBER or sum(map(str.isalnum, match["it"])) > 3:
                yield Identifier.of(match.start("it"), match.end("it"), kind)
    for match in pattern(_RUN).finditer(text):
        if kind_of_run := _kind_of_run(match[0]):
            yield Identifier.of(match.start(), match.end(), kind_of_run)


def _kind_of_run(run: str) -> Kind | None:
    """A number that fails its check digit still names someone, so none is checked."""
    groups = "".join(each if each.isdecimal() else " " for each in run).split()
    if sum(map(len, groups)) < _LEAST_DIGITS:
        return None
    if len(run) < 25 and any(_is_phone(run, region) for region in _REGIONS):
        return Kind.PHONE
    sizes = [len(group) for group in groups]
    if (
        sizes[-3:] == [3, 3, 4]
        or run[0] in "+("
        or (sizes == [3, 4] and "-" in run and not run.endswith("00"))
    ):
        return Kind.PHONE
    is_amount = "." in run or (len(groups) == 2 and run.endswith("00"))  # as 4.500.000 or 1000-2000
    is_series = max(sizes) < 4 and sizes != [3, 3, 3]
    return None if is_amount or is_series else Kind.NUMBER


def _is_phone(run: str, region: str) -> bool:
    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(run, region))
    except phonenumbers.NumberParseException:
        return False
