"""The privacy officer's report. It holds counts and new ids, and no word of any note."""

import heapq
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import regex

from cqaal.corpus.formats.writing import write_objects, write_parts
from cqaal.deidentification.detection import WITHOUT_A_MODEL
from cqaal.deidentification.kinds import Identifier, Kind, Layer
from cqaal.deidentification.leaks import Leaks, Measurement, Share
from cqaal.deidentification.names import is_listed
from cqaal.deidentification.redaction import REPLACEMENTS, Redactor
from cqaal.messages import as_code

TO_CHECK = 50  # notes
_SUSPECT = regex.compile(
    r"(?<=[\p{Ll},] )\p{Lu}\p{Ll}{2,}|\b(?P<lower>\p{Ll}{5,})\b|(?<![\d.,])\d{5,}"
)
_LEFT_IN = (
    "Redaction misses some identifiers, and a note with none left may still describe someone."
)


def suspects_in(text: str, removed: Iterable[Identifier]) -> float:
    """Capitals in a sentence, listed names and long numbers that are left."""
    gone = {at for each in removed for at in range(each.start, each.end)}
    left = (match for match in _SUSPECT.finditer(text) if match.start() not in gone)
    return sum(is_listed(m[0]) * (0.1 if m["lower"] else 1) + 0.3 * (not m["lower"]) for m in left)


