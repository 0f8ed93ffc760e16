"""The files of a corpus, from a path, a pipe, a folder or a zip, and their decoded text."""

import codecs
import gzip
import io
import lzma
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Self, cast

import chardet

from cqaal.corpus.formats import limits
from cqaal.errors import InputError
from cqaal.messages import phrase

BOM = "\ufeff"
ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_GZIP_SIGNATURE = b"\x1f\x8b\x08"
_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_UNICODE = ("utf-8", "utf-16", "utf-32")
_TEXT_ENCODINGS = ("ascii", *_UNICODE, "utf-16-le", "utf-16-be", "gb18030", "big5", "cp1252")
_NAME_ENCODINGS = ("gb18030", "big5", "cp850", "cp1252")  # Windows zips in a DOS code page
_SAMPLE_BYTES = 1_000_000
_ZIP_FAILURES = (
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
)
_CLUTTER = re.compile(r"(^|/)(\.|~\$|__MACOSX/|thumbs\.db$|desktop\.ini$|_SUCCESS$)", re.IGNORECASE)

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass
class Source:
    """One file, which can be read any number of times."""

    name: str  # for messages
    path: PurePosixPath  # within its folder
    opener: Opener
    given_encoding: str | None = None
    lines_before: int = 0  # where it is only a piece of a file
    is_packed: bool = False

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def at(self, line: int) -> str:
        return phrase(f"{self.name}, line {self.lines_before + line}")

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as stream:
                yield stream
        except _ZIP_FAILURES:
            raise InputError(
                f"{self.name}: the archive is damaged, cut short or needs a password"
            ) from None
        except OSError as error:
            raise InputError(f"{self.name}: cannot be read ({error.strerror or error})") from None

    @cached_property
    def signature(self) -> bytes:
        with self.binary() as stream:
            return stream.read(8)

    @property
    def has_bom(self) -> bool:
        return self.signature.startswith(_BOMS)

    @cached_property
    def encoding(self) -> str:
        if self.given_encoding and not self.has_bom:
            return self.given_encoding
        with self.binary() as stream:
            return _detect(stream.read(_SAMPLE_BYTES), _TEXT_ENCODINGS)

    @property
    def inferred_encoding(self) -> str | None:
        """The encoding, if the text was read and nothing but inference says that it is right."""
        if "encoding" not in vars(self) or self.encoding in (self.given_encoding, *_UNICODE):
            return None
        return self.encoding

    def unpacked(self, most: int | None = None) -> Self:
        """What a gzip file holds, or else the file itself."""
        if not self.signature.startswith(_GZIP_SIGNATURE):
            return self
        path = self.path.with_suffix("") if self.suffix == ".gz" else self.path
        inner = replace(self, path=path, opener=partial(_open_gzip, self.opener), is_packed=True)
        if most is not None:
            with inner.binary() as stream:
                if stream.seek(most + 1) > most:
                    raise limits.exceeded(self.name, "unpacked, it", most, "bytes")
        return inner

    def beside(self, note: Self) -> Self:
        """A file of spans has few words to go by, so it takes its note's legacy encoding."""
        return self if note.encoding in _UNICODE else replace(self, given_encoding=note.encoding)

    @contextmanager
    def text(self, newline: str | None = "", *, lenient: bool = False) -> Iterator[IO[str]]:
        """The characters after any byte-order mark. By default line ends stay as they are.

        If `lenient`, an invalid byte is left for `check_decoded` to find in its own record.
        """
        encoding, errors = self.encoding, "surrogateescape" if lenient else "strict"
        with self.binary() as stream:
            characters = io.TextIOWrapper(stream, encoding, errors, newline)
            try:
                if self.signature.decode(encoding, "ignore").startswith(BOM):
                    characters.read(1)
                yield characters
            except UnicodeError:
                raise self._undecodable(self._first_undecodable_line()) from None

    def check_decoded(self, text: str, place: str) -> None:
        try:
            text.encode()
        except UnicodeError:
            raise self._undecodable(place) from None

    @cached_property
    def head(self) -> str:
        """Enough of the text to recognise its format."""
        with self.text(lenient=True) as characters:
            return characters.read(50_000)

    def read(self, limit: int = limits.LINE_CHARACTERS) -> str:
        with self.text() as characters:
            text = characters.read(limit + 1)
        if len(text) > limit:
            raise limits.exceeded(self.name, "the text", limit)
        return text

    def lines(self, *, lenient: bool = False) -> Iterator[str]:
        """Each line with its end, which is LF, CRLF or CR."""
        with self.text(lenient=lenient) as characters:
            read_line = partial(characters.readline, limits.LINE_CHARACTERS + 1)
            for number, line in enumerate(iter(read_line, ""), 1):
                if len(line) > limits.LINE_CHARACTERS:
                    raise limits.exceeded(self.at(number), "the line", limits.LINE_CHARACTERS)
                yield line

    def _undecodable(self, place: str) -> InputError:
        return InputError(
            f"{place}: not valid {self.encoding}, so the file is damaged or in another encoding; "
            "save it as UTF-8, or name a corpus's encoding with --encoding"
        )

    def _first_undecodable_line(self) -> str:
        with self.opener() as stream:
            characters = io.TextIOWrapper(stream, self.encoding, errors="replace")
            line = 1
            try:
                while chunk := characters.read(1 << 16):
                    before, found, _ = chunk.partition("\ufffd")
                    line += before.count("\n")
                    if found:
                        break
            except UnicodeError:  # a codec that cannot even start, as UTF-16 with no mark
                pass
        return self.at(line)


