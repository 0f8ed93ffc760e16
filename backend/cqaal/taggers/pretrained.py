"""Loading a model from Hugging Face or a folder, without running any code that comes with it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from cqaal.corpus.tokens import tokenize
from cqaal.errors import InputError
from cqaal.taggers.windows import cut_windows, pauses_after

_WINDOW = 128  # tokens


def load_tokenizer(name: str) -> Any:
    return load_pretrained(_tokenizer, name)


def readable(text: str) -> str:
    """The same length, without any half of a surrogate pair, which a tokenizer refuses."""
    return text.encode(errors="replace").decode()


def pieces_of(text: str, tokenizer: Any, model: Any) -> Iterator[tuple[Tensor, list[slice]]]:
    """For each window, the model's input and the tokens of ours that each piece touches."""
    offsets = tokenize(text)
    most = min(getattr(model.config, "max_position_embeddings", 514) - 2, 512)
    for first, stop in cut_windows(pauses_after(text, offsets), _WINDOW):
        start, end = offsets[first, 0], offsets[stop - 1, 1]
        pieces = tokenizer(
            readable(text[start:end]), truncation=True, max_length=most, return_offsets_mapping=True
        )
        places = np.array(pieces["offset_mapping"]) + start
        firsts = np.searchsorted(offsets[:, 1], places[:, 0], side="right")
        stops = np.searchsorted(offsets[:, 0], places[:, 1])
        ids = torch.tensor([pieces["input_ids"]], device=model.device)
        yield ids, list(map(slice, firsts.tolist(), stops.tolist()))


def _tokenizer(name: str, **options: Any) -> Any:
    """Without its files, transformers makes one to which every word is unknown."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    if tokenizer.get_vocab().keys() <= set(tokenizer.all_special_tokens):
        raise OSError("its tokenizer has no vocabulary")
    return tokenizer


def load_pretrained(read: Callable[..., Any], name: str, **options: Any) -> Any:
    """Try the local copy first: a hospital's machine may wait long for a network it lacks."""
    load = partial(read, name, trust_remote_code=False, **options)
    try:
        with _quietly():
            try:
                return load(local_files_only=True)
            except (OSError, ValueError):
                return load(local_files_only=False)
    except Exception as error:  # each kind of damaged file has an exception of its own
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{name}: cannot load this model by name or as a folder: {cause}"
        ) from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Without transformers' report that the pretraining heads go unused."""
    logging: Any = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
