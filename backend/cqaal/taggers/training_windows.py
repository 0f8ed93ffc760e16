"""Examples as weighted windows of tagged tokens, and the sampler that batches them."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cqaal.taggers.arrays import (
    Doubles,
    Flags,
    Integers,
    Keys,
    batches_of,
    bounds_of,
    lengths_of,
    padded_tokens,
)
from cqaal.taggers.interface import Example
from cqaal.taggers.tags import spans_to_tags, tag_names
from cqaal.taggers.tokenized import MIXER, TokenFeature, TokenizedNotes

# A warm start trains on each new window beside this many old ones, and at least this share of them.
_OLD_PER_NEW = 2.0
_MIN_OLD_SHARE = 0.05
# To reach a minimum number of steps, a small corpus gets smaller batches and more epochs.
_STEPS_PER_EPOCH = 40
_MAX_EPOCHS = 40
_FEWEST_STEPS = 20


class Batch(NamedTuple):
    tokens: Integers  # (windows, longest)
    real: Flags  # (windows, longest): not padding
    bounds: Integers
    tags: Integers  # (real tokens,)
    weights: Doubles  # (windows,)
    unasked: Flags  # (windows, tags)


@dataclass(frozen=True, slots=True)
class TrainingWindows:
    """What a tagger is trained on."""

    notes: TokenizedNotes
    tags: Integers  # (tokens,)
    ranges: Integers  # (windows, 2): the first token of each, and the one after its last
    weights: Doubles  # (windows,), with a mean of 1
    unasked: Flags  # (windows, tags): the tags that its annotator was not asked for
    fingerprints: Keys  # (windows,): equal for windows with the same tokens and tags

    def batch(self, chosen: Integers) -> Batch:
        ranges = self.ranges[chosen]
        tokens, real = padded_tokens(ranges)
        bounds, tags = bounds_of(lengths_of(ranges)), self.tags[tokens[real]]
        return Batch(tokens, real, bounds, tags, self.weights[chosen], self.unasked[chosen])


def make_training_windows(
    examples: Sequence[Example], labels: Sequence[str], window: int, *, merge_repeats: bool
) -> TrainingWindows:
    notes = TokenizedNotes([example.text for example in examples])
    pairs = zip(examples, notes.by_note(notes.offsets), strict=True)
    tags = np.concatenate(
        [spans_to_tags(example.spans, offsets, labels) for example, offsets in pairs]
    )
    windows = notes.windows(window)
    owners = notes.note_of(windows[:, 0])
    weights = np.array([example.weight for example in examples], dtype=np.float64)[owners]
    unasked = _unasked_tags(examples, labels)[owners]
    fingerprints = _fingerprints(notes, tags, windows, unasked, labels)
    if merge_repeats:
        # Notes are templated. A repeat counts for less each time, and costs no time at all.
        fingerprints, kept, copies, counts = np.unique(fingerprints, True, True, True)
        windows, unasked = windows[kept], unasked[kept]
        weights = np.bincount(copies, weights) / np.sqrt(counts)
    weights *= len(weights) / (weights.sum() or 1)
    return TrainingWindows(notes, tags, windows, weights, unasked, fingerprints)


def recased(examples: Sequence[Example]) -> Iterator[Example]:
    """One note in eight in upper case, and another in lower: the same ones in every fit."""
    for example in examples:
        text = example.text
        change = {0: str.upper, 1: str.lower}.get(zlib.crc32(ascii(text).encode()) % 8)
        has_case = change and 2 * sum(map(str.islower, text.lower())) > len(text)
        if change and has_case and len(change(text)) == len(text):
            yield replace(example, text=change(text), weight=example.weight / 2)


def _unasked_tags(examples: Sequence[Example], labels: Sequence[str]) -> Flags:
    """(examples, tags). A label that nobody has marked yet is taken to occur nowhere."""
    marked = {span.label for example in examples for span in example.spans}
    unasked = np.zeros((len(examples), 2 * len(labels) + 1), dtype=np.bool_)
    for row, example in zip(unasked, examples, strict=True):
        if example.labels is not None:
            skipped = marked - example.labels - {span.label for span in example.spans}
            row[1:] = np.repeat([label in skipped for label in labels], 2)
    return unasked


def _fingerprints(
    notes: TokenizedNotes, tags: Integers, windows: Integers, unasked: Flags, labels: Sequence[str]
) -> Keys:
    # By name, so that a fingerprint outlasts a change in the order of the labels.
    names = np.array([zlib.crc32(ascii(name).encode()) for name in tag_names(labels)], np.uint64)
    places = np.arange(len(notes)) - np.repeat(windows[:, 0], lengths_of(windows))
    mixed: Keys = np.zeros(len(notes), dtype=np.uint64)
    features = (notes.features[:, TokenFeature.WORD], notes.features[:, TokenFeature.SHAPE])
    for part in (*features, names[tags], places.astype(np.uint64)):
        mixed = (mixed ^ part) * MIXER
        mixed ^= mixed >> np.uint64(29)
    return np.asarray(np.add.reduceat(mixed, windows[:, 0]) + unasked @ names, dtype=np.uint64)


class BatchSampler:
    """Batches of windows of like length, epoch after epoch.

    An epoch holds every window. After a warm start it holds every window that is not among
    the `trained_on` fingerprints, and a fresh sample of those that are.
    """

    def __init__(
        self,
        windows: TrainingWindows,
        trained_on: Keys,
        epochs: float,
        batch_tokens: int,
        min_steps: int = 0,
    ) -> None:
        self._windows = windows
        self._lengths = lengths_of(windows.ranges)
        known = np.isin(windows.fingerprints, trained_on)
        self._new, self._old = np.flatnonzero(~known), np.flatnonzero(known)
        # Windows that are gone were corrected or withdrawn, which counts as a change too.
        changed = max(len(self._new), min(len(trained_on) - len(self._old), len(self._old)))
        wanted = max(_OLD_PER_NEW * changed, _MIN_OLD_SHARE * len(self._old))
        self._replayed = min(math.ceil(wanted), len(self._old))
        share = (len(self._new) + self._replayed) / len(known)
        self.rate_share = math.sqrt(share)  # a small change must not undo what is learned
        tokens = int(self._lengths.sum())
        smaller = max(tokens // _STEPS_PER_EPOCH, batch_tokens // 4)
        self.batch_tokens = min(batch_tokens, smaller) if min_steps else batch_tokens
        self.steps_per_epoch = max(1, round(share * tokens / self.batch_tokens))
        min_steps = min(min_steps, _MAX_EPOCHS * max(1, round(tokens / self.batch_tokens)))
        min_steps = max(round(share * min_steps), min(min_steps, _FEWEST_STEPS))
        self.steps = math.ceil(max(epochs * self.steps_per_epoch, min_steps))

    def batches(self, random: np.random.Generator) -> Iterator[Batch]:
        left = self.steps
        while left > 0:
            replayed = random.choice(self._old, self._replayed, replace=False)
            chosen = np.concatenate([self._new, replayed])
            jittered = self._lengths[chosen] * random.uniform(0.92, 1.08, len(chosen))
            epoch = batches_of(chosen[np.argsort(jittered)], self._lengths, self.batch_tokens)
            for index in random.permutation(len(epoch))[:left]:
                yield self._windows.batch(epoch[index])
            left -= len(epoch)
