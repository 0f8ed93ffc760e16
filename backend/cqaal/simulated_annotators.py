"""Simulated annotators: people with a rate, a pace, and their own ways of being wrong."""

import random
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cqaal.corpus import Document, Entity, Findings, Span, Spans
from cqaal.corpus.schema import Schema
from cqaal.corpus.spans import disputes, without_overlaps
from cqaal.corpus.tokens import count_tokens, tokenize
from cqaal.planning.team import Annotator

SECONDS_PER_TASK, SECONDS_PER_TOKEN, SECONDS_PER_ENTITY = 10.0, 0.3, 3.0
# Saved by a right mark, and lost to a wrong one. Lingren et al. (2014) measured 14 to 21% of a
# note's time, which on real corpora is about this much for each entity.
SECONDS_PER_MARK = 1.5
_TIME_SPREAD = 0.2  # of the logarithm of one task's time


def usual_seconds(note: Document, shown: Spans = ()) -> float:
    """For a note whose `spans` are the truth."""
    right = len(set(shown).intersection(note.spans or ()))
    unaided = SECONDS_PER_TOKEN * count_tokens(note.text) + SECONDS_PER_ENTITY * len(
        note.spans or ()
    )
    return SECONDS_PER_TASK + unaided + SECONDS_PER_MARK * (len(shown) - 2 * right)


@dataclass(frozen=True, slots=True)
class Errors:
    """The chance of each fault, for each true entity."""

    missed: float = 0.0
    spurious: float = 0.0
    mistyped: float = 0.0
    misbounded: float = 0.0


class SimulatedWork(NamedTuple):
    spans: Spans
    seconds: float


@dataclass(frozen=True, slots=True)
class SimulatedAnnotator:
    """Forms an opinion of a note by spoiling its true answer, then meets the pre-annotation.

    The `habitual` share of the faults is tied to the mention, so it recurs in every note; the rest
    falls at random. Faults are `specialty_errors` times as likely on the `specialties` (labels) and
    on the notes in `home_ground` (ids), and `decline` times as likely after `declines_after` tasks.
    Nobody spoils a right pre-annotation by a random slip. Wherever else it differs from their
    opinion, they leave it as it is with the chance `acceptance`. On a note with no marks they go by
    their opinion, unless that chance is 1: such a person only presses Submit.
    """

    terms: Annotator
    labels: tuple[str, ...]
    errors: Errors = Errors()
    habitual: float = 0.5
    pace: float = 1.0
    acceptance: float = 0.1
    specialties: frozenset[str] = frozenset()
    home_ground: frozenset[str] = field(default=frozenset(), repr=False)
    specialty_errors: float = 0.2
    declines_after: int | None = None
    decline: float = 1.0
    seed: int = 0

    @property
    def name(self) -> str:
        return self.terms.name

    def annotate(self, note: Document, shown: Spans = (), tasks_done: int = 0) -> SimulatedWork:
        """Label a note whose `spans` are the truth. The same inputs give the same answer."""
        luck = random.Random(f"{self.seed} {self.name} {note.id}")
        noise = luck.lognormvariate(-(_TIME_SPREAD**2) / 2, _TIME_SPREAD)
        seconds = self.pace * usual_seconds(note, shown) * noise
        tired = self.declines_after is not None and tasks_done >= self.declines_after
        opinion = without_overlaps(self._opinion(note, set(shown), luck, tired))
        unaided = not shown and self.acceptance < 1
        spans = opinion if unaided else self._corrected(shown, opinion, luck)
        return SimulatedWork(spans, seconds)

    def detail(self, note: Document, spans: Spans, schema: Schema) -> Findings:
        """Their spans, with the true details. Each may be missed, or a choice mistyped."""
        luck = random.Random(f"{self.seed} {self.name} {note.id} details")

        def spoiled(entity: Entity) -> Entity:
            attributes = dict(entity.attributes)
            for control in schema.attributes:
                if control.name in attributes and luck.random() < self.errors.mistyped:
                    attributes[control.name] = luck.choice([*control.choices] or [""])
            codes = tuple(code for code in entity.codes if luck.random() >= self.errors.missed)
            return replace(entity, attributes=attributes, codes=codes)

        if schema.is_flat or note.answer is None:
            return Findings(spans)
        true = schema.learnable(note.answer).with_spans(spans)
        relations = [each for each in true.relations if luck.random() >= self.errors.missed]
        return Findings.of(map(spoiled, true.entities), relations)

    def _opinion(
        self, note: Document, shown: set[Span], luck: random.Random, tired: bool
    ) -> Iterator[Span]:
        tokens = [(start, end) for start, end in tokenize(note.text).tolist()]
        for span in note.spans or ():
            scale = self.decline if tired else 1.0
            if span.label in self.specialties or (note.parent or note.id) in self.home_ground:
                scale *= self.specialty_errors
            habit = random.Random(f"{self.seed} {self.name} {note.text[span.start : span.end]}")
            if habit.random() < self.habitual:
                yield from self._spoiled(span, tokens, scale, habit)
            elif span in shown:
                yield span
            else:
                yield from self._spoiled(span, tokens, scale, luck)

    def _spoiled(
        self, span: Span, tokens: Sequence[tuple[int, int]], scale: float, source: random.Random
    ) -> Iterator[Span]:
        missed, spurious, mistyped, misbounded = (source.random() for _ in range(4))
        first, after = (bisect_left(tokens, (edge, 0)) for edge in (span.start, span.end))
        later = tokens[after : after + 3]
        if spurious < scale * self.errors.spurious and len(later) == 3:
            yield Span(later[1][0], later[2][1], source.choice(self.labels))
        if missed < scale * self.errors.missed:
            return
        others = [label for label in self.labels if label != span.label]
        if mistyped < scale * self.errors.mistyped and others:
            span = span._replace(label=source.choice(others))
        if misbounded < scale * self.errors.misbounded:
            if after - first > 1 and source.random() < 0.5:
                span = span._replace(start=tokens[first + 1][0])
            elif later:
                span = span._replace(end=later[0][1])
        yield span

    def _corrected(self, shown: Spans, opinion: Spans, luck: random.Random) -> Spans:
        """Settle each run of overlapping spans on which the two differ, for one or the other."""
        kept = set(shown) & set(opinion)
        for dispute in disputes(shown, opinion):
            kept |= set(dispute) & set(shown if luck.random() < self.acceptance else opinion)
        return tuple(sorted(kept))


def ready_team(
    names: Sequence[str], labels: Sequence[str], seed: int = 0
) -> tuple[SimulatedAnnotator, ...]:
    """Three people by these names: a dear expert, a specialist, and a cheap and careless one."""
    expert, specialist, careless = names
    person = SimulatedAnnotator(Annotator(expert, 90), tuple(labels), seed=seed)
    return (
        replace(person, errors=Errors(0.015, 0.01, 0.005, 0.01), acceptance=0.05),
        replace(
            person,
            terms=Annotator(specialist, 55),
            errors=Errors(0.05, 0.02, 0.02, 0.03),
            specialties=frozenset(labels[::2]),
            acceptance=0.15,
        ),
        replace(
            person,
            terms=Annotator(careless, 30),
            errors=Errors(0.15, 0.06, 0.06, 0.1),
            pace=0.8,
            acceptance=0.2,
        ),
    )
