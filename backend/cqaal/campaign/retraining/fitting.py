"""Fitting a project's models, warm where that is safe."""

from collections.abc import Mapping, Sequence

from cqaal.campaign.model_set import Lineage, ModelSet
from cqaal.campaign.records import Hint, Note
from cqaal.campaign.retraining.material import Material
from cqaal.progress import Progress
from cqaal.taggers import LEARNER, NGRAM_MODEL, Dictionary, Tagger, train

FOLDS = 3
_GROWTH_BEFORE_A_FRESH_FIT = 2.0
_GROWTH_BEFORE_A_NEW_PRE_ANNOTATOR = 1.25  # BERT is far too slow to follow every note


def fit_models(material: Material, last: ModelSet | None, progress: Progress) -> ModelSet:
    """Build on `last`, unless it has learned a note that must now be forgotten."""
    examples, labels = material.proofread, material.project.label_names
    if last is None or not last.blind or last.blind.keys() - material.digests:
        last = ModelSet()
    pre_annotator, recipe, pre_annotator_notes = _pre_annotator(material, last, progress)
    is_warm = len(examples) < _GROWTH_BEFORE_A_FRESH_FIT * last.lineage.fresh_notes
    start = last.learner if is_warm else None
    fresh_notes = last.lineage.fresh_notes if is_warm else len(examples)
    return ModelSet(
        learner=train(examples, labels=labels, start_from=start, progress=progress),
        pre_annotator=pre_annotator,
        dictionary=Dictionary(material.terms, examples),
        blind=_blind_hints(material),
        lineage=Lineage(fresh_notes, recipe, pre_annotator_notes),
    )


def _pre_annotator(
    material: Material, last: ModelSet, progress: Progress
) -> tuple[Tagger | None, str, int]:
    """The tagger, what it is, and how many notes it has learned."""
    options, examples = material.project.options, material.proofread
    if options.pre_annotator == LEARNER:
        return None, "", 0
    labels = material.project.label_names
    bert = options.bert if options.pre_annotator == "bert-crf" else None
    recipe = f"{options.pre_annotator} {bert or ''}".strip()
    known = last.lineage.pre_annotator_notes
    is_current = (
        last.pre_annotator is not None
        and (last.lineage.pre_annotator, last.pre_annotator.labels) == (recipe, labels)
        and len(examples) < _GROWTH_BEFORE_A_NEW_PRE_ANNOTATOR * known
    )
    if is_current:
        return last.pre_annotator, recipe, known
    tagger = train(examples, options.pre_annotator, labels=labels, bert=bert, progress=progress)
    return tagger, recipe, len(examples)


def _blind_hints(material: Material) -> dict[str, Hint]:
    """Each note's hint from the other folds, by the learner's quick n-gram part.

    The labels are not proofread, which would carry a trusted answer into the other folds.
    """
    fold_of = _folds(material.notes)
    pairs = list(zip(material.notes, material.examples, strict=True))
    hints: dict[str, Hint] = {}
    for fold in set(fold_of.values()):
        unseen = [note for note, _ in pairs if fold_of[note.digest] == fold]
        rest = [example for note, example in pairs if fold_of[note.digest] != fold]
        tagger = train(rest, NGRAM_MODEL, labels=material.project.label_names) if rest else None
        models = ModelSet(tagger, dictionary=Dictionary(material.terms, rest))
        made = models.hints([note.text for note in unseen])
        hints.update(zip((note.digest for note in unseen), made, strict=True))
    return hints


def _folds(notes: Sequence[Note]) -> Mapping[str, int]:
    """By digest, so that twins share a fold. So do the notes of a patient, twins allowing."""
    by_group: dict[str, int] = {}
    by_digest: dict[str, int] = {}
    for note in notes:
        next_fold = by_digest.get(note.digest, len(by_group) % FOLDS)
        by_digest.setdefault(note.digest, by_group.setdefault(note.group or note.digest, next_fold))
    return by_digest
