"""What `--model` names: a folder, a project's download, or an outside model."""

import hashlib
import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Self

from cqaal.console import warn
from cqaal.corpus import Document, Findings
from cqaal.corpus.formats.sources import open_file
from cqaal.corpus.holdout import with_relatives_set_aside
from cqaal.corpus.schema import Schema
from cqaal.errors import InputError
from cqaal.findings.assertion import ASSERTION, with_assertions
from cqaal.findings.components import Components
from cqaal.findings.extractor import Extractor
from cqaal.findings.interface import Found
from cqaal.sources.interface import (
    LANGUAGE_MODEL,
    Brief,
    LabelMap,
    Source,
    is_model,
    prompt_examples,
)
from cqaal.taggers import Example, Tagger
from cqaal.taggers.published import PublishedTagger, model_folder
from cqaal.taggers.storage import TAGGER
from cqaal.taggers.tagger import CrfTagger

_RULES = "assertion-rules"

Finder = Callable[[Sequence[Document]], Sequence[Found | None]]
"""Gives `None` for a note that it failed on, or that has no entities to go by."""


@dataclass(frozen=True, slots=True)
class OutsideOptions:
    label_map: str | None = None
    labels: str | None = None
    guidelines: Path | None = None
    examples: Sequence[Document] = field(default=(), hash=False)


@dataclass(frozen=True, slots=True)
class Model:
    name: str  # for `predicted_by`
    version: str  # which also tells two trainings apart
    find: Finder
    attributes: tuple[str, ...] = ()
    tagger: Tagger | None = None  # unless it is an outside model

    @property
    def is_light(self) -> bool:
        """Whether every core can have a copy. Torch has threads of its own."""
        own = self.tagger.tagger if isinstance(self.tagger, PublishedTagger) else self.tagger
        if isinstance(own, CrfTagger):
            return own.is_light
        return not is_model(self.name)


@dataclass(frozen=True, slots=True)
class ModelChoice:
    """All that another process needs to open the same model."""

    place: str | None = field(repr=False)  # a run can resume with the model in another place
    checksum: str = ""
    outside: OutsideOptions = OutsideOptions()
    with_confidences: bool = True
    given_entities: bool = False  # each note keeps its own, and gets only their details
    with_rules: bool = False  # for assertion, unless the model has learned it
    run: str = field(default="", repr=False)  # an outside model is opened anew for each

    @classmethod
    def of(cls, name: str | None, outside: OutsideOptions | None = None, **choices: Any) -> Self:
        outside = outside or OutsideOptions()
        if name is None or is_model(name):
            return replace(cls(name, name or "", outside, **choices), run=secrets.token_hex(8))
        if outside != OutsideOptions():
            raise InputError(
                "--map, --labels, --guidelines and --examples are for hf: and llm: models"
            )
        return cls(str(Path(name).absolute()), _checksum(Path(name)), **choices)

    @classmethod
    @lru_cache(maxsize=2)
    def cached(cls, name: str) -> "ModelChoice":
        """For a caller that names its model with every batch."""
        return cls.of(name)

    def open(self) -> Model:
        """Once in each process."""
        return _open(self)


def model_name(path: Path) -> str:
    """The rest of the path is no business of whoever gets the output."""
    return path.resolve().name.strip() or "model"


@lru_cache(maxsize=2)
def _open(choice: ModelChoice) -> Model:
    components = Components()
    if choice.place is None:
        model = Model(_RULES, _RULES, partial(_given, components))
    elif is_model(choice.place):
        model = Model(choice.place, choice.place, _outside_finder(choice.place, choice.outside))
    else:
        model, components = _saved(Path(choice.place), choice)
    if choice.given_entities:
        model = replace(model, find=partial(_given, components))
    wants_rules = choice.with_rules or (choice.given_entities and not components.parts)
    if wants_rules and not any(each.is_assertion for each in components.attributes):
        attributes = (*model.attributes, ASSERTION.name)
        return replace(model, find=partial(_with_rules, model.find), attributes=attributes)
    return model


def _saved(path: Path, choice: ModelChoice) -> tuple[Model, Components]:
    extractor = Extractor.load(path)
    if _checksum(path) != choice.checksum:
        raise InputError(f"{path}: is not the model that this run began with")
    tagger, name = extractor.tagger, model_name(path)
    names = (
        (tagger.name,) * 2
        if isinstance(tagger, PublishedTagger)
        else (name, f"{name}@{choice.checksum}")
    )

    def find(notes: Sequence[Document]) -> list[Found]:
        texts = [note.text for note in notes]
        return extractor.find(texts, with_confidences=choice.with_confidences)

    attributes = tuple(each.name for each in extractor.components.attributes)
    return Model(*names, find, attributes, tagger), extractor.components


def _checksum(path: Path) -> str:
    """Each description holds the checksum of its weights."""
    with model_folder(path) as folder:
        is_model_folder = any(folder.glob(TAGGER.description)) or any(
            folder.glob("dictionary.json")
        )
        files = sorted(folder.rglob("*.json")) if is_model_folder else []
        return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:8]


def _given(components: Components, notes: Sequence[Document]) -> list[Found | None]:
    texts, given = [note.text for note in notes], [note.marked for note in notes]
    made = components.complete(texts, [each or Findings() for each in given])
    return [
        Found(each.findings, {}) if own else None for own, each in zip(given, made, strict=True)
    ]


def _with_rules(find: Finder, notes: Sequence[Document]) -> list[Found | None]:
    schema = Schema((ASSERTION,))
    return [
        found and found._replace(findings=with_assertions(note.text, found.findings, schema))
        for note, found in zip(notes, find(notes), strict=True)
    ]


def _outside_finder(name: str, outside: OutsideOptions) -> Finder:
    from cqaal.settings import load_settings
    from cqaal.sources.catalogue import Sources

    sources = Sources(load_settings(label_map=outside.label_map))
    brief = _brief(outside, sources.label_map, is_prompted=name.startswith(LANGUAGE_MODEL))
    sources.check(name, brief)
    return partial(_asked, name, sources.open(name), brief)


def _asked(
    name: str, source: Source, brief: Brief, notes: Sequence[Document]
) -> list[Found | None]:
    found = [source.mark(note.text, brief) for note in notes]
    for cause, count in Counter(each.failure for each in found if each.failure).items():
        warn(f"{name}: notes left unmarked because {cause}: {count}")
    return [
        None
        if e.failure
        else Found(Findings(e.spans), dict(zip(e.spans, e.confidences, strict=True)))
        for e in found
    ]


def _brief(outside: OutsideOptions, label_map: LabelMap, *, is_prompted: bool) -> Brief:
    notes = [note for note in with_relatives_set_aside(outside.examples) if note.role is None]
    examples = [Example(note.text, note.spans) for note in notes if note.spans]
    labels = [label.strip() for label in (outside.labels or "").split(",") if label.strip()]
    if is_prompted and not labels:
        labels = sorted({span.label for each in examples for span in each.spans})
    guidelines = ""
    if outside.guidelines:
        with open_file(outside.guidelines) as source:
            guidelines = source.read()
    titles = {label: label for label in labels}
    return Brief(titles, label_map, guidelines, prompt_examples(examples))
