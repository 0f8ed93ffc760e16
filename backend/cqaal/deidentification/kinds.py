"""The kinds of identifier, and the layers that find them."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from cqaal.corpus.spans import Span


class Kind(StrEnum):
    NAME = "name"
    DATE = "date"
    AGE = "age"
    PHONE = "phone"
    EMAIL = "e-mail"
    URL = "url"
    NUMBER = "id-number"
    POSTCODE = "postcode"
    ADDRESS = "address"
    PLACE = "place"
    OTHER = "other"


class Layer(StrEnum):
    """Of several that find the same words, the first gets the credit."""

    KNOWN = "known"
    PATTERN = "pattern"
    MODEL = "model"
    REPEAT = "repeat"  # found elsewhere in the patient's notes
    UNSURE = "unsure"  # not tagged by the model, but above its threshold
    LABELLED = "labelled"  # by a person, in the note's own answer


class Identifier(NamedTuple):
    start: int
    end: int
    label: str  # a model's own, or else the kind
    kind: Kind
    layer: Layer

    @classmethod
    def of(cls, start: int, end: int, kind: Kind, layer: Layer = Layer.PATTERN) -> "Identifier":
        return cls(start, end, kind.value, kind, layer)

    @property
    def span(self) -> Span:
        return Span(self.start, self.end, self.label)


# The words in labels and column headings, from our ready config, i2b2, MEDDOCAN and CoNLL.
_WORDS = {
    Kind.EMAIL: r"e ?mail|correo|邮箱|电邮",
    Kind.PHONE: r"(tele)?phone|tel|mobile|fax|pager|contact$|tel[eé]fono|电话|手机|传真",
    Kind.URL: r"url|ip ?addr\w*|网址",
    Kind.POSTCODE: r"zip|post(al)? ?code|邮编",
    Kind.DATE: r"dates?|dob|birth\w*|fechas?|日期",
    Kind.AGE: r"age|edad|年龄",
    Kind.NUMBER: r"id|idnum|mrn|ssn|nhs|nhc|dni|medical ?record|account|licen[cs]e"
    r"|health ?plan|号|证件|身份证",
    Kind.ADDRESS: r"address|street|calle|direcci[oó]n|domicilio|地址|住址",
    Kind.PLACE: r"loc|location|place|city|town|state|country|gpe|territorio|pa[ií]s|hospital|org\w*"
    r"|care unit|centro|instituci[oó]n|地点|地名|医院|机构",
    Kind.NAME: r"^((first|last|given|family|middle|maiden|full|patient|doctor|staff|kin) ?)*"
    r"(sur|fore|user)?names?$"
    r"|^(patient|doctor|per|person)$|nombre|apellidos?|next of kin|姓名|人名",
    Kind.OTHER: r"other|otros|profession|profesi[oó]n|sujeto|其他",
}
_PATTERNS = {kind: re.compile(rf"(?<![a-z])(?:{w})(?:e?s)?(?![a-z])") for kind, w in _WORDS.items()}
_ONLY_IDENTIFIERS = (Kind.NAME, Kind.PHONE, Kind.EMAIL, Kind.NUMBER, Kind.POSTCODE, Kind.ADDRESS)


@lru_cache(maxsize=1024)
def kind_of(label: str) -> Kind | None:
    """What a label or a column's heading stands for, if it is an identifier."""
    words = re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label)).strip().lower()
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.search(words)), None)


def is_surely_identifier(label: str) -> bool:
    """A date, an age or a location may as well be a clinical project's label."""
    is_role = label.lower() in ("patient", "doctor", "person")
    return kind_of(label) in _ONLY_IDENTIFIERS and not is_role
