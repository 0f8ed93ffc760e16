"""Reading and writing the files that hold notes. docs/formats.md gives the rules."""

from cqaal.corpus.formats.options import READ_FORMATS, WRITE_FORMATS, ReadOptions
from cqaal.corpus.formats.reading import iter_corpus, read_corpus
from cqaal.corpus.formats.summary import Summary
from cqaal.corpus.formats.writing import download_suffix, write_corpus

__all__ = [
    "READ_FORMATS",
    "WRITE_FORMATS",
    "ReadOptions",
    "Summary",
    "download_suffix",
    "iter_corpus",
    "read_corpus",
    "write_corpus",
]
