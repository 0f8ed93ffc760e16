"""Which format a folder, a file or an object is in. The content decides."""

from collections.abc import Sequence

from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Fields
from cqaal.corpus.formats.registry import FORMATS, PLAIN_OBJECTS, Format, Shape
from cqaal.corpus.formats.sources import Source
from cqaal.corpus.formats.unreadable import refuse_foreign, refuse_unknown
from cqaal.errors import InputError

SUFFIXES = {suffix for format in FORMATS.values() for suffix in format.suffixes}
_SHAPES = [shape for format in FORMATS.values() for shape in format.shapes]


def format_of_folder(files: Sequence[Source], options: ReadOptions) -> Format | None:
    """`None` for a folder whose files each stand by themselves."""
    named = [FORMATS[options.format]] if options.format else FORMATS.values()
    return next(
        (each for each in named if each.folder and each.folder.matches(files, options)), None
    )


def format_of_file(source: Source, options: ReadOptions, *, alone: bool = True) -> Format:
    """Where the content fits nothing, the extension picks the reader that says why."""
    refuse_foreign(source)
    named = FORMATS.get(options.format or "")
    if named and named.shapes and not named.rows:  # its objects may be in any kind of file
        containers = (FORMATS["parquet"], FORMATS["jsonl"], FORMATS["csv"])
        fitting = (each for each in (named, *containers) if _fits(each, source, options))
        return next(fitting, named if named.file else FORMATS["jsonl"])
    if named and not (named.file or named.rows):
        raise InputError(f"{source.name}: {named.title} needs the folder that this file is in")
    if named:
        return named
    for format in FORMATS.values():
        # Among other notes, a .txt file is one of them even if it is laid out as a table.
        may_be = alone or source.suffix != ".txt" or format.name not in ("csv", "tsv")
        if format.name == "text":
            refuse_unknown(source)
        if may_be and _fits(format, source, options):
            return format
    for format in FORMATS.values():
        if source.suffix in format.suffixes and (format.file or format.rows):
            return format
    raise InputError(f"{source.name}: its format was not recognised; name it with --format")


def shape_of(fields: Fields, options: ReadOptions) -> Shape:
    if options.format == "jsonl":
        return PLAIN_OBJECTS
    return next((shape for shape in _SHAPES if shape.matches(fields)), PLAIN_OBJECTS)


def _fits(format: Format, source: Source, options: ReadOptions) -> bool:
    reader = format.file or format.rows
    return reader is not None and reader.matches(source, options)
