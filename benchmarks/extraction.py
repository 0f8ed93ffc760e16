"""`cqaal extract` as a whole command: beside CRFsuite, on two cores, and on a million notes."""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.taggers.commands import measured
from benchmarks.taggers.shared import Data, examples_in, print_table

CHARACTERS = 2000
FEATURES = {"ncbi": "words", "ccks2017": "characters"}


def main(
    data: Data,
    corpus: Annotated[str, typer.Option(help=" or ".join(FEATURES))] = "ncbi",
    notes: int = 50_000,
    rounds: int = 2,
    many: Annotated[int, typer.Option(help="Notes for the run that shows memory.")] = 1_000_000,
) -> None:
    """Run it on an idle machine. Both taggers learn the flat spans of the training part."""
    examples = examples_in(data / corpus / "train.jsonl")
    environment = {key: value for key, value in os.environ.items() if key != "OMP_NUM_THREADS"}
    with tempfile.TemporaryDirectory() as scratch:
        train, pool, ours, theirs, out = (
            Path(scratch, name)
            for name in ("train.jsonl", "pool.jsonl", "ours", "theirs", "out.csv")
        )
        lines = (json.dumps({"text": each.text, "spans": each.spans}) + "\n" for each in examples)
        train.write_text("".join(lines), "ascii")
        text = "\n".join(each.text for each in examples)
        python, peer = [sys.executable, "-m"], "benchmarks.taggers.peer"
        extract = [*python, "cqaal", "extract", pool, "--model", ours, "--out", out]
        subprocess.run([*python, "cqaal", "train", train, "--out", ours], check=True)
        subprocess.run([*python, peer, "train", train, theirs, FEATURES[corpus]], check=True)
        _write_pool(pool, text, 100)
        measured(extract, environment)  # which compiles its loops
        _write_pool(pool, text, notes)
        commands = (
            [*python, peer, "tag", pool, theirs, FEATURES[corpus]],
            *([*extract, "--jobs", jobs] for jobs in (1, 2)),
        )
        runs = ([measured(each, environment) for each in commands] for _ in range(rounds))
        print_table(
            ("CRFsuite", "One process", "Two processes", "CPU time to CRFsuite's", "Two to one"),
            (
                (
                    other,
                    one,
                    two,
                    ", ".join(f"{own.cpu_seconds / other.cpu_seconds:.2f}" for own in (one, two)),
                    f"{one.seconds / two.seconds:.2f}",
                )
                for other, one, two in runs
            ),
        )
        if many:
            _write_pool(pool, text, many)
            print(f"\n{many:,} notes: {measured(extract, environment)}")


def _write_pool(path: Path, text: str, count: int) -> None:
    """Excerpts from random places, so that hardly two notes are the same."""
    starts = random.Random(0).choices(range(len(text) - CHARACTERS), k=count)
    with path.open("w", encoding="utf-8") as stream:
        for number, start in enumerate(starts):
            note = {"id": str(number), "text": text[start : start + CHARACTERS]}
            stream.write(json.dumps(note, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    typer.run(main)
