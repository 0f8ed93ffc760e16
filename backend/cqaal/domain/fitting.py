"""Fitting a project's models, warm where that is safe."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path

from cqaal.domain.model_set import Lineage, ModelSet
from cqaal.domain.pre_annotation import PreAnnotation
from cqaal.domain.training_set import TrainingSet
from cqaal.findings.components import Components
from cqaal.progress import Progress
from cqaal.quality.aggregation import Labelling
from cqaal.taggers import NGRAM_MODEL, Dictionary, Tagger, train
from cqaal.taggers.pool import Teacher

FOLDS = 3
_GROWTH_BEFORE_A_FRESH_FIT = 2.0


def basis(last: ModelSet | None, training_set: TrainingSet) -> ModelSet:
    """What to build on: `last`, unless it has learned a note that must now be forgotten."""
    if last is None or not last.out_of_fold or last.out_of_fold.keys() - training_set.digests:
        return ModelSet()
    return last


def fit_models(training_set: TrainingSet, last: ModelSet, progress: Progress) -> ModelSet:
    """All but another pre-annotator."""
    examples, labels = training_set.denoised, training_set.project.label_names
    is_warm = len(examples) < _GROWTH_BEFORE_A_FRESH_FIT * last.lineage.fresh_notes
    start = last.learner if is_warm else None
    return ModelSet(
        learner=train(examples, labels=labels, start_from=start, progress=progress),
        dictionary=_dictionary(training_set, examples),
        components=_components(training_set, examples),
        out_of_fold=_out_of_fold(training_set),
        lineage=Lineage(last.lineage.fresh_notes if is_warm else len(examples)),
    )


def before_any_label(training_set: TrainingSet, users_own: ModelSet) -> ModelSet:
    """The user's own model, if any, with the project's terms."""
    components, terminology = users_own.components, training_set.terminology
    return ModelSet(
        users_own.learner,
        dictionary=Dictionary(training_set.terms),
        components=components.with_terminology(terminology) if terminology else components,
    )


def fit_on_the_pool(training_set: TrainingSet, cache: Path, progress: Progress) -> Tagger:
    """It only pre-annotates. The learner stays free of the pool, so that it can start warm."""
    project, examples = training_set.project, training_set.denoised
    teacher = Teacher(name, cache) if (name := project.options.teacher) else None
    pool, labels = training_set.pool, project.label_names
    return train(examples, labels=labels, pool=pool, teacher=teacher, progress=progress)


def fit_pre_annotator(training_set: TrainingSet, bert: str | None, progress: Progress) -> Tagger:
    model, labels = training_set.project.options.pre_annotator, training_set.project.label_names
    return train(training_set.denoised, model, labels=labels, bert=bert, progress=progress)


def _dictionary(training_set: TrainingSet, examples: Sequence[Labelling]) -> Dictionary:
    """Of a terminology it holds only the terms in these notes, to learn which people reject."""
    terminology = training_set.terminology
    met = terminology.labels_in(each.text for each in examples) if terminology else {}
    return Dictionary({**met, **training_set.terms}, examples)


def _components(training_set: TrainingSet, examples: Sequence[Labelling]) -> Components:
    controls = [each for each in training_set.project.schema.attributes if each.is_learned]
    return Components.fit(examples, controls, training_set.terminology)


def _out_of_fold(training_set: TrainingSet) -> dict[str, PreAnnotation]:
    """Each note's prediction from the other folds, by the learner's quick n-gram part.

    The labels are not denoised, which would carry a trusted answer into the other folds.
    """
    fold_of = folds_of((note.digest, note.group or note.parent_key) for note in training_set.notes)
    pairs = list(zip(training_set.notes, training_set.examples, strict=True))
    pre_annotations: dict[str, PreAnnotation] = {}
    for fold in set(fold_of.values()):
        unseen = [note for note, _ in pairs if fold_of[note.digest] == fold]
        rest = [example for note, example in pairs if fold_of[note.digest] != fold]
        tagger = train(rest, NGRAM_MODEL, labels=training_set.project.label_names) if rest else None
        dictionary, components = _dictionary(training_set, rest), _components(training_set, rest)
        models = ModelSet(tagger, dictionary=dictionary, components=components)
        made = models.pre_annotate([note.text for note in unseen])
        pre_annotations.update(zip((note.digest for note in unseen), made, strict=True))
    return pre_annotations


def folds_of(notes: Iterable[tuple[str, Hashable]]) -> Mapping[str, int]:
    """From each note's digest and patient. Twins share a fold, and mostly so do a patient's."""
    by_group: dict[Hashable, int] = {}
    by_digest: dict[str, int] = {}
    for digest, group in notes:
        next_fold = by_digest.get(digest, len(by_group) % FOLDS)
        by_digest.setdefault(digest, by_group.setdefault(group or digest, next_fold))
    return by_digest
