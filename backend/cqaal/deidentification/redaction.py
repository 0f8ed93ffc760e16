"""One note as it may be shared, once all of its patient's notes have been read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from cqaal.corpus.documents import Document
from cqaal.corpus.entities import Findings
from cqaal.corpus.formats.headings import fold
from cqaal.corpus.formats.json_values import dump
from cqaal.corpus.passages import joined, passage_id, range_of, within
from cqaal.deidentification.detection import reconciled, second_reading
from cqaal.deidentification.keeping import keep_list
from cqaal.deidentification.keys import Key
from cqaal.deidentification.kinds import Identifier, Layer
from cqaal.deidentification.matching import Words
from cqaal.deidentification.patients import Patient
from cqaal.deidentification.replacement import Replacement, masks, placeholders
from cqaal.deidentification.surrogates import Surrogates

Style = Literal["placeholders", "mask", "surrogates"]
REPLACEMENTS = "replacements"  # the key for them, in a note whose `spans` are its own entities


class Redacted(NamedTuple):
    note: Document
    removed: list[Identifier]  # at their offsets in the original


def patient_of(note: Document) -> str:
    """A note with no patient stands alone, or with its note's other passages."""
    return f"patient {note.group}" if note.group is not None else f"note {note.parent or note.id}"


@dataclass(frozen=True, slots=True)
class Redactor:
    name: str  # for `predicted_by`
    key: Key = field(default_factory=Key)
    style: Style = "placeholders"
    keep: tuple[str, ...] = ()
    carried: tuple[str, ...] = ()
    day_first_votes: int = 0  # of the whole corpus

    def redact(self, note: Document, found: Sequence[Identifier], patient: Patient) -> Redacted:
        """It keeps its role and labels, and gets new ids. Other fields pass only by name."""
        removed = second_reading(note.text, found, patient, keep_list(self.keep))
        surrogates = None
        if self.style == "surrogates":
            surrogates = Surrogates.of(
                self.key, patient_of(note), patient, note.text, self.day_first_votes
            )
        change = self._replacement(note.text, removed, patient, surrogates)
        group = note.group and self.key.pseudonym("patient", note.group)
        extra = dict(self._carried(note, patient, surrogates))
        new = Document(
            self.key.pseudonym("note", note.id),
            change.text,
            group=group,
            role=note.role,
            extra=extra,
        )
        if not (note.marked or note.annotations or note.passages):
            return Redacted(new.with_untrusted(Findings(change.spans), self.name), removed)
        new = replace(new, extra={REPLACEMENTS: change.spans} | extra)
        passages = tuple(self._passages(note, new, change, patient))
        return Redacted(
            replace(self._labelled(note, new, change, patient), passages=passages), removed
        )

    def _replacement(
        self,
        text: str,
        found: Sequence[Identifier],
        patient: Patient,
        surrogates: Surrogates | None,
    ) -> Replacement:
        covers = (
            masks(text, found)
            if self.style == "mask"
            else placeholders(text, found, patient, surrogates)
        )
        return Replacement(text, found, covers)

    def _carried(
        self, note: Document, patient: Patient, surrogates: Surrogates | None
    ) -> Iterator[tuple[str, Any]]:
        """Even these lose what is known of the patient, and their dates move with the note's."""
        for key, value in note.extra.items():
            if fold(key) in map(fold, self.carried):
                old = value if isinstance(value, str) else dump(value)
                own = (
                    e
                    for e in patient.find(Words(old))
                    if e.layer is Layer.KNOWN or e.kind != "date"
                )
                found = reconciled(old, (e for e in own if not (surrogates and e.kind == "date")))
                new = self._replacement(old, found, patient, surrogates).text
                new = (
                    (surrogates.dates(new, alone=False) or "[date]") if surrogates and new else new
                )
                yield key, value if new == old else new

    def _labelled(
        self, old: Document, new: Document, change: Replacement, patient: Patient, offset: int = 0
    ) -> Document:
        def moved(findings: Findings) -> Findings:
            whole = change.findings(joined([(offset, findings)]), patient)
            return within(whole, new.offset, new.offset + len(new.text))

        opinions = {
            self.key.pseudonym("annotator", who): moved(f) for who, f in old.opinions.items()
        }
        marked, new = old.marked and moved(old.marked), new.with_opinions(opinions)
        return (
            new.with_untrusted(marked, old.predicted_by)
            if old.spans is None
            else new.with_answer(marked)
        )

    def _passages(
        self, old: Document, new: Document, change: Replacement, patient: Patient
    ) -> Iterator[Document]:
        last = 0
        for passage in old.passages:
            start, end = change.moved(*range_of(passage))
            start, last = max(start, last), end
            if start < end:
                name = passage_id(new.id, start, end)
                bare = Document(
                    name, new.text[start:end], group=new.group, parent=new.id, offset=start
                )
                yield self._labelled(passage, bare, change, patient, passage.offset)
