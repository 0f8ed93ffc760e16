"""CRFsuite as a command, to be timed as ours are: `train CORPUS DIR` or `tag CORPUS DIR`."""

import json
import sys
from pathlib import Path

from cqaal.corpus import Span
from cqaal.taggers import Example
from simulators.crfsuite import CrfSuite


def main(action: str, corpus: str, folder: str) -> None:
    with Path(corpus).open(encoding="utf-8") as lines:
        notes = [json.loads(line) for line in lines]
    if action == "train":
        examples = [
            Example(note["text"], tuple(Span(*span) for span in note["spans"])) for note in notes
        ]
        CrfSuite.train(examples).save(Path(folder))
    else:
        found = CrfSuite.load(Path(folder)).tag([note["text"] for note in notes])
        for note, spans in zip(notes, found, strict=True):
            print(json.dumps(note | {"spans": spans}, ensure_ascii=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
