"""What the unlabelled notes, and a teacher, add to few labels."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Annotated

import typer

from benchmarks.taggers.shared import Data, Seeds, examples_in, f1_of, print_table, spread, timed
from cqaal.taggers import Example, train

_FILES = {"ncbi": "dev", "meddocan": "dev", "ccks2017": "test"}


def drawn(notes: Sequence[Example], count: int, seed: int) -> tuple[list[Example], list[str]]:
    """So many labelled notes, and the texts of the others."""
    shuffled = random.Random(seed).sample(notes, len(notes))
    return shuffled[:count], [note.text for note in shuffled[count:]]


def pool(
    data: Data,
    seeds: Seeds = 3,
    corpus: Annotated[str, typer.Option(help=f"One of {', '.join(_FILES)}.")] = "ncbi",
    notes: Annotated[int, typer.Option(min=1, help="Drawn anew for each seed.")] = 50,
    teacher: Annotated[list[str] | None, typer.Option(help="Each gets a row.")] = None,
) -> None:
    """The default tagger alone, with the other training notes as its pool, and with teachers."""
    everything = examples_in(data / corpus / "train.jsonl")
    held_out = examples_in(data / corpus / f"{_FILES[corpus]}.jsonl")
    cases = [
        held_out,
        *([replace(e, text=f(e.text)) for e in held_out] for f in (str.upper, str.lower)),
    ]

    def measured(name: str | None, has_pool: bool, seed: int) -> list[float]:
        labelled, rest = drawn(everything, notes, seed)
        fit = partial(train, labelled, pool=rest * has_pool, teacher=name, seed=seed)
        tagger, seconds = timed(fit)
        return [seconds, *(f1_of(tagger, case) for case in cases)]

    def rows() -> Iterator[Sequence[str]]:
        plans: list[tuple[str, str | None, bool]]
        plans = [("The labelled notes", None, False), ("And the pool", None, True)]
        plans = [*plans[: 1 + (notes < len(everything))], *((n, n, True) for n in teacher or ())]
        for title, name, has_pool in plans:
            seconds, *scores = zip(
                *(measured(name, has_pool, s) for s in range(seeds)), strict=True
            )
            yield title, *map(spread, scores), f"{fmean(seconds):.0f}"

    print_table(("Learned from", "F1", "In upper case", "In lower case", "CPU seconds"), rows())
