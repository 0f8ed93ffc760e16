"""What a person needs to know of a file to say how it is to be read."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cqaal.corpus.formats import tables
from cqaal.corpus.formats.checks import checked
from cqaal.corpus.formats.ids import Identity, UniqueIds
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.reading import check_options, open_corpus, read_records
from cqaal.corpus.formats.recognition import format_of_file
from cqaal.corpus.formats.sources import printable
from cqaal.corpus.formats.summary import Summary
from cqaal.errors import InputError

_MOST_HEADINGS = 200


def headings_of(path: Path, options: ReadOptions) -> list[str]:
    """A table's columns, or the keys of a file's first object. Other files have none."""
    with suppress(InputError):
        check_options(options)
        with open_corpus(path, path.name, options) as (files, is_folder):
            if is_folder or not (format := format_of_file(files[0], options)).rows:
                return []
            if format.name in ("csv", "tsv", "xlsx"):
                return tables.headings(files[0], options.text_column)[:_MOST_HEADINGS]
            for row in format.rows.read(files[0], options, Summary()):
                fields = row.rest["data"] if isinstance(row.rest.get("data"), dict) else row.rest
                plain = [key for key, value in fields.items() if not isinstance(value, list | dict)]
                return plain[:_MOST_HEADINGS]
    return []


def places_of(path: Path, options: ReadOptions, ids: Collection[str]) -> dict[str, str]:
    """Where the notes with these ids stand, such as `notes.csv, line 7`."""
    options, summary = replace(options, labels=None), Summary()
    unique, places = UniqueIds(summary), dict[str, str]()

    def noting(identity: Identity) -> str | None:
        if (name := unique(identity)) is not None and name in ids:
            places[name] = identity.place
        return name

    records = read_records(path, printable(options.name or str(path)), options, summary)
    for _ in checked(records, options, summary, noting) if ids else ():
        if len(places) == len(ids):
            break
    return places
