"""Our CRF beside pytorch-crf, through the same methods."""

import time
import timeit
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from benchmarks.taggers.shared import print_table

SEQUENCES, POSITIONS, TAGS = 64, 128, 11


def kernels() -> None:
    """Loss and gradient, and Viterbi, on one thread: the least CPU time of 15 runs."""
    # Not at the top: on Linux, the commands that we time would inherit torch's peak memory.
    import torch
    import torchcrf

    from cqaal.taggers.crf import CRF

    torch.set_num_threads(1)
    torch.manual_seed(0)
    emissions = torch.randn(SEQUENCES, POSITIONS, TAGS, requires_grad=True)
    tags = torch.randint(TAGS, (SEQUENCES, POSITIONS))
    mask = torch.ones_like(tags, dtype=torch.bool)
    ours, theirs = CRF(TAGS, batch_first=True), torchcrf.CRF(TAGS, batch_first=True)
    theirs.load_state_dict(ours.state_dict())

    def row(name: str, work: Callable[[Any], object]) -> Sequence[str]:
        timers = [
            timeit.Timer(partial(work, crf), timer=time.process_time) for crf in (ours, theirs)
        ]
        mine, peer = (1000 * min(timer.repeat(repeat=15, number=1)) for timer in timers)
        return name, f"{mine:.2f}", f"{peer:.1f}", f"{peer / mine:.0f}×"

    rows = [
        row("Loss and gradient", lambda crf: crf(emissions, tags, mask).backward()),
        row("Viterbi", torch.no_grad()(lambda crf: crf.decode(emissions, mask))),
    ]
    print_table(("Work", "Ours, ms", "pytorch-crf, ms", "Speed-up"), rows)
