"""Scoring a large pool in the background, so that a round need only read the best of it."""

import numpy as np

from cqaal.planning.top_up import SHORTLIST, priorities, scoring_stage
from cqaal.progress import Progress, unwatched
from cqaal.services.context import ProjectContext
from cqaal.services.pre_annotation import version_of

_BATCH = 1000


def score_pool(context: ProjectContext, progress: Progress = unwatched) -> None:
    """Each batch is saved as it is done, so a restart goes on where this stopped."""
    with context.reading() as repo:
        name = version_of(context.services, repo.project)
        strategy, version = repo.project.options.policy.strategy, repo.versions.named(name)
        stage = f"{strategy} {scoring_stage(version.notes if version else 0)}"
        keys = repo.notes.unscored(stage) if repo.notes.count_waiting() > SHORTLIST else []
    learner = context.services.models.load(context.project_id, name).extractor if keys else None
    if learner is None:
        return
    for start in range(0, len(keys), _BATCH):
        progress(start, len(keys))
        with context.reading() as repo:
            notes = repo.notes.by_keys(keys[start : start + _BATCH])
        texts = [note.text for note in notes.values()]
        ranks = priorities(strategy, learner, texts, np.random.default_rng(keys[start]))
        with context.writing() as repo:
            repo.notes.set_priorities(stage, dict(zip(notes, ranks, strict=True)))
