"""The components together. On flat data there are none, and they cost nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from cqaal.corpus.entities import Entity, Findings, Mention
from cqaal.corpus.schema import Control
from cqaal.corpus.spans import Span
from cqaal.findings.attributes import AttributeModel, controls_in
from cqaal.findings.codes import CodeModel, Memo, chosen_in
from cqaal.findings.context import Context
from cqaal.findings.interface import Annotated, Completion
from cqaal.findings.nesting import Nesting
from cqaal.findings.relations import RelationModel
from cqaal.findings.terminology import Terminology


@dataclass(frozen=True, slots=True)
class Components:
    nesting: Nesting | None = None
    attributes: tuple[AttributeModel, ...] = ()
    relations: RelationModel | None = None
    codes: CodeModel | None = None

    @classmethod
    def fit(
        cls,
        notes: Sequence[Annotated],
        controls: Sequence[Control] | None = None,
        terminology: Terminology | None = None,
        seed: int = 0,
    ) -> Self:
        """`controls` are the attributes to learn; by default, the choices that the notes have."""
        detailed = [note for note in notes if note.findings.detailed]
        read = [(Context(note.text), note) for note in detailed]
        controls = controls_in(detailed) if controls is None else controls
        chosen = chosen_in(detailed)
        return cls(
            Nesting.fit(notes, seed) if detailed else None,
            tuple(filter(None, (AttributeModel.fit(control, read) for control in controls))),
            RelationModel.fit(read),
            CodeModel(chosen, terminology) if chosen or terminology else None,
        )

    @property
    def parts(self) -> list[str]:
        """What they add, in words."""
        others = {"nested entities": self.nesting, "codes": self.codes, "relations": self.relations}
        return [*(each.name for each in self.attributes), *(k for k, v in others.items() if v)]

    @property
    def terminology(self) -> Terminology | None:
        return self.codes.terminology if self.codes else None

    def with_terminology(self, terminology: Terminology) -> Self:
        return replace(self, codes=CodeModel(self.codes.chosen if self.codes else {}, terminology))

    def complete(self, texts: Sequence[str], given: Sequence[Findings]) -> list[Completion]:
        """The given entities with the components' details in place of any that they had.

        Nested entities are added only to plain spans, since anything more has its own.
        """
        if not self.parts:
            return [Completion(findings.bare()) for findings in given]
        contexts = [Context(text) for text in texts]
        outer = [() if findings.detailed else findings.spans for findings in given]
        inner = self.nesting.predict(contexts, outer) if self.nesting else [{} for _ in texts]
        memo: Memo = {}
        return [self._completed(*each, memo) for each in zip(contexts, given, inner, strict=True)]

    def _completed(
        self,
        context: Context,
        given: Findings,
        nested: dict[Span, float],
        memo: Memo,
    ) -> Completion:
        entities = [*given.bare().entities, *(Entity(*span) for span in nested)]
        entities.sort(key=lambda entity: entity.mention)
        certainty = defaultdict(lambda: 1.0, {Mention(*span): p for span, p in nested.items()})
        for model in self.attributes:
            for position, value, probability in model.predict(context, entities):
                entity = entities[position]
                certainty[entity.mention] *= probability
                if value is not None:
                    attributes = {**entity.attributes, model.name: value}
                    entities[position] = replace(entity, attributes=attributes)
        for position, coding in (
            self.codes.predict(context.text, entities, memo) if self.codes else ()
        ):
            entities[position] = replace(entities[position], codes=coding.codes)
            certainty[entities[position].mention] *= min(coding.similarity, 1.0)
        pairs = list(self.relations.predict(context, entities)) if self.relations else []
        for first, _, _, probability in pairs:
            certainty[first.mention] *= probability
        relations = {relation for _, _, relation, _ in pairs if relation}
        return Completion(Findings.of(entities, relations), dict(certainty), nested)
