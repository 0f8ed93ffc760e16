"""pytorch-crf's CRF, computed by the compiled loops of `lattice`."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
import torchcrf
from torch import Tensor

from cqaal.taggers import lattice
from cqaal.taggers.arrays import Doubles, Flags, Floats, Integers, bounds_of


class CRF(torchcrf.CRF):  # type: ignore[misc]
    """A conditional random field with the parameters, methods and results of its parent.

    With `bio`, only legal sequences of BIO tags count.
    """

    def __init__(self, num_tags: int, batch_first: bool = False, *, bio: bool = False) -> None:
        super().__init__(num_tags, batch_first)
        self.bio = bio

    def forward(
        self, emissions: Tensor, tags: Tensor, mask: Tensor | None = None, reduction: str = "sum"
    ) -> Tensor:
        """The log likelihood of the tags."""
        self._validate(emissions, tags=tags, mask=mask)
        if reduction not in ("none", "sum", "mean", "token_mean"):
            raise ValueError(f"invalid reduction: {reduction}")
        (emissions, tags), bounds = self._end_to_end(mask, emissions, tags)
        if reduction == "none":
            # The loops give the gradient of a sum, so each sequence is a sum of its own.
            return torch.stack(
                [
                    self._log_likelihood(emissions[a:b], tags[a:b], np.array([0, b - a]))
                    for a, b in pairwise(bounds)
                ]
            )
        divisor = {"sum": 1, "mean": len(bounds) - 1, "token_mean": len(tags)}[reduction]
        return self._log_likelihood(emissions, tags, bounds) / divisor

    def decode(self, emissions: Tensor, mask: Tensor | None = None) -> list[list[int]]:
        """The best tags of each sequence."""
        self._validate(emissions, mask=mask)
        (emissions,), bounds = self._end_to_end(mask, emissions)
        tags = lattice.best_paths(
            as_floats(emissions), bounds, self._scores(mid_note=False)
        ).tolist()
        return [tags[start:stop] for start, stop in pairwise(bounds)]

    def loss(
        self,
        emissions: Tensor,
        bounds: Integers,
        tags: Integers,
        weights: Doubles,
        unasked: Flags | None = None,
    ) -> Tensor:
        """The weighted negative log likelihood of windows laid end to end."""
        losses, by_emission, by_transition = lattice.loss_and_gradients(
            as_floats(emissions), bounds, self._scores(mid_note=True), tags, weights, unasked
        )
        loss: Tensor = _KnownGradients.apply(  # type: ignore[no-untyped-call]
            float(losses @ weights),
            (by_emission, by_transition[-1, :-1], by_transition[:-1, :-1], by_transition[:-1, -1]),
            *(emissions, self.start_transitions, self.transitions, self.end_transitions),
        )
        return loss

    def _log_likelihood(self, emissions: Tensor, tags: Tensor, bounds: Integers) -> Tensor:
        numbers = tags.cpu().long().contiguous().numpy()
        if numbers.min() < 0 or numbers.max() >= self.num_tags:
            raise ValueError(f"tags must lie between 0 and {self.num_tags - 1}")
        return -self.loss(emissions, bounds, numbers, np.ones(len(bounds) - 1))

    def joined(self) -> Floats:
        parts = (self.start_transitions, self.transitions, self.end_transitions)
        return lattice.joined_transitions(*map(as_floats, parts))

    def _scores(self, *, mid_note: bool) -> Floats:
        scores = self.joined()
        return lattice.forbid_illegal(scores, mid_note=mid_note) if self.bio else scores

    def _end_to_end(self, mask: Tensor | None, *batches: Tensor) -> tuple[list[Tensor], Integers]:
        """Drop the padding, and lay the sequences of each batch end to end."""
        ordered = [batch if self.batch_first else batch.transpose(0, 1) for batch in batches]
        flat = [batch.flatten(0, 1) for batch in ordered]
        if mask is None:
            return flat, np.arange(len(ordered[0]) + 1) * ordered[0].shape[1]
        real = (mask if self.batch_first else mask.T).bool().cpu().numpy()
        if (real[:, 1:] > real[:, :-1]).any():
            raise ValueError("the mask has a gap: padding must come last")
        if not real.all():
            kept = torch.from_numpy(np.flatnonzero(real)).to(flat[0].device)
            flat = [batch.index_select(0, kept) for batch in flat]
        return flat, bounds_of(real.sum(axis=1))


def as_floats(tensor: Tensor) -> Floats:
    return tensor.detach().to("cpu", torch.float32).numpy()


class _KnownGradients(torch.autograd.Function):
    """A value computed outside torch, along with its gradient by each input."""

    @staticmethod
    def forward(ctx: Any, value: float, gradients: tuple[Floats, ...], *inputs: Tensor) -> Tensor:
        pairs = zip(gradients, inputs, strict=True)
        ctx.gradients = [torch.from_numpy(gradient).to(given) for gradient, given in pairs]
        return inputs[-1].new_tensor(value)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(gradient * outer[0] for gradient in ctx.gradients)
