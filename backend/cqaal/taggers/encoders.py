"""The encoders that learn their own embeddings: BiGRU, BiLSTM and RD-CNN."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from cqaal.taggers import gru
from cqaal.taggers.arrays import Arrays, Integers, Rows
from cqaal.taggers.configs import ModelConfig
from cqaal.taggers.features import UNKNOWN, Vocabulary
from cqaal.taggers.scorers import embedded_keys
from cqaal.taggers.tokenized import TokenizedNotes


class Encoder(nn.Module):
    """Turns windows of tokens, (windows, steps, inputs), into (steps, windows, `width`)."""

    width: int

    def inputs(self, notes: TokenizedNotes) -> Rows:
        """(tokens, inputs): the numbers that stand for each token."""
        raise NotImplementedError

    def lookup_arrays(self) -> Arrays:
        """What `inputs` needs, to be saved beside the weights."""
        raise NotImplementedError


class EmbeddingEncoder(Encoder):
    def __init__(
        self,
        config: ModelConfig,
        vocabulary: Vocabulary,
        dropout: float = 0.0,
        word_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.config, self.vocabulary = config, vocabulary
        self.dropout, self.word_dropout = nn.Dropout(dropout), word_dropout
        self.embedding = nn.EmbeddingBag(
            len(vocabulary), config.embedding, mode="sum", padding_idx=UNKNOWN
        )
        if config.word_parts:
            self.embedding.weight.data *= 0.3
        if config.edge_marks:
            self.marks = nn.Parameter(torch.randn(2, config.embedding))
        self.body = _BODIES[config.model](config)
        self.width = self.body.width

    def inputs(self, notes: TokenizedNotes) -> Rows:
        return self.vocabulary.rows(embedded_keys(notes, self.config))

    def lookup_arrays(self) -> Arrays:
        return {"keys": self.vocabulary.keys}

    def forward(self, rows: Tensor, lengths: Integers) -> Tensor:
        rows = rows.transpose(0, 1)
        if self.training and self.word_dropout:
            rows = rows * (torch.rand(rows.shape, device=rows.device) >= self.word_dropout)
        embedded = self.dropout(self.embedding(rows.flatten(0, 1))).unflatten(0, rows.shape[:2])
        if not self.config.edge_marks:
            return cast(Tensor, self.body(embedded, lengths))
        marked = functional.pad(embedded, (0, 0, 0, 0, 1, 1))
        marked[0], marked[lengths + 1, range(len(lengths))] = self.marks
        return cast(Tensor, self.body(marked, lengths + 2))[1:-1]


class BidirectionalRnn(nn.Module):
    """A GRU or an LSTM in each direction."""

    def __init__(self, cell: type[nn.GRU | nn.LSTM], config: ModelConfig) -> None:
        super().__init__()
        self.ways = nn.ModuleList(cell(config.embedding, config.hidden) for _ in range(2))
        self.width = 2 * config.hidden

    def forward(self, embedded: Tensor, lengths: Integers) -> Tensor:
        order = torch.from_numpy(gru.reversed_steps(lengths, len(embedded))).to(embedded.device)

        def turned(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, order).view(values.shape)

        both = [embedded, turned(embedded)]
        if isinstance(self.ways[0], nn.GRU) and embedded.is_cpu:
            weights = zip(*(way.parameters() for way in self.ways), strict=True)
            ahead, behind = _CompiledGru.apply(torch.stack(both), *map(torch.stack, weights))  # type: ignore[no-untyped-call]
        else:
            ahead, behind = (way(values)[0] for way, values in zip(self.ways, both, strict=True))
        return torch.cat([ahead, turned(behind)], dim=2)


class _CompiledGru(torch.autograd.Function):
    """Both directions of a GRU through the loops of `gru`, as `nn.GRU` is slow on a CPU."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, given: Tensor, own: Tensor, *biases: Tensor) -> Tensor:
        (_, steps, windows, _), units = inputs.shape, own.shape[2]
        gates = torch.bmm(inputs.flatten(1, 2), given.mT).view(2, steps, windows, -1)
        states = inputs.new_zeros(2, steps + 1, windows, units)
        kept, recurrent = (
            inputs.new_empty(2, steps, windows, units),
            inputs.new_empty(2, windows, 3 * units),
        )
        arrays = [part.numpy() for part in (gates, recurrent, torch.stack(biases, 1), states, kept)]
        transposed = own.mT.contiguous()
        for step, state in enumerate(states.unbind(1)[:-1]):
            torch.bmm(state, transposed, out=recurrent)
            gru.step_forward(step, *arrays)
        ctx.save_for_backward(inputs, given, own, gates, states, kept)
        return states[:, 1:]

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor, ...]:
        inputs, given, own, gates, states, kept = ctx.saved_tensors
        by_state, by_recurrent = torch.zeros_like(states[:, 0]), torch.empty_like(gates)
        parts = (gates, states, kept, outer[0].contiguous(), by_state, by_recurrent)
        arrays = [part.detach().numpy() for part in parts]
        for step, gradient in reversed(list(enumerate(by_recurrent.unbind(1)))):
            gru.step_backward(step, *arrays)
            by_state.baddbmm_(gradient, own)
        by_gates, by_recurrent = gates.flatten(1, 2), by_recurrent.flatten(1, 2)
        return (
            torch.bmm(by_gates, given).view(inputs.shape),
            torch.bmm(by_gates.mT, inputs.flatten(1, 2)),
            torch.bmm(by_recurrent.mT, states[:, :-1].flatten(1, 2)),
            by_gates.sum(1),
            by_recurrent.sum(1),
        )


