"""A pretrained BERT (Devlin et al. 2019) as an encoder of our own tokens.

Each token is split into word pieces on its own and scored at its first, so offsets never pass
through BERT's tokenizer.
"""

import json
from collections.abc import Iterable, MutableMapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import regex
import torch
import transformers
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor, nn

from cqaal.errors import InputError
from cqaal.taggers.arrays import Arrays, Integers, Rows
from cqaal.taggers.configs import ModelConfig
from cqaal.taggers.encoders import Encoder
from cqaal.taggers.pretrained import load_pretrained, load_tokenizer, readable
from cqaal.taggers.tokenized import TokenizedNotes

CHINESE_BERT = "google-bert/bert-base-chinese"
MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"
_FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert")
_NO_PIECE = -1
_MAX_CACHED_TOKENS = 300_000  # at 1.5 kB a piece


def default_bert(texts: Sequence[str]) -> str:
    """The Chinese BERT if the texts have more Chinese characters than other words."""
    sample = " ".join(text[:500] for text in texts[:: len(texts) // 200 + 1])
    chinese, words = (
        len(regex.findall(rule, sample)) for rule in (r"\p{Han}", r"[^\P{L}\p{Han}]+")
    )
    return CHINESE_BERT if chinese > words else MULTILINGUAL_BERT


def check_bert(name: str) -> None:
    """Raise `InputError` unless this is a BERT. Its weights, which are large, are not read."""
    _checked_tokenizer(name)


class BertEncoder(Encoder):
    """`setup` holds BERT's configuration, its tokenizer and the numbers of its special pieces."""

    def __init__(self, config: ModelConfig, bert: Any, setup: dict[str, Any]) -> None:
        super().__init__()
        self.bert, self.setup = bert, setup
        self.width = bert.config.hidden_size
        self._cache = _FrozenStates(None, shared=False)
        self._tokenizer = Tokenizer.from_str(setup["tokenizer"])
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # A very long word loses its last pieces, so that a full window always fits.
        self._max_pieces = (bert.config.max_position_embeddings - 4) // config.window
        if self._max_pieces < 1:
            raise InputError(
                f"{setup['name']}: this BERT cannot read {config.window} tokens at once"
            )

    @classmethod
    def pretrained(cls, config: ModelConfig, name: str) -> "BertEncoder":
        """Load a BERT by its name on Hugging Face, or from a folder."""
        tokenizer, special = _checked_tokenizer(name)
        bert = load_pretrained(transformers.AutoModel.from_pretrained, name, dtype=torch.float32)
        configuration = bert.config.to_dict() | {"_name_or_path": ""}
        setup = {
            "name": name,
            "frozen": 0,
            "spaced": bert.config.model_type == "roberta",  # its pieces hold the space before them
            "config": configuration,
            "tokenizer": tokenizer.backend_tokenizer.to_str(),
        }
        return cls(config, bert, setup | special)

    @classmethod
    def blank(cls, config: ModelConfig, arrays: Arrays) -> "BertEncoder":
        """The encoder that these arrays were saved from, yet without its weights."""
        setup = json.loads(arrays["setup"].tobytes())
        configuration = transformers.AutoConfig.for_model(**setup["config"])
        return cls(config, transformers.AutoModel.from_config(configuration), setup)  # type: ignore[no-untyped-call]

    def lookup_arrays(self) -> Arrays:
        return {"setup": np.frombuffer(json.dumps(self.setup).encode(), dtype=np.uint8)}

    def freeze(
        self, share: float, cache: MutableMapping[bytes, NDArray[np.float16]] | None, tokens: int
    ) -> None:
        """Keep the embeddings and this share of the layers, from the bottom, as they are."""
        layers = self.bert.encoder.layer
        self.setup["frozen"] = frozen = int(share * len(layers))
        if frozen:
            self.bert.requires_grad_(False)
            layers[frozen:].requires_grad_(True)
        if cache is not None:
            self._cache = _FrozenStates(cache, shared=True)
        elif tokens <= _MAX_CACHED_TOKENS:
            self._cache = _FrozenStates({}, shared=False)

    def train(self, mode: bool = True) -> "BertEncoder":
        super().train(mode)
        if frozen := self.setup["frozen"]:
            self.bert.embeddings.eval()
            self.bert.encoder.layer[:frozen].eval()
        return self

    def inputs(self, notes: TokenizedNotes) -> Rows:
        numbers: dict[str, int] = {}
        written = notes.words(spaced=self.setup.get("spaced", False))
        words = [numbers.setdefault(word, len(numbers)) for word in written]
        table = np.full((len(numbers), self._max_pieces), _NO_PIECE, dtype=np.int32)
        for row, word in zip(table, numbers, strict=True):
            pieces = self._pieces(word)[: len(row)]
            row[: len(pieces)] = pieces
        return table[words]

    def _pieces(self, word: str) -> list[int]:
        if word.isspace():
            return [self.setup["sep"]]
        word = readable(word)
        # The Chinese BERT knows Latin letters only in lower case.
        for spelling in (word, word.lower()):
            pieces: list[int] = self._tokenizer.encode(spelling, add_special_tokens=False).ids
            if pieces and self.setup["unk"] not in pieces:
                return pieces
        return [self.setup["unk"]]

    def forward(self, pieces: Tensor, lengths: Integers) -> Tensor:
        windows, steps, _ = pieces.shape
        real = (torch.arange(steps) < torch.from_numpy(lengths)[:, None]).to(pieces.device)
        present = (pieces != _NO_PIECE) & real[..., None]
        counts = present.sum(2)
        totals = counts.sum(1, keepdim=True)
        places = torch.arange(int(totals.max()) + 2, device=pieces.device)
        ids = pieces.new_full((windows, len(places)), self.setup["sep"])
        ids[:, 0] = self.setup["cls"]
        ids[(places > 0) & (places <= totals)] = pieces[present]
        states = self._lower_states(ids, totals + 2)
        states = _through(self.bert.encoder.layer[self.setup["frozen"] :], states, totals + 2)
        firsts = counts.cumsum(1) - counts + 1
        return states.take_along_dim(firsts[..., None], dim=1).transpose(0, 1)

    def _lower_states(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """The output of the frozen layers, which is the same in every epoch."""
        if not self.setup["frozen"]:
            embedded: Tensor = self.bert.embeddings(input_ids=ids)
            return embedded
        cache = self._cache.states
        cache = {} if cache is None else cache
        layers, known = self.bert.encoder.layer[: self.setup["frozen"]], []
        for row, length in zip(ids, lengths, strict=True):
            window = row[None, :length]
            key = np.append(window.cpu().numpy(), len(layers)).astype(np.int32).tobytes()
            if key not in cache:
                # Alone, so that its rounding does not depend on the batch that met it first.
                with torch.no_grad():
                    states = _through(layers, self.bert.embeddings(input_ids=window), length[None])
                cache[key] = states[0].to("cpu", torch.float16).numpy()
            known.append(torch.tensor(cache[key]))
        return nn.utils.rnn.pad_sequence(known, batch_first=True).to(ids.device, torch.float32)


def _through(layers: Iterable[nn.Module], states: Tensor, lengths: Tensor) -> Tensor:
    padding = torch.arange(states.shape[1], device=states.device) >= lengths
    mask = (padding * -1e9).to(states.dtype)[:, None, None]
    for layer in layers:
        states = layer(states, attention_mask=mask)
    return states


@dataclass(frozen=True)
class _FrozenStates:
    states: MutableMapping[bytes, NDArray[np.float16]] | None
    shared: bool

    def __deepcopy__(self, memo: object) -> "_FrozenStates":
        """A snapshot shares a cache that the caller gave, and lets go of the fit's own."""
        return self if self.shared else _FrozenStates(None, shared=False)


def _checked_tokenizer(name: str) -> tuple[Any, dict[str, int]]:
    """With the numbers of its special pieces."""
    family = load_pretrained(transformers.AutoConfig.from_pretrained, name).model_type
    if family not in _FAMILIES:
        raise InputError(f"{name}: is a {family}, not one of {', '.join(_FAMILIES)}")
    tokenizer = load_tokenizer(name)
    special = {part: getattr(tokenizer, f"{part}_token_id") for part in ("cls", "sep", "unk")}
    if None in special.values() or not tokenizer.is_fast:
        raise InputError(f"{name}: not a BERT: its tokenizer lacks [CLS], [SEP] or [UNK]")
    return tokenizer, special
