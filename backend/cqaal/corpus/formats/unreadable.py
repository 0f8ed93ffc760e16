"""Files that are refused by name, with what to make of them instead."""

import re
from collections.abc import Iterable

from cqaal.corpus.formats.sources import Source
from cqaal.errors import InputError
from cqaal.messages import phrase

_FOREIGN = {
    b"\xd0\xcf\x11\xe0": phrase(
        "is an old or password-protected Office file; save it as .xlsx or .csv"
    ),
    b"%PDF-": phrase("is a PDF; save its text as .txt"),
    b"{\\rtf": phrase("is rich text; save it as plain .txt"),
    b"Rar!\x1a": phrase("is a RAR archive; unpack it first"),
    b"7z\xbc\xaf": phrase("is a 7-Zip archive; unpack it first"),
    b"\x28\xb5\x2f\xfd": phrase("is compressed with Zstandard; unpack it, or use gzip"),
    b"\xfd7zXZ": phrase("is compressed with xz; unpack it, or use gzip"),
    b"ARROW1": phrase("is an Arrow file; save it as Parquet"),
}
# Each tool, how its files start, and what to export in their place.
_TOOLS = (
    ("WebAnno TSV", r"\s*\"?#FORMAT=WebAnno TSV", "UIMA CAS XMI"),
    (
        "UIMA CAS JSON",
        r'\s*\{\s*"(%TYPES|%HEADER|%FEATURE_STRUCTURES|_context|_views)"',
        "UIMA CAS XMI",
    ),
    ("MedCATtrainer JSON", r'\s*\{\s*"projects"\s*:\s*\[', "JSON Lines"),
    ("Knowtator XML", r"\s*(<\?xml[^>]*>\s*)?<(annotations\s+textSource|knowtator)", "brat"),
    ("GATE XML", r"\s*(<\?xml[^>]*>\s*)?<GateDocument", "brat"),
    ("Anafora XML", r"\s*(<\?xml[^>]*>\s*)?<data>\s*<(info|schema|annotations)", "brat"),
    ("i2b2 2009 medication entries", r'\s*m="[^\n]*\|\|do="', "brat"),
)
_XML = re.compile(r"\s*<\?xml|\s*<([A-Za-z][\w:-]*)[^<>]*>\s*<")
_STANDOFF = (".ann", ".con", ".ast", ".rel", ".a1", ".a2")
_OFFSETS = re.compile(r"""(?i)["<\s](start|begin|spans?|offsets?)(_\w+)?["\s]*[:=>]\s*["\[\s]*\d""")


def refuse_foreign(source: Source) -> None:
    """Whatever the user says that it is."""
    for signature, advice in _FOREIGN.items():
        if source.signature.startswith(signature):
            raise InputError(f"{source.name}: {advice}")


def refuse_tools(source: Source) -> None:
    for tool, start, instead in _TOOLS:
        if re.match(start, source.head):
            raise InputError(
                f"{source.name}: is {tool}, which cqaal cannot read; export {instead} instead"
            )


def refuse_unknown(source: Source) -> None:
    """For a file that fits no format, and must not pass for plain text."""
    refuse_tools(source)
    if source.suffix in _STANDOFF:
        raise InputError(f"{source.name}: there is no .txt of the same name")
    if source.suffix == ".xml" and not source.head.strip():
        raise InputError(f"{source.name}: holds no notes")
    if source.suffix == ".xml" or _XML.match(source.head):
        raise InputError(
            f"{source.name}: is XML of a kind that cqaal cannot read; "
            "it reads BioC, i2b2, MedTator and UIMA XMI"
        )


def refuse_annotations_beside(notes: Iterable[Source], others: Iterable[Source]) -> None:
    """Or else the notes would be read as if nobody had labelled them."""
    names = {note.path.name.partition(".")[0] for note in notes}
    for other in others:
        is_text = other.suffix in (".xml", ".xmi", ".json", ".tsv")
        if other.path.name.partition(".")[0] in names and (is_text or other.suffix in _STANDOFF):
            refuse_tools(other)
            if not is_text or _OFFSETS.search(other.head):
                raise InputError(
                    f"{other.name}: holds annotations that cqaal cannot read; export brat "
                    "instead, or take the notes without them with --format text"
                )
