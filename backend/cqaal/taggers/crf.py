"""A CRF's transition scores as torch parameters. The compiled loops of `lattice` do the work."""

import torch
from torch import Tensor, nn

from cqaal.taggers import lattice
from cqaal.taggers.arrays import Floats


class CRF(nn.Module):
    def __init__(self, tag_count: int) -> None:
        super().__init__()
        self.start_transitions, self.end_transitions, self.transitions = (
            nn.Parameter(torch.empty(shape).uniform_(-0.1, 0.1))
            for shape in ((tag_count,), (tag_count,), (tag_count, tag_count))
        )

    def joined(self) -> Floats:
        """The scores as the one matrix that `lattice` takes."""
        parts = (self.start_transitions, self.transitions, self.end_transitions)
        return lattice.joined_transitions(*map(as_floats, parts))

    def backward(self, emissions: Tensor, by_emission: Floats, by_transition: Floats) -> None:
        """Backpropagate the gradients that `lattice.loss_and_gradients` gave."""
        start, steps, end = by_transition[-1, :-1], by_transition[:-1, :-1], by_transition[:-1, -1]
        gradients = by_emission, start, steps, end
        torch.autograd.backward(
            (emissions, self.start_transitions, self.transitions, self.end_transitions),
            [torch.tensor(gradient, device=emissions.device) for gradient in gradients],
        )


def as_floats(tensor: Tensor) -> Floats:
    return tensor.detach().to("cpu", torch.float32).numpy()