@dataclass
class Report:
    settings: Mapping[str, Any]
    notes: int = 0
    without_patient: int = 0
    without_known: int = 0  # notes whose patient the hospital's file lacks
    learned: int = 0  # labelled notes that the model was trained on, and so cannot be judged by
    bad_records: int = 0
    removed: Counter[tuple[Kind, Layer]] = field(default_factory=Counter)
    leaks: list[Leaks] = field(default_factory=list)
    _riskiest: list[tuple[float, int, dict[str, Any]]] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        redactor: Redactor,
        model: str | None,
        threshold: float,
        *,
        has_key: bool,
        has_known: bool,
    ) -> "Report":
        return cls(
            {
                "model": model,
                "threshold": threshold if model else None,
                "replaced_with": redactor.style,
                "stable_pseudonyms": has_key,
                "known_identifiers": has_known,
                "own_kept_terms": len(redactor.keep),
                "columns_passed_on": list(redactor.carried),
            }
        )

    def write(self, path: Path) -> None:
        """With the notes to check beside it, as tasks for Label Studio."""
        is_json = path.suffix.lower() == ".json"
        write_parts([self.as_json() if is_json else self.as_markdown()], path)
        tasks = (_as_task(note) for note in self.to_check)
        write_objects(tasks, "label-studio", path.with_name(f"{path.stem}.tasks.json"))

    def add(self, note: dict[str, Any], removed: Iterable[Identifier], risk: float) -> None:
        self.notes += 1
        self.removed.update((each.kind, each.layer) for each in removed)
        keep = heapq.heappush if len(self._riskiest) < TO_CHECK else heapq.heappushpop
        keep(self._riskiest, (risk, -self.notes, note))

    @property
    def to_check(self) -> list[dict[str, Any]]:
        """The redacted notes that are most likely to hide a miss, the likeliest first."""
        return [note for *_, note in sorted(self._riskiest, reverse=True)]

    def as_json(self) -> str:
        by_kind = {k: {la: n for la in Layer if (n := self.removed[k, la])} for k in Kind}
        measured = Measurement.of(self.leaks) if self.leaks else None
        content = {
            "settings": self.settings,
            "notes": self.notes,
            "notes_without_patient": self.without_patient,
            "notes_without_known_identifiers": self.without_known,
            "bad_records": self.bad_records,
            "removed": {kind: layers for kind, layers in by_kind.items() if layers},
            "cannot_find": [] if self.settings["model"] else WITHOUT_A_MODEL,
            "labelled_notes_that_the_model_learned": self.learned,
            "measured": measured
            and {
                **{
                    name: share._asdict()
                    for name, share in zip(_MEASURES, measured[:4], strict=True)
                },
                "by_kind": {k: {"leaked": a, "of": b} for k, (a, b) in measured.by_kind.items()},
            },
            "to_check": [note["id"] for note in self.to_check],
        }
        return json.dumps(content, ensure_ascii=False, indent=1) + "\n"

    def as_markdown(self) -> str:
        return "\n".join(
            [*self._setting(), *self._removals(), *self._measured(), *self._checks(), ""]
        )

    def _setting(self) -> Iterator[str]:
        yield from ("# De-identification report", "", _LEFT_IN, "", "| Setting | |", "|---|---|")
        for name, value in self.settings.items():
            yield f"| {name.replace('_', ' ').capitalize()} | {_shown(value)} |"
        yield from (
            "",
            f"- Notes: {self.notes:,}",
            f"- Bad records, left out: {self.bad_records:,}",
        )
        yield f"- Notes with no patient, each of which was read by itself: {self.without_patient:,}"
        yield f"- Notes whose patient is in no file of known identifiers: {self.without_known:,}"
        if not self.settings["model"]:
            yield from ("", "No model was used, so these were **not found**:", "")
            yield from (f"- {each}" for each in WITHOUT_A_MODEL)

    def _removals(self) -> Iterator[str]:
        yield from (
            "",
            "## What was removed",
            "",
            "Each is counted for the first layer that found it.",
            "",
        )
        yield from (f"| Kind | {' | '.join(Layer)} | All |", "|---|" + "--:|" * (len(Layer) + 1))
        for kind in Kind:
            if any(counts := [self.removed[kind, layer] for layer in Layer]):
                yield f"| {kind} | {' | '.join(f'{n:,}' for n in (*counts, sum(counts)))} |"

    def _measured(self) -> Iterator[str]:
        yield from ("", "## What leaks", "")
        if self.learned:
            yield f"Left out, since the model was trained on them: {self.learned:,}."
        if not self.leaks:
            yield "**Not measured.** That needs notes whose identifiers are labelled,"
            yield "and that the model has not learned."
            return
        measured = Measurement.of(self.leaks)
        yield f"On {len(self.leaks):,} labelled notes, redacted as if they had no labels."
        yield "The figures hold for other notes only if these are a random sample of them."
        yield from ("", "| | Count | Share | 95% interval |", "|---|--:|--:|--:|")
        yield from map(_row, _MEASURES.values(), measured[:4])
        yield from ("", "| Kind | Leaked | Of |", "|---|--:|--:|")
        yield from (f"| {kind} | {a:,} | {b:,} |" for kind, (a, b) in measured.by_kind.items())

    def _checks(self) -> Iterator[str]:
        yield from ("", "## Notes for a person to check", "")
        yield "These have the most capitals, listed names, long numbers and doubtful words left."
        yield from (
            "Their tasks are in the file beside this one. Guard it, since it may hold a miss.",
            "",
        )
        yield from (f"{number}. `{note['id']}`" for number, note in enumerate(self.to_check, 1))


_MEASURES = {
    "leaked_identifiers": "Identifiers of which any part is left",
    "leaking_notes": "Notes with such an identifier",
    "recall": "Identifiers' characters that are removed",
    "precision": "Removed characters that are an identifier's",
}


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    words = value if isinstance(value, list) else [] if value is None else [value]
    return ", ".join(as_code(str(word)) for word in words) or "None"


def _as_task(note: dict[str, Any]) -> dict[str, Any]:
    spans = note.get(REPLACEMENTS, note.get("spans"))
    return {"id": note["id"], "text": note["text"], "spans": spans, "predicted_by": "redaction"}


def _row(title: str, share: Share) -> str:
    count, interval = f"{share.part:,} of {share.whole:,}", f"{share.low:.1f} to {share.high:.1f}"
    return f"| {title} | {count} | {share.percent:.1f}% | {interval} |"
