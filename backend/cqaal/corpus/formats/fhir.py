"""FHIR's DocumentReference, alone, in a bundle or in a bulk export. Its note is in base64."""

import base64
import re
from collections.abc import Mapping
from email.message import EmailMessage
from typing import Any

from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Fields, Record, as_name
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.errors import InputError


def matches(fields: Fields) -> bool:
    return isinstance(fields.rest.get("resourceType"), str)


def read(fields: Fields, options: ReadOptions, summary: Summary) -> Record | None:
    resource, place = fields.rest, fields.place
    is_void = "entered-in-error" in (resource.get("status"), resource.get("docStatus"))
    if resource["resourceType"] != "DocumentReference" or is_void:
        summary.add(Rule.OTHER_RESOURCES, place, str(resource["resourceType"])[:40])
        return None
    subject = _at(resource, "subject", "reference") or _at(
        resource, "subject", "identifier", "value"
    )
    kept = {
        "date": _at(resource, "date"),
        "type": _at(resource, "type", "text") or _at(resource, "type", "coding", "display"),
        "encounter": _at(resource, "context", "encounter", "reference"),
    }
    patient = re.sub(r"^(.*/)?Patient/|^urn:uuid:|/_history/.*", "", subject)
    return Record(
        place,
        _text(resource, place),
        fields.take_name("id"),
        group=fields.take_name("group") or as_name(patient, place, "the patient") or None,
        extra={key: value for key, value in kept.items() if value},
    )


def _text(resource: Mapping[str, Any], place: str) -> str:
    """Several attachments are one document in several forms."""
    contents = resource["content"] if isinstance(resource.get("content"), list) else []
    for content in contents:
        header = EmailMessage()
        header["Content-Type"] = " ".join(_at(content, "attachment", "contentType").split())[:200]
        if header.get_content_type() == "text/plain" and (
            data := _at(content, "attachment", "data")
        ):
            try:
                packed = base64.b64decode("".join(data.split()), validate=True)
                return packed.decode(header.get_content_charset() or "utf-8-sig")
            except (ValueError, LookupError):
                raise InputError(
                    f"{place}: the attachment is not base64 of text in its charset, or in UTF-8"
                ) from None
    raise InputError(f"{place}: no attachment has the type text/plain and its text in `data`")


def _at(value: Any, *path: str) -> str:
    """The text at this path, through the first of any list, or nothing."""
    for key in path:
        value = value[0] if isinstance(value, list) and value else value
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""
