"""One fit from start to end: the n-gram part, then the network."""

from collections.abc import Sequence

import numpy as np

from cqaal.errors import InputError
from cqaal.progress import Progress
from cqaal.taggers import ngrams
from cqaal.taggers.configs import Bert, TrainingConfig
from cqaal.taggers.decoding import Decoding
from cqaal.taggers.features import no_keys
from cqaal.taggers.interface import Example, Tagger
from cqaal.taggers.ngrams import NgramScorer, NgramTraining
from cqaal.taggers.scorers import Scorer
from cqaal.taggers.stopping import EarlyStopping, Validation
from cqaal.taggers.tagger import CrfTagger
from cqaal.taggers.tags import tag_names
from cqaal.taggers.training_windows import BatchSampler, make_training_windows, recased
from cqaal.taggers.word_classes import WordClasses
from cqaal.taggers.word_clusters import WordClusters

# A step of the network counts for this many of the n-gram part, to keep the progress even.
_NETWORK_STEP = 10


class Fit:
    def __init__(
        self,
        examples: Sequence[Example],
        labels: tuple[str, ...],
        config: TrainingConfig,
        start: Tagger | None,
        seed: int,
        progress: Progress,
        clusters: WordClusters | None = None,
    ) -> None:
        if start is not None and not (
            isinstance(start, CrfTagger) and start.model_config == config.model_config
        ):
            raise InputError(
                f"the model to start from is not a {config.model_config.model} of the same preset"
            )
        self._labels, self._progress = labels, progress
        self._random = np.random.default_rng(seed % 2**64)
        self._windows = make_training_windows(
            [*examples, *(recased(examples) if config.any_case else ())],
            labels,
            config.model_config.window,
            merge_repeats=config.merge_repeats,
        )
        if not len(self._windows.ranges):
            raise InputError("there is nothing to train on: every labelled note is empty")
        self._config = config = config.for_words() if self._windows.notes.are_words else config
        # What `start` has learned depends on its own clusters and classes.
        self._clusters = start.clusters if start else clusters
        self._classes = start.classes if start else None
        if config.word_classes and not start:
            self._classes = WordClasses.suited_to(self._windows.notes)
        for groups in (self._clusters, self._classes):
            if groups:
                groups.mark(self._windows.notes)
        entities = sum(len(example.spans) for example in examples)
        self._decoding = Decoding.after(entities) if config.tuned_decoding else Decoding()
        self._start = {name: part.arrays() for name, part in start.parts.items()} if start else {}
        old_names = tag_names(start.labels if start else ())
        # For each tag, its number in `start`, or -1 if it is new.
        self._old_tags = np.array(
            [old_names.index(name) if name in old_names else -1 for name in tag_names(labels)]
        )
        trained_on = start.trained_on if start else no_keys()
        self._ngram_sampler = BatchSampler(
            self._windows, trained_on, ngrams.EPOCHS, ngrams.BATCH_TOKENS, ngrams.MIN_STEPS
        )
        self._sampler = BatchSampler(
            self._windows, trained_on, config.epochs, config.batch_tokens, config.min_steps
        )
        shares = {"ngrams": config.ngram_share, "network": 1 - config.ngram_share}
        self._shares = {part: share for part, share in shares.items() if share}
        work = {"ngrams": self._ngram_sampler.steps, "network": _NETWORK_STEP * self._sampler.steps}
        self._done, self._total = 0, sum(work[part] for part in self._shares)

    def run(self, bert: Bert, validation: Validation | None) -> Tagger:
        parts: dict[str, Scorer] = {}
        if "ngrams" in self._shares:
            parts["ngrams"] = self._fit_ngrams()
        if "network" not in self._shares:
            return self._tagger(parts)
        from cqaal.taggers.networks import seeded_training

        with seeded_training(int(self._random.integers(2**63))):
            return self._fit_network(parts, bert, validation)

    def _fit_ngrams(self) -> NgramScorer:
        training = NgramTraining(self._windows, self._start.get("ngrams"), self._old_tags)
        for _ in training.run(self._ngram_sampler, self._random):
            self._advance(1)
        return training.scorer

    def _fit_network(
        self, parts: dict[str, Scorer], bert: Bert, validation: Validation | None
    ) -> Tagger:
        from cqaal.taggers.networks import new_network
        from cqaal.taggers.trainer import run_training

        sampler, start = self._sampler, self._start.get("network")
        network = new_network(self._config, self._windows.notes, bert, start, self._old_tags)
        stopping = EarlyStopping(validation, sampler.steps_per_epoch, sampler.steps)

        def snapshot() -> Tagger:
            return self._tagger(parts | {"network": network.snapshot()})

        steps = run_training(network, self._config, self._windows, sampler, self._random)
        for step, _ in enumerate(steps, 1):
            self._advance(_NETWORK_STEP)
            if stopping.should_stop(step, snapshot):
                break
        return stopping.best.tagger if stopping.best else snapshot()

    def _tagger(self, parts: dict[str, Scorer]) -> CrfTagger:
        trained_on = np.unique(self._windows.fingerprints)
        return CrfTagger(
            self._config.model_config,
            self._labels,
            parts,
            self._shares,
            trained_on,
            self._decoding,
            self._clusters,
            self._classes,
        )

    def _advance(self, work: int) -> None:
        self._done += work
        self._progress(self._done, self._total)
