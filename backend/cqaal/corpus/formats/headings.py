"""Which column or key holds a note's text, its id or its patient."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import product
from typing import Literal

from cqaal.corpus.formats import limits

_PUNCTUATION = str.maketrans("", "", " .:*-")
_PEOPLE = ("patient", "pat", "pt", "person", "subject", "participant", "member", "patienten")
_NUMBERS = ("id", "no", "nr", "num", "number", "nummer", "#", "key", "code", "identifier", "mrn")
_PEOPLE_ZH = ("患者", "病人", "病患", "受试者", "受試者")
_NUMBERS_ZH = ("id", "号", "號", "编号", "編號", "编码", "編碼", "标识", "主索引")

# Where a table has several of one kind, the earliest here wins.
_NAMES: dict[Literal["text", "id", "group"], tuple[str, ...]] = {
    "text": (
        *("text", "note", "notes", "note text", "clinical note", "clinical notes", "report"),
        *("report text", "content", "body", "document", "narrative", "sentence", "transcription"),
        *("discharge summary", "progress note", "observation blob", "texto", "nota", "informe"),
        *("texte", "文本", "正文", "内容", "內容", "病历", "病歷", "病历内容", "病歷內容", "原文"),
        *("出院小结", "出院小結", "出院记录", "出院記錄", "入院记录", "入院記錄"),
        *("病程记录", "病程記錄", "现病史", "現病史"),
    ),
    "id": ("id", "note id", "doc id", "document id", "report id", "编号", "編號", "row id"),
    "group": (
        *("group", "patient", "patient id", "subject id", "mrn", "paciente", "id paciente", "nhc"),
        *("患者", "患者编号", "患者id", "病人", "住院号", "病历号", "病歷號"),
        *map("".join, product(_PEOPLE, _NUMBERS)),
        *map("".join, product(("medical record", "hospital", "nhs", "chart"), _NUMBERS[1:5])),
        *("empi", "id patient", "ipp", "paciente id", "id del paciente", "n historia"),
        *("no historia", "numero de historia", "número de historia"),
        *map("".join, product(_PEOPLE_ZH, _NUMBERS_ZH)),
        *("病案号", "病案號", "病案编号", "病历编号", "住院號", "门诊号", "門診號", "登记号"),
    ),
}


@lru_cache(maxsize=1024)
def _fold_name(name: str) -> str:
    name = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_\ufeff\u200b]+", " ", name).strip()


def fold(name: str) -> str:
    """What is left of a name without its letter case, width and spacing."""
    return _fold_name(name) if len(name) <= limits.NAME_CHARACTERS else name


def _plain(heading: str) -> str:
    """So that `Patient No.`, `patient_no` and `PatientNo` are one name."""
    return fold(heading).translate(_PUNCTUATION) if len(heading) <= limits.NAME_CHARACTERS else ""


_RANKS = {
    kind: {name: rank for rank, name in enumerate(dict.fromkeys(map(_plain, names)))}
    for kind, names in _NAMES.items()
}


def column_role(heading: str) -> Literal["id", "group"] | None:
    """Whether the readers take this heading for the note's id, or for its patient."""
    name = _plain(heading)
    return "id" if name in _RANKS["id"] else "group" if name in _RANKS["group"] else None


def names_text(heading: str) -> bool:
    return _plain(heading) in _RANKS["text"]


def best_heading(headings: Iterable[str], role: Literal["id", "group"]) -> str | None:
    ranks = _RANKS[role]
    found = (heading for heading in headings if _plain(heading) in ranks)
    return min(found, key=lambda heading: ranks[_plain(heading)], default=None)
