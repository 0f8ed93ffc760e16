"""F1, training time and the calibration of confidences, beside CRFsuite."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import Annotated

import numpy as np
import typer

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
from cqaal.taggers import MODEL_NAMES, Dictionary, Example, Tagger, train
from simulators.crfsuite import CrfSuite, Features

# The training file, the step between its notes, the test file, and the peer's features.
CASES: dict[str, tuple[str, int, str, Features]] = {
    "ccks-50": ("ccks2017/train.jsonl", 18, "ccks2017/test.jsonl", "characters"),
    "ccks-180": ("ccks2017/train.jsonl", 5, "ccks2017/test.jsonl", "characters"),
    "ccks-898": ("ccks2017/train.jsonl", 1, "ccks2017/test.jsonl", "characters"),
    "meddocan": ("meddocan/train.jsonl", 1, "meddocan/dev.jsonl", "words"),
}
_BINS = 10


def accuracy(
    data: Data,
    seeds: Seeds = 3,
    case: Annotated[list[str] | None, typer.Option(help=f"Of {', '.join(CASES)}.")] = None,
) -> None:
    """The default BiGRU-CRF, the dictionary and CRFsuite on corpora of several sizes."""

    def rows() -> Iterator[Sequence[str]]:
        for name in case or CASES:
            training, step, test, features = CASES[name]
            notes, held_out = examples_in(data / training)[::step], examples_in(data / test)
            warm_up(notes)
            peer, peer_seconds = timed(partial(CrfSuite.train, notes, features))
            fits = [timed(partial(train, notes, seed=seed)) for seed in range(seeds)]
            scores, peer_score = (
                [f1_of(tagger, held_out) for tagger, _ in fits],
                f1_of(peer, held_out),
            )
            yield (
                name,
                spread(scores, 2),
                f"{peer_score:.2f}",
                f"{fmean(scores) - peer_score:+.2f}",
                f"{f1_of(Dictionary(examples=notes), held_out):.1f}",
                f"{fmean(seconds for _, seconds in fits):.1f} / {peer_seconds:.1f}",
                *(
                    spread(column)
                    for column in zip(
                        *(calibration(tagger, held_out) for tagger, _ in fits), strict=True
                    )
                ),
            )

    headings = ("F1", "CRFsuite", "Lead", "Dictionary alone", "CPU seconds, ours / CRFsuite")
    print_table(
        ("Case", *headings, "Calibration error", "Right at 0.9 or more", "Right below 0.5"), rows()
    )


def models(
    data: Data,
    seeds: Seeds = 3,
    model: Annotated[list[str] | None, typer.Option(help="By default, all four.")] = None,
    paper: Annotated[bool, typer.Option("--paper", help="Use the paper's presets.")] = False,
) -> None:
    """Each kind of tagger, trained on 180 notes."""
    training, step, test, _ = CASES["ccks-180"]
    notes, held_out = examples_in(data / training)[::step], examples_in(data / test)
    warm_up(notes)

    def measured(name: str, seed: int) -> tuple[float, float, float]:
        tagger, fitting = timed(
            lambda: train(notes, name, preset="paper" if paper else "default", seed=seed)
        )
        score, tagging = timed(lambda: f1_of(tagger, held_out))
        return score, fitting, tagging

    def row(name: str) -> Sequence[str]:
        scores, fitting, tagging = zip(
            *(measured(name, seed) for seed in range(seeds)), strict=True
        )
        return name, spread(scores), f"{fmean(fitting):.1f}", f"{fmean(tagging):.1f}"

    headings = ("Model", "F1", "CPU seconds to train", f"CPU seconds to tag {len(held_out)} notes")
    print_table(headings, map(row, model or MODEL_NAMES))


def calibration(tagger: Tagger, examples: Sequence[Example]) -> tuple[float, float, float]:
    """In percent: the expected calibration error, and how many sure and unsure spans are right."""
    predictions = tagger.predict([example.text for example in examples])
    pairs = zip(examples, predictions, strict=True)
    right = np.array([span in example.spans for example, found in pairs for span in found.spans])
    sure = np.concatenate([found.confidences for found in predictions])
    gaps = np.bincount(np.minimum(sure * _BINS, _BINS - 1).astype(int), sure - right)
    error = np.abs(gaps).sum() / len(sure)
    return 100 * error, 100 * right[sure >= 0.9].mean(), 100 * right[sure < 0.5].mean()
