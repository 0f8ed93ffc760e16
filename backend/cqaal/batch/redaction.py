"""Redacting a corpus in two readings: one finds each patient's identifiers, and one removes them.

Only offsets leave the first reading, so its checkpoints hold no identifier.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

from cqaal.batch.models import Model, ModelChoice
from cqaal.batch.patient_store import PatientStore
from cqaal.batch.runs import SHARD_BYTES, Run
from cqaal.corpus import Document
from cqaal.corpus.formats import Summary, jsonl
from cqaal.corpus.formats.shards import Shard
from cqaal.corpus.passages import put_together
from cqaal.deidentification import THRESHOLD, guessing
from cqaal.deidentification.dates import day_first_votes, find_dates
from cqaal.deidentification.detection import (
    by_labels,
    first_reading,
    second_reading,
    worth_remembering,
)
from cqaal.deidentification.keeping import keep_list
from cqaal.deidentification.kinds import Identifier, Kind, Layer
from cqaal.deidentification.known import known_in, patient_key
from cqaal.deidentification.leaks import Leaks, leaks_in
from cqaal.deidentification.patients import Patient, Value, values_in
from cqaal.deidentification.redaction import Redactor, patient_of
from cqaal.deidentification.report import Report, suspects_in
from cqaal.errors import InputError
from cqaal.sources.interface import HUGGING_FACE

_KNOWN = "known "  # before a `patient_key`, in the store


@dataclass(frozen=True, slots=True)
class FirstReading:
    model: ModelChoice | None
    threshold: float = THRESHOLD
    keep: tuple[str, ...] = ()

    def __call__(self, notes: Sequence[Document], summary: Summary) -> list[Any]:
        model = self.model.open() if self.model else None
        results: list[Any] = []
        for note, guesses in zip(notes, self._guesses(model, notes), strict=True):
            if guesses is None:
                summary.reject(f"note {note.id!r}: the model gave no answer")
            results.append(guesses and self._read(note, guesses, model))
        return results

    def _guesses(
        self, model: Model | None, notes: Sequence[Document]
    ) -> list[guessing.Guesses | None]:
        if model is None:
            return [guessing.Guesses([]) for _ in notes]
        if model.tagger:
            return [
                *guessing.by_tagger(model.tagger, [note.text for note in notes], self.threshold)
            ]
        found = again = model.find(notes)
        if model.name.startswith(HUGGING_FACE):
            from cqaal.sources.hugging_face import word_ranks

            ranks = word_ranks(model.name.removeprefix(HUGGING_FACE))
            recased = [replace(n, text=guessing.in_usual_case(n.text, ranks)) for n in notes]
            again = model.find(recased)
        return [
            guessing.Guesses(guessing.from_spans((*one.findings.spans, *other.findings.spans)))
            if one and other
            else None
            for one, other in zip(found, again, strict=True)
        ]

    def _read(
        self, note: Document, guesses: guessing.Guesses, model: Model | None
    ) -> dict[str, Any]:
        text, tagger, whole = note.text, model and model.tagger, put_together(note)
        found = first_reading(text, guesses.identifiers, keep_list(self.keep))
        answers = (whole.marked, *whole.opinions.values())
        labelled = [e for own in answers for e in by_labels(own, tagger.labels if tagger else ())]
        true = by_labels(note.answer, tagger.labels if tagger else ())
        is_learned = bool(true and tagger and guessing.has_learned(tagger, note))
        return {
            "found": [*map(tuple, (*found, *labelled))],
            "values": [
                *map(tuple, (*worth_remembering(text, found), *worth_remembering(text, labelled)))
            ],
            "true": [] if is_learned else [*map(tuple, true)],
            "is_learned": is_learned,
            "doubt": guesses.doubt,
            "day_first_votes": day_first_votes(find_dates(text)),
        }


class _Item(NamedTuple):
    note: Document
    first: dict[str, Any]
    values: tuple[Value, ...]


class _Result(NamedTuple):
    original_id: str
    note: dict[str, Any]
    removed: list[Identifier]
    risk: float
    leaks: Leaks | None


@dataclass(frozen=True, slots=True)
class Redaction:
    first: FirstReading
    redactor: Redactor
    report: Report
    known: Iterable[tuple[str, Value]] | None = None
    identifier_columns: tuple[str, ...] = ()

    def run(
        self, run: Run, shards: Iterable[Shard], notes: Callable[[], Iterable[Document]]
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each note's original id, and the note as redacted. `notes` reads the corpus again."""
        with closing(PatientStore()) as store:
            store.add_values((_KNOWN + patient, value) for patient, value in self.known or ())
            votes, met = self._remember(store, run.results(shards, self.first), iter(notes()))
            if self.known is not None and self.report.without_known and not met:
                raise InputError("none of the notes' patients is in the file of known identifiers")
            redactor = replace(self.redactor, day_first_votes=votes)
            calls = (partial(_second, redactor, items) for items in _items(store, notes()))
            # The key stays on this machine.
            for results in replace(run.workers, scheduler=None).run(calls):
                for original_id, note, removed, risk, leaks in results:
                    self.report.add(note, removed, risk)
                    self.report.leaks += [leaks] if leaks else []
                    yield original_id, note
        self.report.bad_records = run.summary.bad_count

    def _remember(
        self, store: PatientStore, results: Iterable[tuple[str, Any]], notes: Iterator[Document]
    ) -> tuple[int, int]:
        """Returns the votes for days before months, and how many notes' patients are known."""
        votes = met = 0
        for name, first in results:
            if (note := next((each for each in notes if each.id == name), None)) is None:
                raise InputError("the corpus changed while it was being read")
            listed = store.values(_KNOWN + patient_key(note.group or note.id))
            own = known_in(note, self.identifier_columns, self.redactor.carried)
            found = values_in(note.text, _identifiers(first.pop("values")))
            store.add_values((patient_of(note), value) for value in (*listed, *own, *found))
            store.add_note(name, first | {"size": len(note.text)})
            votes, met = votes + first["day_first_votes"], met + bool(listed)
            self.report.without_patient += note.group is None
            self.report.without_known += not listed
            self.report.learned += first["is_learned"]
        return votes, met


