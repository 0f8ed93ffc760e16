"""A simulated team as a manager describes it in TOML."""

import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer

from cqaal.corpus import Document
from cqaal.errors import InputError
from cqaal.planning.team import Annotator
from cqaal.simulated_annotators import Errors, SimulatedAnnotator

TOPICS = 4
SHIPPED = Path(__file__).parent / "teams"

Chance = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class _Errors(_Strict):
    missed: Chance = 0
    spurious: Chance = 0
    mistyped: Chance = 0
    misbounded: Chance = 0


class Person(_Strict):
    """`specialties` are labels, by name or by rank from the commonest. `topics` are note kinds."""

    name: str = Field(min_length=1)
    hourly_rate: Positive | None = None
    per_task: Positive | None = None
    capacity: int | None = Field(None, ge=1)
    pace: Positive = 1
    errors: _Errors = _Errors()
    habitual: Chance = 0.5
    acceptance: Chance = 0.2
    specialties: tuple[Annotated[int, Field(ge=1)] | str, ...] = ()
    topics: tuple[Annotated[int, Field(ge=1, le=TOPICS)], ...] = ()
    specialty_errors: Chance = 0.2
    declines_after: int | None = Field(None, ge=0)
    decline: Positive = 4

    @model_validator(mode="after")
    def _has_one_price(self) -> Self:
        if (self.hourly_rate is None) == (self.per_task is None):
            raise ValueError("give either hourly_rate or per_task")
        return self


class Scenario(_Strict):
    description: str = ""
    annotator: tuple[Person, ...] = Field(min_length=1)
    # A real team's file may be the starting point. The simulation sets its own budget.
    currency: str = ""
    budget: float | None = None

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({person.name for person in self.annotator}) < len(self.annotator):
            raise ValueError("two annotators have the same name")
        return self

    @property
    def differs(self) -> bool:
        """Whether there is anything to choose between its people."""
        return len({person.model_copy(update={"name": ""}) for person in self.annotator}) > 1

    def people(self, notes: Sequence[Document], seed: int) -> tuple[SimulatedAnnotator, ...]:
        """The team, set to work on this corpus. The seed picks their habits."""
        counts = Counter(span.label for note in notes for span in note.spans or ())
        labels = tuple(sorted(counts, key=lambda label: (-counts[label], label)))
        topics = _topics(notes) if any(person.topics for person in self.annotator) else {}
        return tuple(
            SimulatedAnnotator(
                Annotator(person.name, person.hourly_rate, person.per_task, person.capacity),
                labels,
                Errors(**person.errors.model_dump()),
                habitual=person.habitual,
                pace=person.pace,
                acceptance=person.acceptance,
                specialties=_specialties(person, labels),
                home_ground=frozenset(
                    key for key, topic in topics.items() if topic in person.topics
                ),
                specialty_errors=person.specialty_errors,
                declines_after=person.declines_after,
                decline=person.decline,
                seed=seed,
            )
            for person in self.annotator
        )


def shipped_teams() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def read_scenario(name: str) -> Scenario:
    """The team in this file, or the shipped team of this name."""
    path = SHIPPED / f"{name}.toml" if name in shipped_teams() else Path(name)
    if not path.is_file():
        raise InputError(f"{name}: not a file, nor one of the teams {', '.join(shipped_teams())}")
    try:
        return Scenario.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not TOML in UTF-8: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(p + 1) if isinstance(p, int) else p for p in first["loc"]) or "team"
        raise InputError(f"{path}: {place}: {first['msg'].removeprefix('Value error, ')}") from None


def _specialties(person: Person, labels: Sequence[str]) -> frozenset[str]:
    named = {each for each in person.specialties if isinstance(each, str)}
    if unknown := sorted(named - set(labels)):
        raise InputError(
            f"{person.name}: the corpus has no label {unknown[0]!r}, only {', '.join(labels)}"
        )
    return frozenset(
        named | {lab for rank, lab in enumerate(labels, 1) if rank in person.specialties}
    )


def _topics(notes: Sequence[Document]) -> dict[str, int]:
    """Each note's cluster by id, the largest numbered 1."""
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3), max_features=3000)
    vectors = vectorizer.fit_transform(note.text for note in notes)
    clusters = KMeans(TOPICS, n_init=3, random_state=0).fit_predict(vectors)
    rank = np.argsort(np.argsort(-np.bincount(clusters), kind="stable")) + 1
    return {note.id: int(rank[cluster]) for note, cluster in zip(notes, clusters, strict=True)}
