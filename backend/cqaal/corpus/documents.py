"""Notes and the entities marked in them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from cqaal.corpus.entities import Findings
from cqaal.corpus.spans import Spans


class Holdout(StrEnum):
    """A role that keeps a note from being trained on or planned."""

    EVALUATION = "evaluation"
    GOLD = "gold"  # drawn for a gold set that is not yet split
    SET_ASIDE = "set-aside"  # has the text or the patient of an evaluation or gold note
    WITHDRAWN = "withdrawn"  # by a manager, before anybody labelled it


@dataclass(frozen=True, slots=True)
class Document:
    """One note and all that is known about it.

    `spans` is the trusted answer: `None` means there is none, and `()` means "no entities".
    `annotations` and `seconds` hold what each person marked and how long they took. `group`
    names the patient, `eligible` limits who may be given the note, and `extra` keeps the
    other keys of the file that it came from.

    `untrusted` holds spans that no person decided on, in place of `spans`: the output of the
    model `predicted_by`, or without one an unsettled merge of the annotations.

    Those three are flat views. Where there is more to say, `findings` has the whole of `spans` or
    `untrusted`, and `findings_by` that of each annotation. Read them through `answer`, `marked`
    and `opinions`, which pass over any whose flat view has since been replaced.

    A passage is a note with a `parent`, the id of the note in which it starts at `offset`. Labels
    that cover only a part of a note are never its own: it holds them in `passages`.
    """

    id: str
    text: str = field(repr=False)
    spans: Spans | None = None
    annotations: Mapping[str, Spans] = field(default_factory=dict)
    seconds: Mapping[str, float] = field(default_factory=dict)
    group: str | None = None
    eligible: tuple[str, ...] | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False)
    role: Holdout | None = None
    untrusted: Spans | None = None
    predicted_by: str | None = None
    findings: Findings | None = None
    findings_by: Mapping[str, Findings] = field(default_factory=dict)
    parent: str | None = None
    offset: int = 0
    passages: tuple["Document", ...] = ()

    @property
    def answer(self) -> Findings | None:
        """The whole trusted answer."""
        return None if self.spans is None else _whole(self.spans, self.findings)

    @property
    def marked(self) -> Findings | None:
        """The whole trusted answer, or else the whole of `untrusted`."""
        spans = self.untrusted if self.spans is None else self.spans
        return None if spans is None else _whole(spans, self.findings)

    @property
    def opinions(self) -> dict[str, Findings]:
        """Each person's whole annotation."""
        pairs = self.annotations.items()
        return {name: _whole(spans, self.findings_by.get(name)) for name, spans in pairs}

    @property
    def best_spans(self) -> Spans | None:
        """The trusted answer, or else an unsettled merge. Never a model's output."""
        return self.untrusted if self.spans is None and not self.predicted_by else self.spans

    @property
    def is_labelled(self) -> bool:
        return self.spans is not None or bool(self.annotations)

    def allows(self, annotator: str) -> bool:
        """Whether the note may be given to this person."""
        return self.eligible is None or annotator in self.eligible

    def with_answer(self, answer: Findings | None) -> "Document":
        return replace(self, spans=answer.spans if answer else None, findings=_if_detailed(answer))

    def with_untrusted(self, found: Findings | None, by: str | None = None) -> "Document":
        """With a merge, or the output of the model `by`, in place of any answer."""
        spans, findings = found.spans if found else None, _if_detailed(found)
        note = replace(self, passages=()) if found else self
        return replace(note, spans=None, untrusted=spans, predicted_by=by, findings=findings)

    def with_opinions(self, opinions: Mapping[str, Findings]) -> "Document":
        return replace(
            self,
            annotations={name: each.spans for name, each in opinions.items()},
            findings_by={name: each for name, each in opinions.items() if each.detailed},
        )


def _whole(spans: Spans, findings: Findings | None) -> Findings:
    return findings if findings and findings.spans == spans else Findings(spans)


def _if_detailed(findings: Findings | None) -> Findings | None:
    return findings if findings and findings.detailed else None
