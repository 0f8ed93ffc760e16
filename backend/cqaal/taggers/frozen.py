"""A pretrained encoder that is never trained, so that each note need be read only once."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from cqaal.corpus.tokens import tokenize
from cqaal.progress import Progress, unwatched
from cqaal.taggers.files import replacing
from cqaal.taggers.networks import best_device, multiplies_bfloat16
from cqaal.taggers.pretrained import load_pretrained, load_tokenizer, pieces_of

States = NDArray[np.float16]

_MOST_LAYERS = 8  # higher ones say less about entities, and cost as much


class FrozenEncoder:
    """`cache` is a folder for the states of one BERT, from which a note could be read back."""

    def __init__(self, name: str, cache: Path | None = None) -> None:
        self._name, self._cache = name, cache
        self._states: dict[str, States] = {}

    def read(self, texts: Sequence[str], progress: Progress = unwatched) -> list[States]:
        """(tokens, width) for each text: the mean state of each token's pieces."""
        for done, text in enumerate(texts, 1):
            if text not in self._states:
                self._states[text] = self._cached(text)
            progress(done, len(texts))
        return [self._states[text] for text in texts]

    def forget_all_but(self, texts: Iterable[str]) -> None:
        kept = {self._file_name(text) for text in texts}
        for path in self._cache.glob("*") if self._cache else ():
            if path.name not in kept:
                path.unlink()

    def _file_name(self, text: str) -> str:
        digest = hashlib.sha256(f"{self._name}\0{text}".encode(errors="surrogatepass"))
        return f"{digest.hexdigest()}.npy"

    def _cached(self, text: str) -> States:
        if self._cache is None:
            return self._encoded(text)
        path = self._cache / self._file_name(text)
        try:
            states: States = np.load(path, allow_pickle=False)
        except (OSError, ValueError, EOFError):
            states = self._encoded(text)
            with replacing(path) as temporary, temporary.open("wb") as stream:
                np.save(stream, states)
        return states

    @cached_property
    def _model(self) -> tuple[Any, Any]:
        bert = load_pretrained(transformers.AutoModel.from_pretrained, self._name)
        bert.encoder.layer = bert.encoder.layer[:_MOST_LAYERS]
        precision = torch.bfloat16 if multiplies_bfloat16(best_device()) else torch.float32
        return load_tokenizer(self._name), bert.to(best_device(), precision).eval()

    def _encoded(self, text: str) -> States:
        tokenizer, bert = self._model
        states = np.zeros((len(tokenize(text)), bert.config.hidden_size), dtype=np.float32)
        counts = np.zeros(len(states))
        for ids, owners in pieces_of(text, tokenizer, bert):
            with torch.inference_mode():
                found = bert(ids).last_hidden_state[0].float().cpu().numpy()
            for state, tokens in zip(found, owners, strict=True):
                states[tokens] += state
                counts[tokens] += 1
        return np.asarray(states / counts.clip(1)[:, None], dtype=np.float16)
