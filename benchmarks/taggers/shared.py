"""The corpora, the clock and the tables of these benchmarks."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from cqaal.corpus import score_spans
from cqaal.corpus.formats import read_corpus
from cqaal.taggers import Dictionary, Example, Tagger, train

Result = TypeVar("Result")
Data = Annotated[Path, typer.Option(help="The folder that holds ccks2017/ and meddocan/.")]
Seeds = Annotated[int, typer.Option(min=1)]


def examples_in(path: Path) -> list[Example]:
    return [Example(note.text, note.spans or ()) for note in read_corpus(path)]


def f1_of(tagger: Tagger | Dictionary, examples: Sequence[Example]) -> float:
    found = tagger.tag([example.text for example in examples])
    return score_spans((example.spans for example in examples), found).overall.f1


def warm_up(examples: Sequence[Example]) -> None:
    """Import torch and load the compiled loops, so that no timed fit pays for that."""
    train(examples[:2], epochs=1).predict([examples[0].text])


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """The result, and the CPU seconds that it took."""
    start = time.process_time()
    return work(), time.process_time() - start


def spread(values: Sequence[float], digits: int = 1) -> str:
    """The mean, and the standard deviation if there is one."""
    mean = f"{statistics.fmean(values):.{digits}f}"
    return f"{mean} ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else mean


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row is printed as soon as it is known."""
    print("", "| " + " | ".join(headings) + " |", "|" + "---|" * len(headings), sep="\n")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