def _items(store: PatientStore, notes: Iterable[Document]) -> Iterator[list[_Item]]:
    items, size, values_of = list[_Item](), 0, lru_cache(maxsize=256)(store.values)
    for note in notes:
        if first := store.note(note.id):
            if first["size"] != len(note.text):
                raise InputError("the corpus changed while it was being read")
            items.append(_Item(note, first, values_of(patient_of(note))))
            if (size := size + len(note.text) + 200) >= SHARD_BYTES:
                yield items
                items, size = [], 0
    yield items


def _second(redactor: Redactor, items: Sequence[_Item]) -> list[_Result]:
    patient_from, results = lru_cache(maxsize=256)(Patient), []
    for note, first, values in items:
        found, leaks = _identifiers(first["found"]), None
        new, removed = redactor.redact(note, found, patient_from(values))
        if true := _identifiers(first["true"]):  # as if nobody had labelled anything
            unaided = Patient([each for each in values if each.layer is not Layer.LABELLED])
            own = (each for each in found if each.layer is not Layer.LABELLED)
            leaks = leaks_in(
                note.text, true, second_reading(note.text, own, unaided, keep_list(redactor.keep))
            )
        risk = first["doubt"] + suspects_in(note.text, removed)
        results.append(_Result(note.id, jsonl.as_object(new), removed, risk, leaks))
    return results


def _identifiers(rows: Iterable[Sequence[Any]]) -> list[Identifier]:
    return [Identifier(a, b, label, Kind(kind), Layer(layer)) for a, b, label, kind, layer in rows]
