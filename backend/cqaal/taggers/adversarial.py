"""Adversarial training (Miyato, Dai and Goodfellow 2017), against learning words by heart."""

from collections.abc import Callable

from torch import Tensor, nn


def learn_adversarially(
    embedding: nn.Module, learn: Callable[[], None], windows: int, distance: float
) -> None:
    """Add a batch's gradients, and then those with each window's embeddings moved up the loss."""
    slopes: list[Tensor] = []

    def watch(_module: nn.Module, _inputs: object, embedded: Tensor) -> None:
        embedded.register_hook(slopes.append)  # type: ignore[no-untyped-call]

    with embedding.register_forward_hook(watch):
        learn()
    slope = slopes[0].view(-1, windows, slopes[0].shape[1])
    lengths = slope.square().sum(dim=(0, 2), keepdim=True).sqrt().clamp_min(1e-12)
    step = (distance * slope / lengths).flatten(0, 1)
    with embedding.register_forward_hook(lambda _module, _inputs, embedded: embedded + step):
        learn()
