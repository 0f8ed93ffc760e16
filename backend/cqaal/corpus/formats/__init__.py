"""Reading and writing the files that hold notes. docs/reference/formats.md gives the rules."""

from cqaal.corpus.formats.ids import content_id
from cqaal.corpus.formats.limits import UPLOAD_BYTES
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.reading import iter_corpus, read_corpus, read_text
from cqaal.corpus.formats.registry import READ_FORMATS, WRITE_FORMATS
from cqaal.corpus.formats.summary import Rule, Summary
from cqaal.corpus.formats.writing import download_suffix, write_corpus

__all__ = [
    "READ_FORMATS",
    "UPLOAD_BYTES",
    "WRITE_FORMATS",
    "ReadOptions",
    "Rule",
    "Summary",
    "content_id",
    "download_suffix",
    "iter_corpus",
    "read_corpus",
    "read_text",
    "write_corpus",
]
