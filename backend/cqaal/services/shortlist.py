"""Scoring a large pool in the background, so that a round need only read the best of it."""

import math

import numpy as np

from cqaal.planning.paper import Uncertainty
from cqaal.planning.strategies import strategy_named
from cqaal.progress import Progress, unwatched
from cqaal.services.context import ProjectContext
from cqaal.services.pre_annotation import version_of
from cqaal.taggers import Tagger

SHORTLIST = 2000
_BATCH = 1000
_GROWTH_BEFORE_SCORING_AGAIN = 1.5


def score_pool(context: ProjectContext, progress: Progress = unwatched) -> None:
    """Each batch is saved as it is done, so a restart goes on where this stopped."""
    with context.reading() as repo:
        name = version_of(context.services, repo.project)
        strategy, version = repo.project.options.policy.strategy, repo.versions.get(name)
        growth = math.log1p(version.notes if version else 0) / math.log(
            _GROWTH_BEFORE_SCORING_AGAIN
        )
        stage = f"{strategy} {int(growth)}"
        keys = repo.notes.unscored(stage) if repo.notes.counts().waiting > SHORTLIST else []
    learner = context.services.models.load(context.project_id, name).extractor if keys else None
    if learner is None:
        return
    for start in range(0, len(keys), _BATCH):
        progress(start, len(keys))
        with context.reading() as repo:
            notes = repo.notes.by_keys(keys[start : start + _BATCH])
        texts = [note.text for note in notes.values()]
        priorities = _priorities(strategy, learner, texts, np.random.default_rng(keys[start]))
        with context.writing() as repo:
            repo.notes.set_priorities(stage, dict(zip(notes, priorities, strict=True)))


def _priorities(
    name: str, learner: Tagger, texts: list[str], random: np.random.Generator
) -> list[float]:
    strategy, chance = strategy_named(name), random.random(len(texts))
    if not strategy.uses_the_learner:
        return list(chance.tolist())
    uncertainty = Uncertainty.of_predictions(learner.predict(texts))
    return list(strategy.priorities(uncertainty, chance).tolist())
