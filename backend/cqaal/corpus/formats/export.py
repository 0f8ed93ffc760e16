"""What the writers of formats narrower than our own have in common."""

import re
from collections.abc import Collection, Iterable
from hashlib import blake2b
from urllib.parse import quote

from cqaal.corpus.documents import Document
from cqaal.corpus.entities import Findings
from cqaal.corpus.facts import Kind, details_of
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.corpus.spans import Span, Spans, without_overlaps
from cqaal.messages import phrase

_UNSAFE_IN_FILE_NAMES = re.compile(r'[\0-\x1f\x7f%/\\:*?"<>|]')
# Hidden or ignored when a folder is read, or a device on Windows.
_UNSAFE_START = re.compile(r"(?i)[.~ ]|(con|prn|aux|nul|com\d|lpt\d|readme|licen[cs]e)(\.|$)")
_FILE_NAME_BYTES = 200


def place_of(note: Document) -> str:
    return phrase(f"note {note.id!r}")


def with_one_labelling(note: Document, summary: Summary) -> tuple[Document, Findings | None]:
    """The findings for a format that has one set a note, and the note as it then stands.

    What its annotators agree on is still nobody's decision, and so is an unsettled merge.
    """
    if marked := note.marked:
        return note, _in_order(marked)
    opinions = set(map(_in_order, note.opinions.values()))
    if opinions:
        summary.add(Rule.AUTHOR if len(opinions) == 1 else Rule.DISAGREEMENT, place_of(note))
    agreed = opinions.pop() if len(opinions) == 1 else None
    return note.with_untrusted(agreed, note.predicted_by), agreed


def as_spans(note: Document, findings: Findings, summary: Summary) -> Spans:
    """For a format that has only spans, counting what that loses. They may overlap."""
    count_lost_details(note, findings, summary)
    return tuple(sorted({Span(*piece, e.label) for e in findings.entities for piece in e.pieces}))


def count_lost_details(
    note: Document, findings: Findings, summary: Summary, holds: Kind | None = None
) -> None:
    place, lost = place_of(note), {fact for fact in details_of(findings) if fact.kind is not holds}
    summary.add(Rule.DISCONTINUOUS, place, count=sum(bool(e.parts) for e in findings.details or ()))
    summary.add(Rule.DETAILS, place, count=len(lost))


def with_spaces_for(unfit: re.Pattern[str], note: Document, summary: Summary) -> str:
    """The note's text, at the same offsets."""
    text, count = unfit.subn(" ", note.text)
    summary.add(Rule.CHARACTERS, place_of(note), count=int(count > 0))
    return text


def flattened(spans: Iterable[Span], place: str, summary: Summary) -> Spans:
    """Sorted spans without overlaps, counting those that this loses."""
    kept = without_overlaps(spans := set(spans))
    for lost in spans.difference(kept):
        nested = any(span.start <= lost.start and lost.end <= span.end for span in kept)
        summary.add(Rule.NESTED if nested else Rule.OVERLAPPING, place)
    return kept


def _in_order(findings: Findings) -> Findings:
    return findings if findings.detailed else Findings(tuple(sorted(findings.spans)))


def lost_fields(note: Document, holds: Collection[str]) -> list[str]:
    """Those that a format has no room for. `holds` names the others, with "*" for `extra`."""
    present = {
        "group": note.group is not None,
        "annotations": bool(note.annotations) and note.spans is not None,
        "seconds": bool(note.seconds),
        "eligible": note.eligible is not None,
    } | dict.fromkeys(note.extra, "*" not in holds)
    return [name for name, is_there in present.items() if is_there and name not in holds]


def count_lost_fields(note: Document, summary: Summary, holds: Collection[str]) -> None:
    if lost := lost_fields(note, holds):
        summary.add(Rule.FIELDS, place_of(note), *lost)


def label_as_word(label: str, note: Document, summary: Summary) -> str:
    word = re.sub(r"\s", "_", label)
    summary.add(Rule.LABEL_SPACES, place_of(note), label, count=int(word != label))
    return word


def on_one_line(mention: str) -> str:
    return re.sub(r"\s", " ", mention)


class FileNames:
    """Gives each note a file name that is safe, and distinct on any file system.

    Characters that a name cannot have are written as in a URL, which the readers undo.
    """

    def __init__(self, summary: Summary) -> None:
        self._summary = summary
        self._taken: set[str] = set()

    def unique(self, note: Document, ending: str = "") -> str:
        """The name without its extension. `ending` is added to an id that lacks it."""
        body = _escaped(note.id.removesuffix(ending))
        changed = not note.id.endswith(ending)
        while not self._is_free(body + ending):
            body = f"{body[:30]}~{blake2b(body.encode(), digest_size=4).hexdigest()}"
            changed = True
        self._taken.add((body + ending).casefold())
        self._summary.add(Rule.ID_CHANGED, place_of(note), count=int(changed))
        return body + ending

    def _is_free(self, name: str) -> bool:
        name = name.casefold()
        fits = 0 < len(name.encode()) <= _FILE_NAME_BYTES
        return fits and name not in self._taken and not name.endswith(".txtoriginal")


def _escaped(name: str) -> str:
    name = _UNSAFE_IN_FILE_NAMES.sub(lambda match: quote(match[0], safe=""), name)
    return f"%{ord(name[0]):02X}{name[1:]}" if _UNSAFE_START.match(name) else name
