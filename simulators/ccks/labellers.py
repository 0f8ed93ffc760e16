"""The simulated labellers: models trained on D, whose predictions are the labels on sale."""

from collections.abc import Sequence
from dataclasses import dataclass

from cqaal.corpus import Scores, Span, Spans, score_spans
from simulators.ccks import bert
from simulators.ccks.data import Parts
from simulators.ccks.models import BERT, Models, Setting, examples_of, target_f1, train_until
from simulators.shared.cache import cached


@dataclass(frozen=True, slots=True)
class Labeller:
    model: str
    epochs: float
    validation_f1: float
    scores: Scores  # on L
    exact: Sequence[bool]  # for each note of L, whether every entity is right
    pool_labels: Sequence[Spans]


def train_labeller(model: str, models: Models, setting: Setting, parts: Parts) -> Labeller:
    config, target = models.configs[model], target_f1(model, setting)
    notes, texts = parts.for_labellers, parts.texts

    def train_and_label() -> tuple[float, float, Sequence[Spans]]:
        pretrained = bert.open_bert(models.bert) if model == BERT else None
        best = train_until(target, config, notes, parts.seed, pretrained)
        return best.epoch, best.f1, best.tagger.tag(texts)

    inputs = {
        "config": config,
        "bert": bert.identity(models.bert) if model == BERT else None,
        "target": target,
        "seed": parts.seed,
        "examples": examples_of(notes),
        "patients": [note.group for note in notes],
        "texts": texts,
    }
    epochs, validation_f1, stored = cached("ccks-labellers", inputs, train_and_label)
    labels = [tuple(Span(*span) for span in spans) for spans in stored]
    true = [note.spans or () for note in parts.initial]
    on_initial, on_pool = labels[: len(true)], labels[len(true) :]
    exact = [set(given) == set(right) for given, right in zip(on_initial, true, strict=True)]
    return Labeller(model, epochs, validation_f1, score_spans(true, on_initial), exact, on_pool)
