"""Our CRF beside pytorch-crf, each from a tensor of emissions to its gradients or best tags."""

import time
import timeit
from collections.abc import Callable, Sequence

import numpy as np

from benchmarks.taggers.shared import print_table

SEQUENCES, POSITIONS, TAGS = 64, 128, 11


def kernels() -> None:
    """Loss and gradient, and Viterbi, on one thread: the least CPU time of 15 runs."""
    # Not at the top: on Linux, the commands that we time would inherit torch's peak memory.
    import torch
    import torchcrf

    from cqaal.taggers import lattice
    from cqaal.taggers.crf import CRF, as_floats

    torch.set_num_threads(1)
    torch.manual_seed(0)
    emissions = torch.randn(SEQUENCES, POSITIONS, TAGS, requires_grad=True)
    tags = torch.randint(TAGS, (SEQUENCES, POSITIONS))
    mask = torch.ones_like(tags, dtype=torch.bool)
    ours, theirs = CRF(TAGS), torchcrf.CRF(TAGS, batch_first=True)
    theirs.load_state_dict(ours.state_dict())
    bounds, weights = np.arange(SEQUENCES + 1) * POSITIONS, np.ones(SEQUENCES)

    def our_gradients() -> None:
        flat = emissions.flatten(0, 1)
        _, by_emission, by_transition = lattice.loss_and_gradients(
            as_floats(flat), bounds, ours.joined(), tags.flatten().numpy(), weights
        )
        ours.backward(flat, by_emission, by_transition)

    def our_paths() -> object:
        best = lattice.best_paths(as_floats(emissions.flatten(0, 1)), bounds, ours.joined())
        return best.reshape(SEQUENCES, POSITIONS).tolist()

    def row(name: str, *works: Callable[[], object]) -> Sequence[str]:
        timers = [timeit.Timer(work, timer=time.process_time) for work in works]
        mine, peer = (1000 * min(timer.repeat(repeat=15, number=1)) for timer in timers)
        return name, f"{mine:.2f}", f"{peer:.1f}", f"{peer / mine:.0f}×"

    rows = [
        row("Loss and gradient", our_gradients, lambda: theirs(emissions, tags, mask).backward()),
        row("Viterbi", our_paths, torch.no_grad()(lambda: theirs.decode(emissions, mask))),
    ]
    print_table(("Work", "Ours, ms", "pytorch-crf, ms", "Speed-up"), rows)
