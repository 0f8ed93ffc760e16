"""How much of MEDDOCAN's identifiers `cqaal redact` covers, and at what precision.

The threshold is chosen on a fifth of the training cases. The development cases are only scored.
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Annotated, NamedTuple

import typer

from cqaal.corpus import Document, Spans, split_by_group
from cqaal.corpus.formats import read_corpus
from cqaal.deidentification.redaction import THRESHOLD, identifiers
from cqaal.taggers import Example, train

THRESHOLDS = (1.0, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
VALIDATION_RECALL = 99.0  # a point above the aim, since a hundred cases are few


class Coverage(NamedTuple):
    """Percentages. Labels play no part: a character is covered or it is not."""

    recall: float
    precision: float
    whole_identifiers: float
    clean_notes: float


def coverage(notes: Sequence[Document], found: Sequence[Spans]) -> Coverage:
    hit = true = removed = 0
    whole: list[bool] = []
    clean: list[bool] = []
    for note, spans in zip(notes, found, strict=True):
        covered, secret = _characters(spans), _characters(note.spans or ())
        hit, true, removed = hit + len(covered & secret), true + len(secret), removed + len(covered)
        whole += [covered >= _characters((span,)) for span in note.spans or ()]
        clean.append(covered >= secret)
    return Coverage(100 * hit / true, 100 * hit / removed, 100 * mean(whole), 100 * mean(clean))


def measure(
    learn_from: Sequence[Document], notes: Sequence[Document], seed: int
) -> dict[float, Coverage]:
    tagger = train([Example(note.text, note.spans or ()) for note in learn_from], seed=seed)
    pairs = list(zip(notes, tagger.predict([note.text for note in notes]), strict=True))
    return {
        threshold: coverage(
            notes, [identifiers(n.text, p, tagger.labels, threshold) for n, p in pairs]
        )
        for threshold in THRESHOLDS
    }


def report(title: str, runs: Sequence[dict[float, Coverage]]) -> None:
    print(f"\n{title}: mean (range) of {len(runs)} seeds\n")
    print("| Threshold | Recall | Precision | Identifiers wholly covered | Notes with none left |")
    print("|---" * 5 + "|")
    for threshold in THRESHOLDS:
        columns = zip(*(run[threshold] for run in runs), strict=True)
        cells = (f"{mean(c):.1f} ({min(c):.1f}–{max(c):.1f})" for c in columns)
        print(f"| {threshold:g} |", " | ".join(cells), "|", flush=True)


def main(
    data: Annotated[Path, typer.Option(help="The folder with meddocan/.")],
    seeds: Annotated[int, typer.Option(min=1)] = 2,
    dev: Annotated[bool, typer.Option(help="Also train on all cases and score dev.jsonl.")] = True,
) -> None:
    notes = read_corpus(data / "meddocan/train.jsonl")
    splits = [split_by_group(notes, [4, 1], seed) for seed in range(seeds)]
    runs = [measure(most, fifth, seed) for seed, (most, fifth) in enumerate(splits)]
    report("Validation", runs)
    enough = [t for t in THRESHOLDS if all(run[t].recall >= VALIDATION_RECALL for run in runs)]
    print(f"\nHighest threshold with {VALIDATION_RECALL:g}% recall: {max(enough, default=None)}")
    print(f"The default of `cqaal redact`: {THRESHOLD}")
    if dev:
        unseen = read_corpus(data / "meddocan/dev.jsonl")
        report("dev.jsonl", [measure(notes, unseen, seed) for seed in range(seeds)])


def _characters(spans: Spans) -> set[int]:
    return {position for span in spans for position in range(span.start, span.end)}


if __name__ == "__main__":
    typer.run(main)
