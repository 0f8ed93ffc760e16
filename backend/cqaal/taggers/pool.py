"""Learning from unlabelled notes: which of them, and how a teacher labels them for a tagger."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cqaal.corpus.tokens import tokenize
from cqaal.progress import Progress, part_of, unwatched
from cqaal.taggers.configs import Bert, preset_config
from cqaal.taggers.interface import Example, Tagger

_POOL_TOKENS = 150_000
_LEAST_POOL = 10_000  # tokens
_MOST_LABELLED = 50_000  # tokens: beyond this, clusters of words add nothing
_WEIGHT = 0.3
_EPOCHS = 3


@dataclass(frozen=True, slots=True)
class Teacher:
    """A BERT's name on Hugging Face, or its folder. `cache` keeps what it has read between fits."""

    name: str
    cache: Path | None = None


def pool_sample(
    examples: Sequence[Example], pool: Iterable[str], *, has_teacher: bool
) -> list[str]:
    """The notes that are worth learning from, if any. The same ones stay in as the pool changes."""
    labelled = {example.text for example in examples}
    if not has_teacher and sum(len(tokenize(text)) for text in labelled) > _MOST_LABELLED:
        return []
    sample, tokens = [], 0
    for text in sorted(set(pool) - labelled, key=lambda t: (zlib.crc32(ascii(t).encode()), t)):
        if tokens >= _POOL_TOKENS:
            break
        if 0 < (length := len(tokenize(text))) <= _POOL_TOKENS:
            sample.append(text)
            tokens += length
    is_enough = has_teacher or tokens >= _LEAST_POOL
    return sample if is_enough and any(example.spans for example in examples) else []


def taught(
    tagger: Tagger,
    examples: Sequence[Example],
    sample: Sequence[str],
    teacher: Teacher,
    seed: int = 0,
    progress: Progress = unwatched,
) -> Tagger:
    """A tagger that goes on from one of the default preset, which has learned the examples."""
    from cqaal.taggers.fitting import Fit
    from cqaal.taggers.frozen import FrozenEncoder
    from cqaal.taggers.tagger import CrfTagger
    from cqaal.taggers.teacher import with_teacher

    if not isinstance(tagger, CrfTagger):
        raise TypeError("only a tagger from `train` can be taught")
    encoder = FrozenEncoder(teacher.name, teacher.cache)
    texts = [*(example.text for example in examples), *sample]
    encoder.forget_all_but(texts)
    encoder.read(texts, part_of(progress, 0, 0.8))
    labeller = with_teacher(tagger, examples, encoder, seed)
    pairs = zip(sample, labeller.tag(sample), strict=True)
    guessed = [Example(text, spans, _WEIGHT) for text, spans in pairs]
    config = replace(preset_config(tagger.model_config.model, "default"), epochs=_EPOCHS)
    fit = Fit([*examples, *guessed], tagger.labels, config, tagger, seed, part_of(progress, 0.8, 1))
    return fit.run(Bert(), None)
