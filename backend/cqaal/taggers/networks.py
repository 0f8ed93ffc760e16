"""An encoder with a CRF on top: built new, grown from an earlier one, or loaded."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features  # type: ignore[import-untyped]
from torch import Tensor, nn

from cqaal.taggers.arrays import Arrays, Floats, Integers, Rows
from cqaal.taggers.configs import Bert, ModelConfig, TrainingConfig
from cqaal.taggers.crf import CRF, as_floats
from cqaal.taggers.encoders import EmbeddingEncoder, Encoder
from cqaal.taggers.features import Vocabulary, frequent, no_keys
from cqaal.taggers.scorers import GruScorer, Scorer, embedded_keys, score_in_windows
from cqaal.taggers.tokenized import TokenizedNotes

_BY_TAG = ("output.weight", "output.bias", "crf.start_transitions", "crf.end_transitions")


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def seeded_training(seed: int) -> Iterator[None]:
    """Turn gradients on and seed PyTorch, then give the caller's random state back."""
    gpus = [torch.cuda.current_device()] if best_device().type == "cuda" else []
    with torch.random.fork_rng(devices=gpus), torch.enable_grad():
        torch.default_generator.manual_seed(seed)  # torch.manual_seed would reach every GPU
        if gpus:
            torch.cuda.manual_seed(seed)
        yield


def gains_from_bfloat16(model_config: ModelConfig, device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself, and the model's products are large."""
    return model_config.model in ("bert-crf", "rdcnn-crf") and multiplies_bfloat16(device)


def multiplies_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(get_host_cpu_features().get("avx512bf16"))


class Network(nn.Module):
    """Once trained and in `eval` mode, it is a `Scorer`."""

    def __init__(
        self, config: ModelConfig, encoder: Encoder, tag_count: int, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.config, self.encoder, self.dropout = config, encoder, nn.Dropout(dropout)
        self.output = nn.Linear(encoder.width, tag_count)
        self.crf = CRF(tag_count)
        self.device = best_device()
        self._bfloat16 = gains_from_bfloat16(config, self.device)
        self.to(self.device)

    @classmethod
    def from_arrays(cls, config: ModelConfig, arrays: Arrays) -> "Network":
        with torch.random.fork_rng(devices=[]):
            if config.model == "bert-crf":
                from cqaal.taggers.bert import BertEncoder

                encoder: Encoder = BertEncoder.blank(config, arrays)
            else:
                encoder = EmbeddingEncoder(config, Vocabulary(arrays["keys"]))
            network = cls(config, encoder, len(arrays["output.bias"]))
        network.load_state_dict(
            {name: torch.from_numpy(arrays[name]) for name in network.state_dict()}
        )
        return network.eval()

    def forward(self, inputs: Rows, lengths: Integers) -> Tensor:
        """(windows, steps, tags): the emission scores."""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._bfloat16):
            states = self.encoder(torch.from_numpy(inputs).to(self.device, torch.int64), lengths)
        scores: Tensor = self.output(self.dropout(states.float()))
        return scores.transpose(0, 1)

    @property
    def transitions(self) -> Floats:
        return self.crf.joined()

    def emissions(self, notes: TokenizedNotes) -> Floats:
        inputs, tags = self.encoder.inputs(notes), self.output.out_features
        with torch.inference_mode():
            return score_in_windows(
                notes, inputs, self.config, tags, lambda *batch: as_floats(self(*batch))
            )

    def arrays(self) -> Arrays:
        weights = {name: value.cpu().numpy() for name, value in self.state_dict().items()}
        return weights | self.encoder.lookup_arrays()

    def snapshot(self) -> Scorer:
        """A scorer that further training does not change."""
        if self.config.model == "bigru-crf":
            return GruScorer(self.config, copy.deepcopy(self.arrays()))
        frozen = {id(part): part for part in self.parameters() if not part.requires_grad}
        return copy.deepcopy(self, memo=frozen).eval()


def new_network(
    config: TrainingConfig,
    notes: TokenizedNotes,
    bert: Bert,
    start: Arrays | None,
    old_tags: Integers,
) -> Network:
    """A network for these notes, with all that `start` learned. Its tag `old_tags[n]` is tag n."""
    model_config = config.model_config
    encoder: Encoder
    if model_config.model == "bert-crf":
        from cqaal.taggers.bert import BertEncoder, default_bert

        encoder = (
            BertEncoder.blank(model_config, start)
            if start
            else BertEncoder.pretrained(model_config, bert.name or default_bert(notes.texts))
        )
        encoder.freeze(config.frozen_share, bert.cache, len(notes))
    else:
        known = Vocabulary(start["keys"] if start else no_keys())
        vocabulary = known.extended(frequent(embedded_keys(notes, model_config), config.min_count))
        encoder = EmbeddingEncoder(model_config, vocabulary, config.dropout, config.word_dropout)
    network = Network(model_config, encoder, len(old_tags), config.dropout)
    if start:
        _inherit(network, start, old_tags)
    return network


def _inherit(network: Network, start: Arrays, old_tags: Integers) -> None:
    kept = np.flatnonzero(old_tags >= 0)
    sources = old_tags[kept]
    for name, value in network.state_dict().items():
        old = torch.tensor(start[name], device=value.device)
        if name in _BY_TAG:
            value[kept] = old[sources]
        elif name == "crf.transitions":
            value[kept[:, None], kept] = old[sources[:, None], sources]
        else:
            value[: len(old)] = old  # only the embeddings can have grown
