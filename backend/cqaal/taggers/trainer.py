"""The one training loop of all four networks."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.optim.adamw import adamw

from cqaal.taggers.configs import TrainingConfig
from cqaal.taggers.networks import Network
from cqaal.taggers.training_windows import BatchSampler, TrainingWindows

_WARM_UP = 0.1
_MAX_GRADIENT_NORM = 1.0


def run_training(
    network: Network,
    config: TrainingConfig,
    windows: TrainingWindows,
    sampler: BatchSampler,
    random: np.random.Generator,
) -> Iterator[None]:
    """Train the network, yielding after each step."""
    inputs = network.encoder.inputs(windows.notes)
    own: list[Tensor] = []
    pretrained: list[Tensor] = []
    for name, weights in network.named_parameters():
        (pretrained if name.startswith("encoder.bert.") else own).append(weights)
    optimisers = [
        (_AdamW(own), config.learning_rate),
        (_AdamW(pretrained), config.bert_learning_rate),
    ]
    network.train()
    for step, batch in enumerate(sampler.batches(random)):
        scores = network(inputs[batch.tokens], np.diff(batch.bounds)).flatten(0, 1)
        emissions = scores.index_select(
            0, torch.from_numpy(np.flatnonzero(batch.real)).to(scores.device)
        )
        weights_by_window = batch.weights / sampler.batch_tokens
        loss = network.crf.loss(
            emissions, batch.bounds, batch.tags, weights_by_window, batch.unasked
        )
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(own + pretrained, _MAX_GRADIENT_NORM, foreach=True)
        done = (step + 0.5) / sampler.steps
        share = sampler.rate_share * _annealed(done) if config.anneal else 1.0
        for optimiser, rate in optimisers:
            optimiser.step(share * rate, config.weight_decay)
        yield


def _annealed(done: float) -> float:
    return min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))


class _AdamW:
    """torch's fused AdamW. Its class would import the compiler, which outlasts a small fit."""

    def __init__(self, weights: list[Tensor]) -> None:
        self._states = [
            (part, torch.zeros_like(part), torch.zeros_like(part), part.new_zeros(()))
            for part in weights
            if part.requires_grad
        ]

    @torch.no_grad()
    def step(self, rate: float, weight_decay: float) -> None:
        """Follow the gradients, and clear them."""
        used = [(*state, state[0].grad) for state in self._states if state[0].grad is not None]
        if not used:
            return
        weights, means, squares, steps, gradients = map(list, zip(*used, strict=True))
        adamw(
            *(weights, gradients, means, squares, [], steps),
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=weight_decay,
            eps=1e-8,
            maximize=False,
        )
        for part in weights:
            part.grad = None
