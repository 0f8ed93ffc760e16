"""CRFsuite as a command, to be timed as ours are: `train|tag CORPUS DIR [FEATURES]`."""

import json
import sys
from pathlib import Path
from typing import Any, cast

from cqaal.corpus import Span
from cqaal.taggers import Example
from simulators.crfsuite import CrfSuite, Features


def main(action: str, corpus: str, folder: str, features: Features = "characters") -> None:
    with Path(corpus).open(encoding="utf-8") as lines:
        notes = map(json.loads, lines)
        if action == "train":
            examples = [
                Example(n["text"], tuple(Span(*span) for span in n["spans"])) for n in notes
            ]
            CrfSuite.train(examples, features).save(Path(folder))
            return
        tagger = CrfSuite.load(Path(folder), features)
        for note in notes:
            print(json.dumps(note | {"spans": tagger.tag([note["text"]])[0]}, ensure_ascii=False))


if __name__ == "__main__":
    main(*cast(list[Any], sys.argv[1:]))
