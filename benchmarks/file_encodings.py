"""How often a short file in a legacy encoding is read right, refused, or misread."""

import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import charset_normalizer
import typer

from cqaal.corpus.formats import read_corpus, read_text
from cqaal.errors import InputError

CASES = (
    ("ccks2017/test.jsonl", "gb18030", (4, 16, 64, 256)),
    ("meddocan/dev.jsonl", "windows-1252", (16, 64, 256, 1024)),
)


def ours(file: Path) -> str | None:
    try:
        return read_text(file)
    except InputError:
        return None


def peer(file: Path) -> str | None:
    """charset-normalizer, helped by being told the encodings that we accept."""
    accepted = ["utf_8", "gb18030", "cp950", "cp1252"]
    best = charset_normalizer.from_path(file, cp_isolation=accepted).best()
    return None if best is None else str(best)


def excerpts(texts: list[str], length: int, encoding: str) -> Iterator[str]:
    """Random stretches that the encoding can hold and that are not plain ASCII."""
    choices = random.Random(0)
    texts = [text for text in texts if len(text) > length]
    while True:
        text = choices.choice(texts)
        start = choices.randrange(len(text) - length)
        excerpt = text[start : start + length]
        if not excerpt.isascii() and excerpt.encode(encoding, "ignore").decode(encoding) == excerpt:
            yield excerpt


def main(
    data: Annotated[Path, typer.Option(help="The folder with ccks2017/ and meddocan/.")],
    files: Annotated[int, typer.Option(help="Excerpts of each length.")] = 500,
) -> None:
    readers: dict[str, Callable[[Path], str | None]] = {"cqaal": ours, "charset-normalizer": peer}
    print("| Encoding | Characters |", *(f"{r}: right / refused / misread |" for r in readers))
    print("|---" * (2 + len(readers)) + "|")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "note.txt")
        for corpus, encoding, lengths in CASES:
            texts = [note.text for note in read_corpus(data / corpus)]
            for length in lengths:
                tallies = {name: Counter[int]() for name in readers}
                for _, text in zip(range(files), excerpts(texts, length, encoding), strict=False):
                    file.write_bytes(text.encode(encoding))
                    for name, read in readers.items():
                        tallies[name][{text: 0, None: 1}.get(read(file), 2)] += 1
                cells = (" / ".join(str(t[kind]) for kind in range(3)) for t in tallies.values())
                print(f"| {encoding} | {length} |", " | ".join(cells), "|")


if __name__ == "__main__":
    typer.run(main)
