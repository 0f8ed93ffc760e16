"""Scoring a large pool in the background, so that a top-up need only read the best of it."""

import math

import numpy as np

from cqaal.planning.paper import Doubt
from cqaal.planning.strategies.baselines import PUBLISHED
from cqaal.progress import Progress, unwatched
from cqaal.services.context import Campaign
from cqaal.services.pre_annotation import version_of
from cqaal.taggers import Tagger

SHORTLIST = 2000
_BATCH = 1000
_GROWTH_BEFORE_SCORING_AGAIN = 1.5


def score_pool(campaign: Campaign, progress: Progress = unwatched) -> None:
    """Each batch is saved as it is done, so a restart goes on where this stopped."""
    with campaign.reading() as book:
        name = version_of(campaign.services, book.project)
        strategy, version = book.project.options.policy.strategy, book.versions.get(name)
        growth = math.log1p(version.notes if version else 0) / math.log(
            _GROWTH_BEFORE_SCORING_AGAIN
        )
        stage = f"{strategy} {int(growth)}"
        keys = book.notes.unscored(stage) if book.notes.counts().waiting > SHORTLIST else []
    learner = campaign.services.models.load(campaign.project_id, name).learner if keys else None
    if learner is None:
        return
    for start in range(0, len(keys), _BATCH):
        progress(start, len(keys))
        with campaign.reading() as book:
            notes = book.notes.by_keys(keys[start : start + _BATCH])
        texts = [note.text for note in notes.values()]
        priorities = _priorities(strategy, learner, texts, np.random.default_rng(keys[start]))
        with campaign.writing() as book:
            book.notes.set_priorities(stage, dict(zip(notes, priorities, strict=True)))


def _priorities(
    strategy: str, learner: Tagger, texts: list[str], random: np.random.Generator
) -> list[float]:
    published = PUBLISHED.get(strategy)
    chance = random.random(len(texts))
    if published and published.measure is None:
        return list(chance.tolist())
    doubt = Doubt.of_texts(prediction.marginals for prediction in learner.predict(texts))
    if published and published.measure:
        return list(published.measure(doubt).tolist())
    # The default strategy weighs a note against the rest of the pool, so it needs a sample, not
    # just the top: this draws one in proportion to doubt (Efraimidis and Spirakis, 2006).
    return list((chance ** (1 / (1 + 100 * doubt.informativeness))).tolist())
