"""What a labelling interface asks for beyond spans, in the terms of Label Studio's config."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from cqaal.corpus.entities import Attributes, Entity, Findings, Value
from cqaal.corpus.facts import as_words

SAME_ENTITY = "same-entity"
"""The relation that joins the parts of one entity, since Label Studio has no such region."""
PATH_STEP = " > "
"""Stands between the levels of a taxonomy, in an attribute's value."""

_CODE_NAME = re.compile(
    r"(?i)(^|[\W_])(codes?|coding|c[oó]digos?|concepts?|cui|icd\w*|cie\d*|snomed\w*|sct(id)?|umls"
    r"|mesh|rxnorm|loinc|atc|hpo|meddra|normali[sz]ation)($|[\W_])|编码|代码|編碼"
)


def names_a_code(name: str) -> bool:
    return _CODE_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)) is not None


@dataclass(frozen=True, slots=True)
class Control:
    """One question about each entity, or about the whole note."""

    name: str
    tag: str = "choices"  # in lower case, which is also the `type` of its results
    per_region: bool = True
    choices: Mapping[str, str] = field(default_factory=dict)  # each one's title, by stored name
    multiple: bool = False
    labels: tuple[str, ...] | None = None  # the entity types that it is shown for, if not all

    @property
    def holds_codes(self) -> bool:
        is_text = self.tag in ("choices", "taxonomy", "textarea")
        return self.per_region and is_text and names_a_code(self.name)

    @property
    def is_learned(self) -> bool:
        return self.holds_codes or (self.per_region and self.tag in ("choices", "taxonomy"))

    def applies_to(self, label: str) -> bool:
        return self.labels is None or label in self.labels

    def path_of(self, code: str) -> str | None:
        """The choice that stands for a code, or the code itself where any may be entered."""
        paths = (path for path in self.choices if path.rpartition(PATH_STEP)[2] == code)
        return next(paths, None) if self.choices else code

    def spelled(self, value: Value) -> Value:
        """Under the stored names of its choices."""
        if not self.choices:
            return value
        names = tuple(stored_name(self.choices, word) for word in as_words(value))
        return names[0] if len(names) == 1 else names

    def offers(self, value: Value) -> bool:
        return not self.choices or self.choices.keys() >= set(as_words(value))


@dataclass(frozen=True, slots=True)
class Schema:
    controls: tuple[Control, ...] = ()
    relations: Mapping[str, str] = field(default_factory=dict)  # each one's title, by name
    label_controls: Mapping[str, str] = field(default_factory=dict)  # each label's <Labels>
    text_name: str = "text"

    @property
    def is_flat(self) -> bool:
        return not (self.controls or self.relations or len(set(self.label_controls.values())) > 1)

    @property
    def attributes(self) -> list[Control]:
        """Of entities."""
        return [each for each in self.controls if each.per_region and not each.holds_codes]

    @property
    def note_attributes(self) -> list[Control]:
        return [each for each in self.controls if not each.per_region]

    @property
    def codes(self) -> list[Control]:
        return [each for each in self.controls if each.holds_codes]

    @property
    def linked_by(self) -> list[str]:
        """The relations between entities, as against the one between the parts of an entity."""
        return [name for name in self.relations if name != SAME_ENTITY]

    def control(self, name: str) -> Control | None:
        return next((each for each in self.controls if each.name == name), None)

    def code_control(self, code: str, label: str) -> Control | None:
        """One that lists the code, or else one that takes any."""
        able = [each for each in self.codes if each.applies_to(label) and each.path_of(code)]
        return max(able, key=lambda each: bool(each.choices), default=None)

    def spelled(self, findings: Findings) -> Findings:
        """With each choice and relation that is given by its title under its stored name."""
        if not findings.detailed:
            return findings
        return Findings.of(
            (replace(e, attributes=self._spelled(e.attributes)) for e in findings.entities),
            (r._replace(label=stored_name(self.relations, r.label)) for r in findings.relations),
            self._spelled(findings.note_attributes),
        )

    def learnable(self, findings: Findings) -> Findings:
        """Only the details that a model may learn and the interface can show."""
        if not findings.detailed:
            return findings
        relations = (each for each in findings.relations if each.label in self.relations)
        return Findings.of(map(self._learnable, findings.entities), relations)

    def _spelled(self, attributes: Attributes) -> Attributes:
        names = {each.name: each.name for each in self.controls}
        spelled = {}
        for name, value in attributes.items():
            control = self.control(stored_name(names, name))
            if control and (control.name == name or control.name not in attributes):
                spelled[control.name] = control.spelled(value)
            else:
                spelled[name] = value
        return spelled

    def _learnable(self, entity: Entity) -> Entity:
        attributes = {
            each.name: value
            for each in self.attributes
            if each.is_learned and each.applies_to(entity.label)
            if (value := entity.attributes.get(each.name)) is not None and each.offers(value)
        }
        codes = tuple(code for code in entity.codes if self.code_control(code, entity.label))
        return replace(entity, attributes=attributes, codes=codes)


def stored_name(titles: Mapping[str, str], word: str) -> str:
    """The name with this title, or that differs only in case. An unknown word stays as it is."""
    if word in titles:
        return word
    folded = word.casefold()
    alike: Iterable[str] = (
        name for name, title in titles.items() if folded in (name.casefold(), title.casefold())
    )
    return next(iter(alike), word)
