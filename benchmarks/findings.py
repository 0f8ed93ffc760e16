"""How well attributes, codes, relations and nested entities are learned, on real corpora."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import Annotated, NamedTuple

import numpy as np
import typer

from cqaal.corpus import Findings, Score
from cqaal.corpus.facts import Kind, score_findings
from cqaal.corpus.formats import read_corpus
from cqaal.corpus.schema import Schema
from cqaal.findings.assertion import ASSERTION, with_assertions
from cqaal.findings.components import Components
from cqaal.findings.extractor import Extractor
from cqaal.findings.terminology import Terminology
from cqaal.planning.term_list import read_terms
from cqaal.quality.aggregation import Labelling, training_examples
from cqaal.taggers import train

Notes = Sequence[Labelling]


class Figure(NamedTuple):
    """A share, from its numerator and denominator in each note."""

    counts: Sequence[tuple[int, int]]

    @property
    def value(self) -> float:
        part, whole = np.sum(self.counts, axis=0)
        return float(100 * part / whole)

    def __str__(self) -> str:
        """With a 95% interval, from resampling the notes."""
        draws = np.random.default_rng(0).choice(self.counts, (1000, len(self.counts))).sum(axis=1)
        low, high = np.quantile(100 * draws[:, 0] / draws[:, 1], (0.025, 0.975))
        return f"{self.value:.1f} ({low:.1f}–{high:.1f})"


def notes_in(path: Path) -> Notes:
    return training_examples(read_corpus(path))


def completed(components: Components, notes: Notes) -> list[Findings]:
    given = [note.findings for note in notes]
    return [each.findings for each in components.complete([note.text for note in notes], given)]


def f1(notes: Notes, found: Sequence[Findings], kind: Kind, value: str | None = None) -> Figure:
    def scores() -> Iterator[Score]:
        for note, guess in zip(notes, found, strict=True):
            for part in score_findings([note.findings], [guess]):
                if part.kind is kind:
                    yield part.scores.by_label.get(value, Score()) if value else part.scores.overall

    return Figure([(2 * each.correct, each.predicted + each.true) for each in scores()])


def absent(data: Path, language: str) -> tuple[Figure, Figure]:
    """By the rules alone, and learned from the even lines."""
    notes = notes_in(data / "e3c" / f"{language}.jsonl")
    scored, schema = notes[1::2], Schema((ASSERTION,))
    ruled = [with_assertions(note.text, note.findings.bare(), schema) for note in scored]
    learned = completed(Components.fit(notes[::2]), scored)
    return f1(scored, ruled, Kind.ATTRIBUTE, "absent"), f1(
        scored, learned, Kind.ATTRIBUTE, "absent"
    )


def codes(data: Path, terminology: Terminology | None = None) -> tuple[Figure, Figure]:
    """The mentions with exactly the right codes, and those with wrong ones. The rest have none."""
    scored = notes_in(data / "ncbi/dev.jsonl")
    components = Components.fit(notes_in(data / "ncbi/train.jsonl"), terminology=terminology)
    right, wrong = [], []
    for note, found in zip(scored, completed(components, scored), strict=True):
        entities = zip(note.findings.entities, found.entities, strict=True)
        given = [set(true.codes) == set(guess.codes) for true, guess in entities if guess.codes]
        right.append((given.count(True), len(found.entities)))
        wrong.append((given.count(False), len(found.entities)))
    return Figure(right), Figure(wrong)


def _chia(data: Path, seeds: int) -> None:
    notes, scored = notes_in(data / "chia/train.jsonl"), notes_in(data / "chia/dev.jsonl")
    texts, rows = [note.text for note in scored], []
    for seed in range(seeds):
        model = Extractor(train(notes, seed=seed), Components.fit(notes, seed=seed))
        flat, whole = [*map(Findings, model.tag(texts))], model.extract(texts)
        entities = f1(scored, flat, Kind.ENTITY).value, f1(scored, whole, Kind.ENTITY).value
        rows.append((*entities, entities[1] - entities[0], f1(scored, whole, Kind.RELATION).value))
    given = f1(scored, completed(model.components, scored), Kind.RELATION)
    print(f"Chia relations, given the entities: {given}")
    names = "entities, flat", "entities, with nested", "entities, gain", "relations, end to end"
    for name, column in zip(names, zip(*rows, strict=True), strict=True):
        print(f"Chia {name}: {mean(column):.1f} (seeds: {min(column):.1f}–{max(column):.1f})")


def main(
    data: Annotated[Path, typer.Option(help="The folder with e3c/, ncbi/ and chia/.")],
    terms: Annotated[Path | None, typer.Option(help="Also code NCBI by this terminology.")] = None,
    seeds: Annotated[int, typer.Option(min=1)] = 3,
) -> None:
    for language in ("english", "spanish"):
        print("E3C {} absent: rules {}, learned {}".format(language, *absent(data, language)))
    print("NCBI codes: right {}, wrong {}".format(*codes(data)))
    if terms:
        terminology = Terminology.of(read_terms(terms).coded)
        print("NCBI codes, with the terms: right {}, wrong {}".format(*codes(data, terminology)))
    _chia(data, seeds)


if __name__ == "__main__":
    typer.run(main)
