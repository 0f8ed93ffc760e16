"""What word classes, the unlabelled notes, and a teacher, add to few labels."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.taggers.shared import Data, Seeds, examples_in, f1_of, print_table, spread, timed
from cqaal.taggers import LEARNER, Example, Tagger, train
from cqaal.taggers.configs import preset_config
from cqaal.taggers.pool import Teacher

_FILES = {"ncbi": "dev", "meddocan": "dev", "ccks2017": "test", "chia": "dev"}
_NO_CLASSES = replace(preset_config(LEARNER, "default"), word_classes=False)


def split(
    notes: Sequence[Example], count: int, seed: int | None
) -> tuple[list[Example], list[str]]:
    """So many labelled notes, evenly spaced or drawn by the seed, and the texts of the others."""
    places = range(len(notes))
    step = ceil(len(notes) / count)
    chosen = (
        places[::step] if seed is None else random.Random(seed).sample(places, len(notes))[:count]
    )
    return [notes[i] for i in chosen], [notes[i].text for i in places if i not in chosen]


def pool(
    data: Data,
    seeds: Seeds = 3,
    corpus: Annotated[str, typer.Option(help=f"One of {', '.join(_FILES)}.")] = "ncbi",
    notes: Annotated[int, typer.Option(min=1, help="At most so many, evenly spaced.")] = 50,
    drawn: Annotated[bool, typer.Option(help="Draw the notes anew for each seed.")] = False,
    teacher: Annotated[list[str] | None, typer.Option(help="Each gets a row.")] = None,
) -> None:
    """The default tagger alone, with the other training notes as its pool, and with teachers."""
    everything = examples_in(data / corpus / "train.jsonl")
    held_out = examples_in(data / corpus / f"{_FILES[corpus]}.jsonl")
    cases = [
        held_out,
        *([replace(e, text=f(e.text)) for e in held_out] for f in (str.upper, str.lower)),
    ]

    cache = TemporaryDirectory()  # only the first seed's time includes encoding the notes

    plans: dict[str, tuple[Callable[..., Tagger], bool]] = {
        "Without word classes": (partial(train, preset=_NO_CLASSES), False),
        "The labelled notes": (train, False),
    }
    if notes < len(everything):
        plans["And the pool"] = train, True
    for name in teacher or ():
        plans[name] = partial(train, teacher=Teacher(name, Path(cache.name, name))), True

    def measured(fit: Callable[..., Tagger], has_pool: bool, seed: int) -> list[float]:
        labelled, rest = split(everything, notes, seed if drawn else None)
        tagger, seconds = timed(partial(fit, labelled, pool=rest * has_pool, seed=seed))
        return [seconds, *(f1_of(tagger, case) for case in cases)]

    def rows() -> Iterator[Sequence[str]]:
        for title, plan in plans.items():
            seconds, *scores = zip(*(measured(*plan, seed) for seed in range(seeds)), strict=True)
            yield title, *map(spread, scores), f"{max(seconds):.0f}"

    with cache:
        print_table(("Learned from", "F1", "In upper case", "In lower case", "CPU seconds"), rows())
