"""The arguments that commands share, so that each of them takes a corpus alike."""

import inspect
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial, wraps
from pathlib import Path
from typing import IO, Annotated, Any

import typer

from cqaal.console import warn
from cqaal.corpus import Document
from cqaal.corpus.formats import READ_FORMATS, ReadOptions, Summary, iter_corpus
from cqaal.corpus.formats.writing import check_format, download_suffix, write_corpus
from cqaal.corpus.schema import Schema
from cqaal.errors import InputError
from cqaal.planning.amounts import parse_number

SOME_LEFT_OUT = 3  # the exit status
_HELD_IN_MEMORY = 16_000_000  # bytes


@dataclass(frozen=True, slots=True)
class CorpusFile:
    """A corpus named on the command line, with the options that say how to read it."""

    path: Path
    options: ReadOptions = field(default_factory=ReadOptions)
    summary: Summary = field(default_factory=Summary)

    def read(self, **settings: Any) -> list[Document]:
        """All the notes. `settings` are further fields of `ReadOptions`."""
        return list(self.stream(**settings))

    def stream(self, **settings: Any) -> Iterator[Document]:
        """The notes one by one, and after the last a warning for each rule that was applied."""
        self.summary.on_bad_record = warn if self.options.skip_bad_records else None
        yield from iter_corpus(self.path, replace(self.options, **settings), self.summary)
        self.report()

    def peek(self) -> Iterator[Document]:
        """The good notes, for a look that reports nothing."""
        return iter_corpus(self.path, replace(self.options, skip_bad_records=True))

    @contextmanager
    def on_disk(self) -> Iterator["CorpusFile"]:
        """For a command that reads it twice, which a pipe does not allow."""
        if not self.path.is_fifo():
            yield self
            return
        with tempfile.NamedTemporaryFile() as copy, self.path.open("rb") as pipe:
            shutil.copyfileobj(pipe, copy)
            copy.flush()
            options = replace(self.options, name=str(self.path))
            yield CorpusFile(Path(copy.name), options, self.summary)

    def report(self) -> None:
        for warning in self.summary.warnings():
            warn(warning)


def corpus_file(path: str) -> CorpusFile:
    return CorpusFile(Path("/dev/stdin" if path == "-" else path))


def amount(text: str | float) -> float:
    """The `parser` of an option that takes money, so that `1,5` is one and a half."""
    try:
        return parse_number(text) if isinstance(text, str) else text
    except InputError as error:
        raise typer.BadParameter(str(error)) from None


def _label_names(text: str) -> dict[str, str]:
    from cqaal.sources.interface import parse_label_map

    try:
        return dict(parse_label_map(text))
    except InputError as error:
        raise typer.BadParameter(str(error)) from None


Corpus = Annotated[
    CorpusFile,
    typer.Argument(
        parser=corpus_file, metavar="CORPUS", help="A file, folder or zip in any supported format."
    ),
]

LabelMapOption = Annotated[
    str | None,
    typer.Option(
        "--map", metavar="THEIRS=OURS,...", help="From an outside model's labels to yours."
    ),
]

_reading = partial(
    typer.Option,
    rich_help_panel="Reading the corpus (needed only where its content leaves a doubt)",
)
_READING_OPTIONS = {
    "format": Annotated[str | None, _reading(help=f"One of {', '.join(READ_FORMATS)}.")],
    "encoding": Annotated[str | None, _reading(help="Such as gb18030, big5 or windows-1252.")],
    "text_column": Annotated[str | None, _reading(help="The column or key that holds the notes.")],
    "id_column": Annotated[str | None, _reading(help="The one that holds each note's id.")],
    "group_column": Annotated[str | None, _reading(help="The one that names its patient.")],
    "relabel": Annotated[
        Any,
        _reading(
            parser=_label_names, metavar="OLD=NEW,...", help="Rename labels; OLD=- drops one."
        ),
    ],
    "skip_bad_records": Annotated[
        bool, _reading("--skip-bad-records", help="Go on without them, and end with status 3.")
    ],
    "empty_means_none": Annotated[
        bool,
        _reading(
            "--empty-means-none",
            help="Every note was read, so an empty brat or doccano answer means no entities.",
        ),
    ],
}


def takes_corpus(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command --format and the other reading options, for each of its `CorpusFile`s."""

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        options = ReadOptions(**{name: arguments.pop(name) for name in _READING_OPTIONS})
        for name, value in arguments.items():
            if isinstance(value, CorpusFile):
                arguments[name] = CorpusFile(value.path, options, Summary())
        command(**arguments)
        corpora = [value for value in arguments.values() if isinstance(value, CorpusFile)]
        exit_if_left_out(sum(each.summary.bad_count for each in corpora))

    signature = inspect.signature(command, eval_str=True)
    defaults = ReadOptions()
    parameters = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=getattr(defaults, name),
            annotation=annotation,
        )
        for name, annotation in _READING_OPTIONS.items()
    ]
    with_options.__signature__ = signature.replace(  # type: ignore[attr-defined]
        parameters=[*signature.parameters.values(), *parameters]
    )
    with_options.__annotations__ = command.__annotations__ | _READING_OPTIONS
    return with_options


def exit_if_left_out(count: int) -> None:
    if count:
        warn(f"bad records that were left out: {count:,}")
        raise typer.Exit(SOME_LEFT_OUT)


def check_destination(format: str, out: Path | None) -> None:
    check_format(format)
    if out is None and download_suffix(format) == ".zip":
        raise InputError(f"{format} is a folder of files: name it, or a .zip, with --out")


def write(
    documents: Iterable[Document],
    format: str = "jsonl",
    out: Path | None = None,
    schema: Schema | None = None,
    *,
    as_annotations: bool = False,
) -> None:
    """Write a command's notes to `out` or standard output, and warn of what was left out."""
    to = partial(write_corpus, documents, format, schema=schema, as_annotations=as_annotations)
    deliver(to, format, out)


def deliver(write: Callable[[Path | IO[bytes]], Summary], format: str, out: Path | None) -> None:
    check_destination(format, out)
    if out is not None:
        summary = write(out)
    else:
        # Held back until the last note, so that an error never leaves half a corpus in a pipe.
        with tempfile.SpooledTemporaryFile(_HELD_IN_MEMORY) as held:
            summary = write(held)
            held.seek(0)
            shutil.copyfileobj(held, sys.stdout.buffer)
            sys.stdout.buffer.flush()
    for warning in summary.warnings():
        warn(warning)
