"""Training and loading a tagger. The heavy libraries load only when one of these is called."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cqaal.errors import InputError
from cqaal.progress import Progress, part_of, unwatched
from cqaal.taggers.configs import Bert, Preset, TrainingConfig, preset_config
from cqaal.taggers.interface import LEARNER, Example, Tagger
from cqaal.taggers.pool import Teacher, pool_sample, taught
from cqaal.taggers.stopping import Validation


def train(
    examples: Sequence[Example],
    model: str = LEARNER,
    *,
    labels: Sequence[str] | None = None,
    preset: Preset | TrainingConfig = "default",
    seed: int = 0,
    start_from: Tagger | None = None,
    bert: str | Bert | None = None,
    epochs: float | None = None,
    validation: Validation | None = None,
    pool: Sequence[str] = (),
    teacher: str | Teacher | None = None,
    progress: Progress = unwatched,
) -> Tagger:
    """Train a tagger. The same arguments give the same tagger on the same machine.

    `labels` are the entity types to learn; by default, those of `start_from` and the examples.
    `start_from`, an earlier tagger of this model and preset, is left as it is. Pass it all
    examples, old and new: the fit spends its time on those that it has not seen. `bert` is a name
    on Hugging Face or a folder. `epochs` replaces the preset's number, and may be a fraction.

    `pool` holds unlabelled notes, from which the default preset learns which words are alike, but
    not for `bert-crf`. A `teacher` is a BERT that labels them too; the
    tagger then needs neither it nor torch.
    """
    config = preset if isinstance(preset, TrainingConfig) else preset_config(model, preset)
    if epochs is not None:
        if not 0 < epochs < math.inf:
            raise InputError(f"the number of epochs must be above 0, not {epochs}")
        config = replace(config, epochs=epochs, min_steps=0)
    _check(examples)
    examples = [example for example in examples if example.weight > 0]
    if not examples:
        raise InputError("there is nothing to train on: no labelled note was given")
    from cqaal.taggers.published import PublishedTagger

    start_from = start_from.tagger if isinstance(start_from, PublishedTagger) else start_from
    if labels is None:
        marked = {span.label for example in examples for span in example.spans}
        labels = [*(start_from.labels if start_from else ()), *sorted(marked)]
    from cqaal.taggers.fitting import Fit
    from cqaal.taggers.word_clusters import WordClusters

    takes_a_pool = preset == "default" and model != "bert-crf"
    sample = pool_sample(examples, pool, has_teacher=bool(teacher)) if takes_a_pool else []
    helper = Teacher(teacher) if isinstance(teacher, str) else teacher
    if helper:
        _check_teacher(helper.name, takes_a_pool, sample)
    texts = [*(example.text for example in examples), *sample]
    clusters = WordClusters.of(texts) if sample and start_from is None else None
    watched = part_of(progress, 0, 0.1) if helper else progress
    fit = Fit(examples, tuple(dict.fromkeys(labels)), config, start_from, seed, watched, clusters)
    tagger = fit.run(bert if isinstance(bert, Bert) else Bert(bert), validation)
    if helper is None:
        return tagger
    return taught(tagger, examples, sample, helper, seed, part_of(progress, 0.1, 1))


def load_tagger(folder: Path | str) -> Tagger:
    """What `Tagger.save` wrote, or a project's download, zipped or not. Nothing is fetched."""
    from cqaal.taggers.published import PublishedTagger, is_published, model_folder
    from cqaal.taggers.tagger import CrfTagger

    with model_folder(Path(folder)) as own:
        return PublishedTagger.load(own) if is_published(own) else CrfTagger.load(own)


def _check_teacher(name: str, takes_a_pool: bool, sample: Sequence[str]) -> None:
    if not takes_a_pool:
        raise InputError("a teacher needs the default preset, and a model other than bert-crf")
    if not sample:
        raise InputError("a teacher needs unlabelled notes to label, and entities to learn from")
    from cqaal.taggers.bert import check_bert

    check_bert(name)


def _check(examples: Sequence[Example]) -> None:
    for number, example in enumerate(examples, 1):
        if not 0 <= example.weight < math.inf:
            raise InputError(
                f"example {number}: the weight must be 0 or more, not {example.weight}"
            )
        for start, end, _ in example.spans:
            if not 0 <= start < end <= len(example.text):
                raise InputError(
                    f"example {number}: the span {start}–{end} is empty or outside the text"
                )
