"""Scoring a new model, and deciding whether it may replace the published one."""

from collections.abc import Iterable, Sequence

from cqaal.campaign.model_set import ModelSet
from cqaal.campaign.records import ModelVersion, Scoring
from cqaal.campaign.retraining.material import Material
from cqaal.campaign.situation import spans_with
from cqaal.corpus import Scores, Spans, score_spans
from cqaal.taggers import Example, Tagger, compare_models


def score(version: ModelVersion, models: ModelSet, material: Material) -> None:
    if models.learner and material.evaluation:
        version.scoring = Scoring.EVALUATION
        version.scores = _scores(material.evaluation, _tagged(models.learner, material.evaluation))
        if models.pre_annotator:
            tagged = _tagged(models.pre_annotator, material.evaluation)
            version.pre_annotator_scores = _scores(material.evaluation, tagged)
    elif len(models.blind) > 1:
        version.scoring = Scoring.CROSS_VALIDATION
        version.scores = _scores(material.examples, _blindly_tagged(models, material))


def is_clearly_worse(new: ModelSet, published: ModelSet, material: Material) -> bool:
    """Judged on the evaluation notes, or else on notes that the two had the same chance at."""
    old_tagger, new_tagger = published.shown_tagger, new.shown_tagger
    if old_tagger is None or new_tagger is None or old_tagger is new_tagger:
        return False
    if published.blind.keys() - material.digests:
        return False  # it has learned something that must be forgotten, and has to go
    is_users_own = not published.blind
    examples: Sequence[Example]
    if is_users_own and not material.evaluation:
        examples, guesses = material.examples, _blindly_tagged(new, material)
    else:
        # Proofread, or a model would lose for having unlearned a fault.
        pairs = zip(material.notes, material.proofread, strict=True)
        both_learned = [example for note, example in pairs if note.digest in published.blind]
        examples = material.evaluation or both_learned
        guesses = _tagged(new_tagger, examples)
    true = [example.spans for example in examples]
    comparison = compare_models(true, _tagged(old_tagger, examples), guesses)
    # A first fit on a handful of notes shows nothing clearly, and must not oust a proven model.
    if is_users_own:
        return bool(new.blind) and comparison.candidate_f1 <= comparison.published_f1
    return comparison.clearly_worse


def _tagged(tagger: Tagger, examples: Sequence[Example]) -> list[Spans]:
    return _as_asked(examples, tagger.tag([example.text for example in examples]))


def _blindly_tagged(models: ModelSet, material: Material) -> list[Spans]:
    return _as_asked(material.examples, (models.blind[n.digest].spans for n in material.notes))


def _as_asked(examples: Sequence[Example], guesses: Iterable[Spans]) -> list[Spans]:
    """An entity of a type that the note's annotator was never asked for is no mistake."""
    pairs = zip(examples, guesses, strict=True)
    return [spans_with(example.labels, guess) for example, guess in pairs]


def _scores(examples: Sequence[Example], guesses: Sequence[Spans]) -> Scores:
    return score_spans((example.spans for example in examples), guesses)
