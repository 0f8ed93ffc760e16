"""A token classifier from Hugging Face or a folder, run on this machine."""

import re
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers

from cqaal.corpus.spans import Span, trimmed
from cqaal.corpus.tokens import tokenize
from cqaal.errors import InputError
from cqaal.sources.interface import Brief, Marks
from cqaal.taggers.networks import best_device
from cqaal.taggers.pretrained import load_pretrained, load_tokenizer, pieces_of

_TAG = re.compile(r"(?:([BIESLUM])[-_])?(.*)", re.DOTALL)


def classifier_labels(name: str) -> list[str]:
    """Raises unless it is a token classifier. Its weights, which are large, are not read."""
    config = load_pretrained(transformers.AutoConfig.from_pretrained, name)
    if not any(kind.endswith("ForTokenClassification") for kind in config.architectures or ()):
        raise InputError(f"{name}: not a token classifier, so it marks no entities")
    if not load_tokenizer(name).is_fast:
        raise InputError(f"{name}: its tokenizer does not say where its pieces stand")
    return sorted({_parsed(tag)[1] for tag in config.id2label.values()} - {"O"})


@lru_cache(maxsize=2)
def word_ranks(name: str) -> dict[str, int]:
    """A vocabulary numbers its commonest pieces first."""
    tokenizer = load_tokenizer(name)
    rarest_first = sorted(tokenizer.get_vocab().items(), key=lambda each: -each[1])
    return {tokenizer.convert_tokens_to_string([p]).strip(): rank for p, rank in rarest_first}


class TokenClassifier:
    def __init__(self, name: str) -> None:
        classifier_labels(name)
        read = transformers.AutoModelForTokenClassification.from_pretrained
        self._model: Any = load_pretrained(read, name).to(best_device()).eval()
        self._tokenizer = load_tokenizer(name)
        self._turn = threading.Lock()  # a tokenizer is not safe between threads

    def mark(self, text: str, brief: Brief) -> Marks:
        offsets, found = tokenize(text).tolist(), {}
        with self._turn:
            tags, probabilities, pieces = self._tagged(text, len(offsets))
        for first, stop, theirs in entities_in(tags):
            label = brief.label_for(theirs)
            if label and (
                span := trimmed(Span(offsets[first][0], offsets[stop - 1][1], label), text)
            ):
                found[span] = float(probabilities[first:stop].mean())
        return Marks(tuple(found), tuple(found.values()), pieces)

    def _tagged(self, text: str, tokens: int) -> tuple[list[str], Any, int]:
        """Each token has the tag of its first piece."""
        tags, probabilities, pieces = ["O"] * tokens, np.zeros(tokens), 0
        for ids, owners in pieces_of(text, self._tokenizer, self._model):
            with torch.inference_mode():
                best = self._model(ids).logits[0].float().softmax(-1).max(-1)
            pieces += len(owners)
            rows = zip(owners, best.indices.tolist(), best.values.tolist(), strict=True)
            for own, number, probability in reversed([*rows]):
                tag = self._model.config.id2label[number]
                for token in range(own.start, own.stop):
                    tags[token] = tag if token == own.start else f"I-{_parsed(tag)[1]}"
                probabilities[own] = probability
        return tags, probabilities, pieces


def entities_in(tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Ranges of tokens and their labels, from BIO, BIOES, BILOU or bare tags."""
    first, label, has_ended = 0, "O", True
    for token, (place, new) in enumerate(map(_parsed, [*tags, "O"])):
        if has_ended or new != label or place in ("B", "S", "U"):
            if label != "O":
                yield first, token, label
            first, label = token, new
        has_ended = place in ("E", "L", "S", "U")


def _parsed(tag: str) -> tuple[str, str]:
    place, label = _TAG.findall(tag)[0]
    return place, label
