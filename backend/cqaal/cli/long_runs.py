"""What `tag`, `extract` and `redact` share: their model's options, workers and resuming."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from cqaal.cli.options import CorpusFile, corpus_file
from cqaal.console import messages, progress_bar, warn
from cqaal.corpus.formats import Rule, Summary
from cqaal.corpus.formats.shards import Shard, shards_of
from cqaal.errors import InputError
from cqaal.taggers.cores import workers

if TYPE_CHECKING:
    from cqaal.batch.models import Model
    from cqaal.batch.runs import Run

Item = TypeVar("Item")

MODEL = typer.Option("--model", help="A model's folder or zip, hf:NAME or llm:NAME.")
Labels = Annotated[str | None, typer.Option(metavar="A,B,...", help="What an outside model marks.")]
Guidelines = Annotated[Path | None, typer.Option(metavar="FILE", help="For a language model.")]
Examples = Annotated[
    CorpusFile | None,
    typer.Option(
        parser=corpus_file, metavar="CORPUS", help="Trusted notes to show a language model."
    ),
]
Assertion = Annotated[
    bool, typer.Option("--assertion", help="Add it by cue words, if it is not learned.")
]
Jobs = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Processes.", show_default="one a core")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A Dask cluster whose workers see the corpus and model."),
]


@contextmanager
def long_run(
    title: str,
    model: "Model | None",
    summary: Summary,
    out: Path | None,
    *,
    settings: tuple[object, ...],
    jobs: int | None,
    scheduler: str | None = None,
    also: Iterable[Path] = (),  # further files that it writes
    is_threaded: bool = False,
) -> Iterator["Run"]:
    """It resumes an earlier run to `out` with equal `settings`, unless one of them is `None`."""
    from cqaal.batch.checkpoints import checkpoints_for
    from cqaal.batch.runs import Run
    from cqaal.batch.workers import Workers, prepare_process

    prepare_process(jobs)
    processes = jobs or workers() if model is None or model.is_light else 1
    summary.on_bad_record = warn
    resumable = [out, *also] if out and None not in settings else []
    with checkpoints_for(resumable, settings) as saved, progress_bar(title, counted=True) as shown:
        if saved.folder and saved.folder.exists():
            messages.print(f"Resuming an earlier run to {out}.")
        yield Run(summary, Workers(processes, scheduler, is_threaded), saved, shown)
    for warning in summary.warnings(without=[Rule.NO_GROUP]):  # nothing is trained here
        warn(warning)


def shards(corpus: CorpusFile, model: "Model | None") -> Iterator[Shard]:
    from cqaal.batch.runs import shard_size

    return shards_of(corpus.path, corpus.options, corpus.summary, shard_size(model))


def at_least_one(results: Iterable[Item], corpus: CorpusFile) -> Iterator[Item]:
    """Or else an earlier output would be replaced by an empty one."""
    is_empty = True
    for result in results:
        is_empty = False
        yield result
    if is_empty and corpus.summary.bad_count:
        raise InputError(f"{corpus.path}: every record is bad")
    if is_empty:
        raise InputError(f"{corpus.path}: holds no notes")


def check_apart(corpus: CorpusFile, out: Path | None) -> None:
    if out and out.resolve() == corpus.path.resolve():
        raise InputError(f"{out}: is the corpus itself; name another file")
