"""Training and loading a tagger. The heavy libraries load only when one of these is called."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cqaal.errors import InputError
from cqaal.progress import Progress, unwatched
from cqaal.taggers.configs import Bert, Preset, TrainingConfig, preset_config
from cqaal.taggers.interface import LEARNER, Example, Tagger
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
    progress: Progress = unwatched,
) -> Tagger:
    """Train a tagger. The same arguments give the same tagger on the same machine.

    `labels` are the entity types to learn; by default, those of `start_from` and the examples.
    `start_from`, an earlier tagger of this model and preset, is left as it is. Pass it all
    examples, old and new: the fit spends its time on those that it has not seen. `bert` is a name
    on Hugging Face or a folder. `epochs` replaces the preset's number, and may be a fraction.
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
    if labels is None:
        marked = {span.label for example in examples for span in example.spans}
        labels = [*(start_from.labels if start_from else ()), *sorted(marked)]
    from cqaal.taggers.fitting import Fit

    fit = Fit(examples, tuple(dict.fromkeys(labels)), config, start_from, seed, progress)
    return fit.run(bert if isinstance(bert, Bert) else Bert(bert), validation)


def load_tagger(folder: Path | str) -> Tagger:
    """The tagger that `Tagger.save` wrote. Nothing is downloaded."""
    from cqaal.taggers.tagger import CrfTagger

    return CrfTagger.load(Path(folder))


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
