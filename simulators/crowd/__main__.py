"""python -m simulators.crowd"""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from cqaal.cli.options import CorpusFile
from cqaal.console import run
from cqaal.corpus import Document
from cqaal.corpus.invented import LABELS, invented_notes
from cqaal.errors import InputError
from cqaal.planning.team import Annotator
from cqaal.simulated_annotators import Errors, SimulatedAnnotator
from simulators.crowd.replay import METHODS, RANDOM, TRUSTED_SHARE, replay
from simulators.shared.cache import cached, fingerprint
from simulators.shared.options import Out, Scheduler, Seeds, Workers, new_app
from simulators.shared.plots import draw_bars, panels
from simulators.shared.report import Report
from simulators.shared.runner import Runner
from simulators.shared.statistics import estimate, paired_difference

_FEWEST_TEXTS = 10

app = new_app()


@app.command()
def main(
    out: Out,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help="A corpus with both spans and annotations, or a folder of such .jsonl files.",
            show_default="invented",
        ),
    ] = None,
    seeds: Seeds = 10,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Route texts among the crowd workers who really labelled them, and score what was bought."""
    crowds = _read(data) if data else {"invented": _invented()}
    settings = {name: _size(texts) for name, texts in crowds.items()}
    settings |= {"Trusted": f"{TRUSTED_SHARE:.0%} of the texts", "Seeds": str(seeds)}
    title = "Routing among crowd workers"
    report = Report(out, title, data=fingerprint(crowds), invented=data is None, settings=settings)
    runner = Runner(workers, scheduler)
    scores = {
        name: runner.map(name, partial(_replay, texts), range(seeds))
        for name, texts in crowds.items()
    }
    _write(report, scores)


def _replay(texts: Sequence[Document], seed: int) -> dict[str, float]:
    return cached("crowd", [texts, seed], lambda: replay(texts, seed))


def _read(path: Path) -> dict[str, list[Document]]:
    crowds = {}
    for file in sorted(path.glob("*.jsonl")) or [path]:
        texts = [t for t in CorpusFile(file).stream() if t.spans is not None and t.annotations]
        if len(texts) < _FEWEST_TEXTS:
            raise InputError(
                f'{file}: {len(texts)} texts have both "spans" (the trusted answer) and '
                f'"annotations" (each worker\'s spans), and at least {_FEWEST_TEXTS} must'
            )
        crowds[file.stem] = texts
    return crowds


def _invented() -> list[Document]:
    workers = [
        SimulatedAnnotator(Annotator(f"worker-{n}"), LABELS, Errors(n / 30, n / 90, n / 90, n / 45))
        for n in range(1, 13)
    ]
    rng = random.Random(0)
    return [
        replace(note, annotations={w.name: w.annotate(note).spans for w in rng.sample(workers, 4)})
        for note in invented_notes(300)
    ]


def _size(texts: Sequence[Document]) -> str:
    workers = {name for text in texts for name in text.annotations}
    return f"{len(texts):,} texts with a trusted answer, {len(workers)} workers"


def _write(report: Report, scores: Mapping[str, Sequence[Mapping[str, float]]]) -> None:
    report.csv(
        "results",
        ["corpus", "seed", "method", "f1"],
        (
            [name, seed, method, f1]
            for name, seeds in scores.items()
            for seed, outcome in enumerate(seeds)
            for method, f1 in outcome.items()
        ),
    )
    f1 = {m: [[outcome[m] for outcome in seeds] for seeds in scores.values()] for m in METHODS}
    rows = []
    for method, title in METHODS.items():
        row = [title]
        for own, chance in zip(f1[method], f1[RANDOM], strict=True):
            lead = "" if method == RANDOM else f"{paired_difference(own, chance):+.1f}"
            row += [f"{estimate(own):.1f}", lead]
        rows.append(row)
    header = ["Method", *(title for name in scores for title in (name, "over random"))]
    report.table("F1 of the bought labels, with 95% intervals", header, rows)
    figure, (panel,) = panels(["F1 of the bought labels"], "", "F1")
    draw_bars(panel, list(scores), {METHODS[m]: list(map(estimate, f1[m])) for m in METHODS})
    report.figure("labels", "Means over the shuffles, with 95% intervals", figure)
    report.write()


if __name__ == "__main__":
    run(app)
