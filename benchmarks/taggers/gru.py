"""The hand-derived GRU beside torch's, in whole fits."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING
from unittest.mock import patch

from benchmarks.taggers.shared import Data, Seeds, examples_in, print_table, timed, warm_up
from cqaal.taggers import train
from cqaal.taggers.arrays import Integers

if TYPE_CHECKING:
    from torch import Tensor


def gru(data: Data, seeds: Seeds = 3) -> None:
    """CPU seconds of the default fit of 898 notes on one thread, with each GRU in turn."""
    import torch

    from cqaal.taggers.encoders import BidirectionalRnn
    from cqaal.taggers.gru import reversed_steps

    def with_torch(self: BidirectionalRnn, embedded: "Tensor", lengths: Integers) -> "Tensor":
        order = torch.from_numpy(reversed_steps(lengths, len(embedded)))

        def turned(values: "Tensor") -> "Tensor":
            return values.flatten(0, 1).index_select(0, order).view(values.shape)

        ahead, behind = self.ways
        return torch.cat([ahead(embedded)[0], turned(behind(turned(embedded))[0])], dim=2)

    torch.set_num_threads(1)
    notes = examples_in(data / "ccks2017/train.jsonl")
    warm_up(notes)

    def rows() -> Iterator[Sequence[object]]:
        for seed in range(seeds):
            _, ours = timed(partial(train, notes, seed=seed))
            with patch.object(BidirectionalRnn, "forward", with_torch):
                _, theirs = timed(partial(train, notes, seed=seed))
            yield seed, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.2f}×"

    print_table(("Seed", "Ours, CPU seconds", "With torch's GRU", "Ratio"), rows())
