"""An entity's attributes, each from the words around it. Assertion starts from the cue rules."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from cqaal.corpus.entities import Entity, Value
from cqaal.corpus.formats.regions import COMMENT
from cqaal.corpus.schema import Control
from cqaal.findings.assertion import (
    ASSERTION,
    PRESENT,
    STATUSES,
    Scope,
    choices_by_status,
    scopes,
    status_of,
)
from cqaal.findings.classifier import Classifier, Features
from cqaal.findings.context import Context
from cqaal.findings.interface import Annotated

_PENALTY = 0.3
_RULE_WEIGHT = 3.0  # the log odds of the rules' answer, before any label
_MOST_VALUES = 100
_OPTIONAL = 0.25  # left blank this often, an attribute's blank is an answer
_WINDOW = 10


@dataclass(frozen=True, slots=True)
class AttributeModel:
    name: str
    labels: tuple[str, ...] | None  # the entity types that have it, if not all
    values: tuple[Value | None, ...]  # `None` leaves it blank
    classifier: Classifier

    @classmethod
    def fit(cls, control: Control, notes: Sequence[tuple[Context, Annotated]]) -> Self | None:
        """`None` while there is neither a label nor a rule to go by."""
        name = control.name
        users = [
            note for _, note in notes if any(name in e.attributes for e in note.findings.entities)
        ]
        entities = [entity for note in users for entity in note.findings.entities]
        answers = [e.attributes.get(name) for e in entities if control.applies_to(e.label)]
        given = Counter(value for value in answers if value is not None)
        is_flag = len(control.choices or given) == 1
        is_optional = is_flag or answers.count(None) > _OPTIONAL * len(answers)
        words = [*control.choices, *(value for value in given if isinstance(value, str))]
        rules = choices_by_status(name, words)
        if not (given or rules):
            return None
        blank = [None] * (is_optional or (bool(rules) and PRESENT not in rules))
        values = tuple(dict.fromkeys([*blank, *rules.values(), *sorted(given, key=repr)]))
        cases = [
            (features, values.index(value), note.weight)
            for context, note in notes
            for entity, features in _described(context, note.findings.entities, rules)
            if control.applies_to(entity.label) and (value := entity.attributes.get(name)) in values
        ]
        prior = {
            (f"rule={status}", values.index(rules.get(status))): _RULE_WEIGHT
            for status in ({PRESENT, *rules} if rules else ())
        }
        return cls(
            name, control.labels, values, Classifier.fit(cases, len(values), _PENALTY, prior)
        )

    @property
    def rules(self) -> dict[str, str]:
        return choices_by_status(self.name, [each for each in self.values if isinstance(each, str)])

    @property
    def is_assertion(self) -> bool:
        return self.name == ASSERTION.name or bool(self.rules)

    def predict(
        self, context: Context, entities: Sequence[Entity]
    ) -> Iterator[tuple[int, Value | None, float]]:
        """The position, value and probability of each entity that has this attribute."""
        cases = {
            position: features
            for position, (entity, features) in enumerate(_described(context, entities, self.rules))
            if self.labels is None or entity.label in self.labels
        }
        for position, row in zip(
            cases, self.classifier.probabilities([*cases.values()]), strict=True
        ):
            yield position, self.values[row.argmax()], float(row.max())


def controls_in(notes: Sequence[Annotated]) -> list[Control]:
    """The attributes of a corpus that are choices. Free text and measurements rarely repeat."""
    values: dict[str, Counter[Value]] = {}
    labels: dict[str, set[str]] = {}
    for entity in (entity for note in notes for entity in note.findings.entities):
        for name, value in entity.attributes.items():
            values.setdefault(name, Counter())[value] += 1
            labels.setdefault(name, set()).add(entity.label)
    return [
        Control(name, labels=tuple(sorted(labels[name])))
        for name, counts in sorted(values.items())
        if name != COMMENT
        if len(counts) <= min(max(counts.total() / 2, len(STATUSES) + 1), _MOST_VALUES)
    ]


def _described(
    context: Context, entities: Sequence[Entity], rules: dict[str, str]
) -> Iterator[tuple[Entity, Features]]:
    for entity, found in zip(entities, scopes(context, entities), strict=True):
        rule = [f"rule={status_of(found, rules)}"] * bool(rules)
        yield entity, [*rule, *_features(context, entity, found)]


def _features(context: Context, entity: Entity, found: Sequence[Scope]) -> Iterator[str]:
    tokens = context.tokens(entity)
    words = context.words[tokens.start : tokens.stop]
    before, after = context.before(tokens, _WINDOW), context.after(tokens, _WINDOW)
    yield from ("bias", f"label={entity.label}")
    for word in words:
        yield from (f"word={word}", f"prefix={word[:2]}", f"suffix={word[-3:]}")
    for side, near in ("before", before), ("after", after):
        yield from (f"{side}{place}={word}" for place, word in enumerate(near[:2]))
        yield f"{side}01={' '.join(near[:2])}"
        yield from (f"{side}<4={word}" for word in near[:4])
    yield from (f"before={word}" for word in before)
    for cue, distance, path in found:
        kind, band = f"{cue.side} {cue.status}", distance.bit_length()
        yield from (f"reach={kind} {band}", f"cue={cue.side} {cue.words} {distance > 2}")
        yield from (f"path={kind} {path}", f"first={kind} {path.partition(' ')[0]}")
        yield f"next={kind} {' '.join(after[:1])}"
