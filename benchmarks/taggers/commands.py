"""`cqaal train` and `cqaal tag` as whole processes, beside CRFsuite."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.taggers.shared import Data, examples_in, print_table

COPIES = 7  # of the 200,000 training characters. Neither side reuses its work on a repeated note.


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU s, {self.mebibytes:.0f} MiB"


def commands(data: Data) -> None:
    """Wall-clock time with start-up, and peak memory. Run it on an idle machine."""
    corpus = data / "ccks2017/train.jsonl"
    texts = [example.text for example in examples_in(corpus)] * COPIES
    with tempfile.TemporaryDirectory() as scratch:
        pool, ours, theirs = (Path(scratch, name) for name in ("pool.jsonl", "ours", "theirs"))
        lines = (
            json.dumps({"id": str(number), "text": text}, ensure_ascii=False)
            for number, text in enumerate(texts)
        )
        pool.write_text("\n".join(lines), encoding="utf-8")
        environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(scratch, "kernels"))}

        def run(*arguments: object) -> Cost:
            return measured([sys.executable, "-m", *arguments], environment)

        training, tagging = (
            ("cqaal", "train", corpus, "--out", ours),
            ("cqaal", "tag", pool, "--model", ours),
        )
        first, train = run(*training), run(*training)
        peer_train = run("benchmarks.taggers.peer", "train", corpus, theirs)
        first_tag, tag = run(*tagging), run(*tagging)
        peer_tag = run("benchmarks.taggers.peer", "tag", pool, theirs)
    rows = [
        ("Train on 898 notes", train, peer_train),
        ("The same, the first time: it compiles its loops", first, peer_train),
        (f"Tag {sum(map(len, texts)):,} characters", tag, peer_tag),
        ("The same, the first time", first_tag, peer_tag),
    ]
    print_table(
        ("Command", "cqaal", "CRFsuite", "Ratio of times"),
        ((name, mine, peer, f"{mine.seconds / peer.seconds:.2f}×") for name, mine, peer in rows),
    )


def measured(arguments: Sequence[object], environment: dict[str, str]) -> Cost:
    """CPU time counts its child processes too, and memory is that of the largest."""
    command = list(map(str, arguments))
    start = time.perf_counter()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )
