"""Warm refits after 20 more notes, beside fresh fits of the same notes."""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean

from benchmarks.taggers.shared import (
    Data,
    Seeds,
    examples_in,
    f1_of,
    print_table,
    spread,
    timed,
    warm_up,
)
from cqaal.taggers import Example, train

NEW_NOTES = 20
IN_A_ROW = (1, 10)
FINAL_SIZES = (250, 898)


def refits(data: Data, seeds: Seeds = 3) -> None:
    """One refit, and ten in a row, that end at a small and at a large corpus."""
    notes = examples_in(data / "ccks2017/train.jsonl")
    held_out = examples_in(data / "ccks2017/test.jsonl")
    warm_up(notes)

    def rows() -> Iterator[Sequence[object]]:
        for size in FINAL_SIZES:
            samples = [random.Random(seed).sample(notes, size) for seed in range(seeds)]
            runs = [_compare(sample, held_out, seed) for seed, sample in enumerate(samples)]
            for count, results in zip(IN_A_ROW, zip(*runs, strict=True), strict=True):
                gains, shares = zip(*results, strict=True)
                yield (
                    f"{size - count * NEW_NOTES} to {size}",
                    count,
                    spread(gains, 2),
                    f"{fmean(shares):.2f}",
                )

    print_table(
        ("Notes", "Refits", "F1, warm less fresh", "Time of a refit over the fresh fit's"), rows()
    )


def _compare(
    notes: Sequence[Example], held_out: Sequence[Example], seed: int
) -> list[tuple[float, float]]:
    """For each length of chain, its gain in F1 and its last refit's share of the time."""
    fresh, fresh_seconds = timed(lambda: train(notes, seed=seed))
    results = []
    for count in IN_A_ROW:
        first, *later = range(len(notes) - count * NEW_NOTES, len(notes) + 1, NEW_NOTES)
        tagger = train(notes[:first], seed=seed)
        for size in later:
            tagger, seconds = timed(partial(train, notes[:size], seed=seed, start_from=tagger))
        results.append((f1_of(tagger, held_out) - f1_of(fresh, held_out), seconds / fresh_seconds))
    return results
