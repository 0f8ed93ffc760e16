"""What the forms share."""

import re
from decimal import Decimal
from typing import Any

from flask_babel import gettext as _
from flask_wtf import FlaskForm
from wtforms import Field, StringField, ValidationError
from wtforms.validators import StopValidation

from cqaal.errors import InputError
from cqaal.planning.amounts import parse_budget, parse_number
from cqaal.web.pages.display import number


class Form(FlaskForm):  # type: ignore[misc]
    class Meta:
        csrf = False  # the guard has checked it, as for every POST


class Needed:
    """Unlike WTForms' own, this leaves the message to the server, in the page's language."""

    def __call__(self, _form: Form, field: Field) -> None:
        given = field.raw_data[0] if field.raw_data else ""
        if not (given.strip() if isinstance(given, str) else given):
            raise StopValidation(_("This is needed."))


class NumberField(StringField):  # type: ignore[misc]
    """A number as people type it, with a point or a comma. Left empty, it is `None`."""

    def __init__(
        self, *args: Any, least: float = 0, most: float = 1e12, whole: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(*args, render_kw={"inputmode": "decimal"}, **kwargs)
        self._least, self._most, self._whole = least, most, whole

    def process_formdata(self, valuelist: list[str]) -> None:
        self.data: float | None = None

    def pre_validate(self, _form: Form) -> None:
        typed = self._value().strip()
        if not typed:
            return
        try:
            value = self.parse(typed)
        except InputError:
            raise ValidationError(_("Write a plain number, such as 1250 or 12.50.")) from None
        if self._whole and not value.is_integer():
            raise ValidationError(_("Write a whole number."))
        if not self._least <= value <= self._most:
            limits = {"least": number(self._least), "most": number(self._most)}
            raise ValidationError(_("Write a number from %(least)s to %(most)s.", **limits))
        self.data = int(value) if self._whole else value

    def parse(self, typed: str) -> float:
        return parse_number(
            re.sub(r"^(\d{1,3})[,.](000)$", r"\1\2", typed) if self._whole else typed
        )

    def _value(self) -> str:
        if self.raw_data:
            return str(self.raw_data[0])
        if self.data is None:
            return ""
        written = format(Decimal(f"{self.data:.14g}"), "f")
        # Three decimals could be read back as thousands.
        return f"{written}0" if len(written.partition(".")[2]) == 3 else written


class BudgetField(NumberField):
    """It may be typed with its currency."""

    currency = ""

    def parse(self, typed: str) -> float:
        amount, self.currency = parse_budget(typed)
        return amount