class ResidualDilatedCnn(nn.Module):
    """Two residual blocks of dilated convolutions, summed with a plain convolution.

    After Qiu et al. (arXiv 1808.08669). A block has two convolutions of window 2, of which the
    first looks back and the second ahead. Block i has the dilation 3^(i - 1).
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.width = filters = config.hidden
        self.plain = _Convolution(config.embedding, filters, (-1, 0, 1))
        self.widen = nn.Linear(config.embedding, filters)
        self.blocks = nn.ModuleList(
            nn.ModuleList(_Convolution(filters, filters, (0, side * gap)) for side in (-1, 1))
            for gap in (1, 3)
        )

    def forward(self, embedded: Tensor, lengths: Integers) -> Tensor:
        real = (torch.arange(len(embedded))[:, None] < torch.from_numpy(lengths))[..., None].to(
            embedded
        )
        states: Tensor = self.widen(embedded)
        for block in self.blocks:
            change = states
            for convolution in block.children():
                change = convolution(change * real)
            states = states + change
        return cast(Tensor, states + self.plain(embedded * real))


class _Convolution(nn.Module):
    """Filters over the steps at these distances, normalised and rectified."""

    def __init__(self, inputs: int, filters: int, distances: tuple[int, ...]) -> None:
        super().__init__()
        self.distances = distances
        self.filters = nn.Linear(inputs * len(distances), filters)
        self.norm = nn.LayerNorm(filters)

    def forward(self, values: Tensor) -> Tensor:
        reach = max(map(abs, self.distances))
        padded = functional.pad(values, (0, 0, 0, 0, reach, reach))
        seen = torch.cat(
            [padded.narrow(0, reach + distance, len(values)) for distance in self.distances], dim=2
        )
        return functional.leaky_relu(self.norm(self.filters(seen)))


# A body turns embeddings, (steps, windows, embedding), into states, (steps, windows, `width`).
_BODIES: dict[str, Callable[[ModelConfig], Any]] = {
    "bigru-crf": partial(BidirectionalRnn, nn.GRU),
    "bilstm-crf": partial(BidirectionalRnn, nn.LSTM),
    "rdcnn-crf": ResidualDilatedCnn,
}
