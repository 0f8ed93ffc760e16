"""Scoring a new model, and deciding whether it may replace the published one."""

from collections.abc import Iterable, Sequence

from cqaal.corpus import Findings, Scores, Span, Spans, score_spans
from cqaal.corpus.facts import score_findings
from cqaal.corpus.metrics import ENOUGH_NOTES, f1_lower_bound
from cqaal.domain.labels import spans_with
from cqaal.domain.mistakes import some_mistakes
from cqaal.domain.model_set import ModelSet
from cqaal.domain.notes import Note
from cqaal.domain.training_set import TrainingSet
from cqaal.domain.versions import ModelVersion, Scoring
from cqaal.messages import phrase
from cqaal.taggers import LEARNER, Comparison, Example, Tagger, compare_models


def score(version: ModelVersion, models: ModelSet, training_set: TrainingSet) -> None:
    found: Iterable[Findings]
    if models.learner and training_set.evaluation:
        version.scoring, examples = Scoring.EVALUATION, training_set.evaluation
        guesses = _tagged(models.learner, examples)
        texts, given = [each.text for each in examples], [*map(Findings, guesses)]
        found = (each.findings for each in models.components.complete(texts, given))
        if tagger := models.pre_annotator:
            version.pre_annotator_scores = _scores(examples, _tagged(tagger, examples))
    elif len(models.out_of_fold) > 1:
        version.scoring, examples = Scoring.CROSS_VALIDATION, training_set.examples
        guesses = _tagged_out_of_fold(models, training_set)
        found = (models.out_of_fold[note.digest].findings for note in training_set.notes)
    else:
        return
    by_note = _answers(examples), guesses
    keys = training_set.evaluation_keys
    if version.scoring is Scoring.CROSS_VALIDATION:
        by_note = _by_note(training_set.notes, by_note[0]), _by_note(training_set.notes, guesses)
        keys = [note.key for note in training_set.notes]
    version.mistakes = some_mistakes(zip(keys, _answers(examples), guesses, strict=False))
    version.scores, version.scored_notes = _scores(examples, guesses), len(by_note[0])
    version.f1_lower_bound = f1_lower_bound(*by_note)
    if not all(each.findings.is_flat for each in examples):
        pairs = zip(examples, found, strict=True)
        asked = (findings.with_labels(example.labels) for example, findings in pairs)
        version.part_scores = score_findings((each.findings for each in examples), asked)


def is_held_back(new: ModelSet, published: ModelSet, training_set: TrainingSet) -> bool:
    """Whether the new learner is clearly worse, or the user's own model is not yet beaten."""
    if published.learner is None or new.learner is None or published.learner is new.learner:
        return False
    if published.out_of_fold.keys() - training_set.digests:
        return False  # it has learned something that must be forgotten, and has to go
    if not published.out_of_fold:
        return bool(new.out_of_fold) and not _beats(new, published.learner, training_set)
    # Denoised, or a model would lose for having unlearned a fault.
    pairs = zip(training_set.notes, training_set.denoised, strict=True)
    both_learned = [example for note, example in pairs if note.digest in published.out_of_fold]
    return _compare(published.learner, new.learner, training_set, both_learned).clearly_worse


def why_unfit(pre_annotator: Tagger, models: ModelSet, training_set: TrainingSet) -> str | None:
    """It must not be clearly worse than the learner, which would pre-annotate in its place."""
    found = models.learner and _compare(
        models.learner, pre_annotator, training_set, training_set.denoised
    )
    if not (found and found.clearly_worse):
        return None
    return phrase(
        f"it scored F1 {found.candidate_f1:.1f} on {found.notes} notes, "
        f"where {LEARNER} scored {found.published_f1:.1f}"
    )


def _compare(
    old: Tagger, new: Tagger, training_set: TrainingSet, both_learned: Sequence[Example]
) -> Comparison:
    """On the evaluation notes if they are enough, else on notes that both had a chance at."""
    examples = training_set.evaluation if _are_enough(training_set.evaluation) else both_learned
    return compare_models(_answers(examples), _tagged(old, examples), _tagged(new, examples))


def _beats(new: ModelSet, users_own: Tagger, training_set: TrainingSet) -> bool:
    """A handful of notes shows nothing, and must not oust a proven model."""
    examples: Sequence[Example]
    if new.shown_tagger and _are_enough(training_set.evaluation):
        examples, guesses = (
            training_set.evaluation,
            _tagged(new.shown_tagger, training_set.evaluation),
        )
    elif _are_enough(training_set.examples):
        examples, guesses = training_set.examples, _tagged_out_of_fold(new, training_set)
    else:
        return False
    comparison = compare_models(_answers(examples), _tagged(users_own, examples), guesses)
    return comparison.candidate_f1 > comparison.published_f1


def _by_note(notes: Sequence[Note], spans: Sequence[Spans]) -> list[Spans]:
    """A note's passages are alike, so they are one piece of evidence."""
    wholes: dict[int, list[Span]] = {}
    for note, own in zip(notes, spans, strict=True):
        moved = (Span(start + note.start, end + note.start, label) for start, end, label in own)
        wholes.setdefault(note.parent_key or note.key, []).extend(moved)
    return list(map(tuple, wholes.values()))


def _are_enough(examples: Sequence[Example]) -> bool:
    return sum(bool(example.spans) for example in examples) >= ENOUGH_NOTES


def _answers(examples: Sequence[Example]) -> list[Spans]:
    return [example.spans for example in examples]


def _tagged(tagger: Tagger, examples: Sequence[Example]) -> list[Spans]:
    return _as_asked(examples, tagger.tag([example.text for example in examples]))


def _tagged_out_of_fold(models: ModelSet, training_set: TrainingSet) -> list[Spans]:
    return _as_asked(
        training_set.examples, (models.out_of_fold[n.digest].spans for n in training_set.notes)
    )


def _as_asked(examples: Sequence[Example], guesses: Iterable[Spans]) -> list[Spans]:
    """An entity of a type that the note's annotator was never asked for is no mistake."""
    pairs = zip(examples, guesses, strict=True)
    return [spans_with(example.labels, guess) for example, guess in pairs]


def _scores(examples: Sequence[Example], guesses: Sequence[Spans]) -> Scores:
    return score_spans(_answers(examples), guesses)