def file_opener(path: Path) -> Opener:
    return partial(_open_bytes, path.absolute())


def _open_bytes(path: Path) -> IO[bytes]:
    return path.open("rb")


@contextmanager
def _open_gzip(opener: Opener) -> Iterator[IO[bytes]]:
    with opener() as packed, gzip.open(packed) as stream:
        yield cast(IO[bytes], stream)


@contextmanager
def open_file(path: Path, name: str | None = None, encoding: str | None = None) -> Iterator[Source]:
    """One file. A pipe is copied first, since recognising its content takes several readings."""
    name = printable(name or str(path))
    own_name = PurePosixPath(_decode_names([os.fsencode(name)])[0].replace("\\", "/")).name
    source = Source(name, PurePosixPath(own_name), file_opener(path), encoding)
    if path.is_fifo():
        with tempfile.NamedTemporaryFile() as copy:
            with source.binary() as pipe:
                shutil.copyfileobj(pipe, copy)
            copy.flush()
            source.opener = file_opener(Path(copy.name))
            yield source
    elif path.is_char_device():
        raise InputError(f"{name}: is a device, not a file")
    else:
        yield source


@contextmanager
def open_zip(source: Source) -> Iterator[zipfile.ZipFile]:
    """A zip or workbook of a size that is safe to unpack."""
    with source.binary() as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except (ValueError, *_ZIP_FAILURES):
            raise InputError(f"{source.name}: the zip or workbook is damaged") from None
        members = archive.infolist()
        if len(members) > limits.ZIPPED_FILES:
            raise limits.exceeded(source.name, "the zip", limits.ZIPPED_FILES, "files")
        # `zipfile` never unpacks more than a member declares.
        if sum(member.file_size for member in members) > limits.UNPACKED_BYTES:
            raise limits.exceeded(source.name, "unpacked, it", limits.UNPACKED_BYTES, "bytes")
        for member in members:
            if member.file_size > max(
                limits.LINE_CHARACTERS, limits.PACKING * member.compress_size
            ):
                raise limits.exceeded(source.name, "its compression", limits.PACKING, "to 1")
        yield archive


def folder_files(folder: Path, name: str, encoding: str | None) -> list[Source]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{printable(str(error.filename))}: {error.strerror}")

    paths: list[Path] = []
    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [child for child in folders if not child.startswith(".")]
        paths += filter(Path.is_file, (Path(parent, file) for file in files))
    names = _decode_names([os.fsencode(path.relative_to(folder).as_posix()) for path in paths])
    openers = {own: file_opener(path) for own, path in zip(names, paths, strict=True)}
    return as_folder(openers, name, encoding)


def zipped_files(archive: zipfile.ZipFile, name: str, encoding: str | None) -> list[Source]:
    """The files of a zip, named as they would be in the folder that was zipped."""
    members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
    raw = [m.filename.encode("utf-8" if m.flag_bits & 0x800 else "cp437") for m in members]
    names = [re.sub(r"^(\.?/)+", "", own.replace("\\", "/")) for own in _decode_names(raw)]
    openers = {
        own: partial(_open_member, archive, member)
        for own, member in zip(names, members, strict=True)
        if own and not _CLUTTER.search(own)
    }
    if len({own.partition("/")[0] for own in openers}) == 1:
        openers = {own.partition("/")[2] or own: opener for own, opener in openers.items()}
    return as_folder(openers, name, encoding)


def as_folder(openers: Mapping[str, Opener], name: str, encoding: str | None) -> list[Source]:
    """Files in natural order."""
    return [
        Source(printable(str(Path(name, own))), PurePosixPath(own), opener, encoding)
        for own, opener in sorted(openers.items(), key=lambda item: _natural(item[0]))
        if not _CLUTTER.search(own)
    ]


def printable(name: str) -> str:
    """A name that cannot break a one-line message."""
    return re.sub(r"[\0-\x1f\x7f-\x9f\u2028\u2029]", "?", name)


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(member)
    except ValueError as error:
        raise zipfile.BadZipFile from error


def _detect(sample: bytes, candidates: Iterable[str]) -> str:
    """chardet's choice, with UTF-8 for ASCII, since the file may go on after the sample."""
    found = chardet.detect(
        sample,
        max_bytes=_SAMPLE_BYTES,
        include_encodings=candidates,
        compat_names=False,
        no_match_encoding=None,
        empty_input_encoding=None,
    )["encoding"]
    return "utf-8" if found is None or found == "ascii" else found


def _decode_names(names: Iterable[bytes]) -> list[str]:
    """File names, which Windows zips in the code page of the user's language."""
    names = list(names)
    foreign = {name for name in names if name.decode("utf-8", "ignore").encode() != name}
    encoding = _detect(b" ".join(sorted(foreign)), _NAME_ENCODINGS)
    return [name.decode(encoding if name in foreign else "utf-8", "replace") for name in names]


def _natural(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"([0-9]+)", name)]
