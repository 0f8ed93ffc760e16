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


_USUAL_ERRORS = _Errors(missed=0.06, spurious=0.03, mistyped=0.02, misbounded=0.04)


class Person(_Strict):
    """`specialties` are labels, by name or by rank from the commonest. `topics` are note kinds."""

    name: str = Field(min_length=1)
    hourly_rate: Positive | None = None
    per_task: Positive | None = None
    capacity: int | None = Field(None, ge=1)
    pace: Positive = 1
    reviewer: bool = False
    errors: _Errors | None = None
    habitual: Chance = 0.5
    acceptance: Chance = 0.1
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
    currency: str = ""
    budget: Positive | None = None

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({person.name for person in self.annotator}) < len(self.annotator):
            raise ValueError("two annotators have the same name")
        if all(person.reviewer for person in self.annotator):
            raise ValueError("everyone is a reviewer, so nobody would label")
        return self

    def assumptions(self) -> list[str]:
        """What the reader of a result must know that the file does not say."""
        rates = ", ".join(f"{kind} {rate:.0%}" for kind, rate in _USUAL_ERRORS)
        usual = [each.name for each in self.annotator if each.errors is None and not each.reviewer]
        reviewers = [each.name for each in self.annotator if each.reviewer]
        return [
            *[f"With no `errors`, {', '.join(usual)} make these faults: {rates}."] * bool(usual),
            *[f"Review is not simulated, so {', '.join(reviewers)} do no work."] * bool(reviewers),
        ]

    def accepting(self, chance: float) -> Self:
        """With one `acceptance` for all but those who only press Submit."""
        people = tuple(
            each if each.acceptance == 1 else each.model_copy(update={"acceptance": chance})
            for each in self.annotator
        )
        return self.model_copy(update={"annotator": people})

    def people(self, notes: Sequence[Document], seed: int) -> tuple[SimulatedAnnotator, ...]:
        """The team, set to work on this corpus. The seed picks their habits."""
        counts = Counter(span.label for note in notes for span in note.spans or ())
        labels = tuple(sorted(counts, key=lambda label: (-counts[label], label)))
        topics = _topics(notes) if any(person.topics for person in self.annotator) else {}
        return tuple(
            SimulatedAnnotator(
                Annotator(person.name, person.hourly_rate, person.per_task, person.capacity),
                labels,
                Errors(**(person.errors or _USUAL_ERRORS).model_dump()),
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
            if not person.reviewer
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
