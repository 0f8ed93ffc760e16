"""The one training loop of all four networks."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor

from cqaal.taggers import lattice
from cqaal.taggers.adversarial import learn_adversarially
from cqaal.taggers.configs import TrainingConfig
from cqaal.taggers.crf import as_floats
from cqaal.taggers.networks import Network
from cqaal.taggers.training_windows import Batch, BatchSampler, TrainingWindows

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
    rates = config.learning_rate, config.bert_learning_rate
    optimiser = torch.optim.AdamW(
        [{"params": own}, {"params": pretrained}], weight_decay=config.weight_decay, fused=True
    )

    def learn(batch: Batch) -> None:
        scores = network(inputs[batch.tokens], np.diff(batch.bounds)).flatten(0, 1)
        emissions = scores.index_select(
            0, torch.from_numpy(np.flatnonzero(batch.real)).to(scores.device)
        )
        _, by_emission, by_transition = lattice.loss_and_gradients(
            as_floats(emissions),
            batch.bounds,
            lattice.forbid_illegal(network.transitions, mid_note=True),
            batch.tags,
            batch.weights / sampler.batch_tokens,
            batch.unasked,
        )
        network.crf.backward(emissions, by_emission, by_transition)

    network.train()
    for step, batch in enumerate(sampler.batches(random)):
        if config.perturbation:
            embedding = network.encoder.get_submodule("embedding")
            size = len(batch.tokens)
            learn_adversarially(embedding, partial(learn, batch), size, config.perturbation)
        else:
            learn(batch)
        torch.nn.utils.clip_grad_norm_(own + pretrained, _MAX_GRADIENT_NORM, foreach=True)
        done = (step + 0.5) / sampler.steps
        share = sampler.rate_share * _annealed(done) if config.anneal else 1.0
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = share * rate
        optimiser.step()
        optimiser.zero_grad()
        yield


def _annealed(done: float) -> float:
    return min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
