"""The three labellers and the learner: their sizes, and when their training stops."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from cqaal.corpus import Document, split_by_group
from cqaal.taggers import LEARNER, Checkpoint, Example, Validation, train
from cqaal.taggers.configs import Bert, TrainingConfig, preset_config
from simulators.ccks import published

BERT = "bert-crf"
LABELLERS = (BERT, "bilstm-crf", "rdcnn-crf")
NAMES = {
    BERT: "BERT-CRF",
    "bilstm-crf": "BiLSTM-CRF",
    "rdcnn-crf": "RD-CNN-CRF",
    LEARNER: "BiGRU-CRF",
}
CHINESE_BERT = "google-bert/bert-base-chinese"

TRAINING_SHARE = 0.8
_PATIENCE = 4
# F1 can rise by 30 points in an early epoch, so a matched model is watched closely.
_MATCHING_CHECKS_PER_EPOCH = 16


class Setting(StrEnum):
    """Models train until they stop improving, or until they are as good as the paper's."""

    CONVERGED = "converged"
    MATCHED = "matched"


@dataclass(frozen=True, slots=True)
class Models:
    """How each model is built and trained.

    `bert` is a name on Hugging Face or a folder, and `None` a tiny one with random weights. With
    `warm_epochs`, a converged learner goes on from the last round's and is not trained anew.
    """

    configs: Mapping[str, TrainingConfig]
    bert: str | None
    warm_epochs: float | None


def full_models(bert: str) -> Models:
    """As the paper describes them, which takes hours without a GPU."""
    return Models({model: preset_config(model, "paper") for model in NAMES}, bert, warm_epochs=None)


def economical_models(bert: str) -> Models:
    """The paper's, less what two cores cannot afford."""
    configs = dict(full_models(bert).configs)
    configs[BERT] = replace(configs[BERT], frozen_share=0.75, bert_learning_rate=1e-4, epochs=4)
    learner = configs[LEARNER]
    configs[LEARNER] = replace(learner, model_config=replace(learner.model_config, hidden=128))
    return Models(configs, bert, warm_epochs=3)


def tiny_models() -> Models:
    """Small and hasty, for invented notes."""
    configs = {
        model: replace(
            config,
            model_config=replace(config.model_config, embedding=32, hidden=32),
            epochs=10,
            batch_tokens=384,
            learning_rate=0.02,
            bert_learning_rate=0.003,
        )
        for model, config in full_models(CHINESE_BERT).configs.items()
    }
    return Models(configs, None, warm_epochs=2)


def examples_of(notes: Sequence[Document]) -> list[Example]:
    return [Example(note.text, note.spans or ()) for note in notes]


def target_f1(model: str, setting: Setting) -> float | None:
    return published.SCORES[model][published.OVERALL][2] if setting is Setting.MATCHED else None


def train_until(
    target: float | None,
    config: TrainingConfig,
    notes: Sequence[Document],
    seed: int,
    bert: Bert | None = None,
) -> Checkpoint:
    """Train on most of the patients, and give the checkpoint that is best on the others.

    Training ends when their F1 first reaches the target or, with none, stops rising.
    """
    shares = TRAINING_SHARE, 1 - TRAINING_SHARE
    training, held_out = map(examples_of, split_by_group(notes, shares, seed))
    best: list[Checkpoint] = []

    def watch(checkpoint: Checkpoint) -> bool:
        best[:] = [max([checkpoint, *best], key=lambda each: each.f1)]
        return target is not None and checkpoint.f1 >= target

    if target is None:
        validation = Validation(held_out, 1, _PATIENCE, watch)
    else:
        validation = Validation(held_out, _MATCHING_CHECKS_PER_EPOCH, None, watch)
    train(training, preset=config, seed=seed, bert=bert, validation=validation)
    return best[0]
