"""Choosing which model, and which version, pre-annotates."""

from dataclasses import replace
from typing import Any

from cqaal.domain.activity import WorkerKind
from cqaal.domain.options import Options
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.domain.versions import ModelVersion
from cqaal.errors import InputError, NotFoundError
from cqaal.services.context import ProjectContext
from cqaal.services.setup import set_options
from cqaal.services.training.pre_annotator import failure_of
from cqaal.store.repository import Repository
from cqaal.taggers import LEARNER


def check_pre_annotator(before: Options, after: Options) -> None:
    """Refuse a newly chosen BERT that cannot be loaded. It may download, so hold no transaction."""
    if after.teacher and after.pre_annotator != LEARNER:
        raise InputError(f"a teacher teaches only the {LEARNER}")
    for name in _berts(after) - _berts(before):
        from cqaal.taggers.bert import check_bert

        check_bert(name)


def set_pre_annotator(context: ProjectContext, actor: str, **chosen: Any) -> None:
    options = context.read(lambda repo: repo.project.options)
    check_pre_annotator(options, replace(options, **chosen))
    set_options(context, actor, **chosen)


def _berts(options: Options) -> set[str]:
    bert = options.bert if options.pre_annotator == "bert-crf" else None
    return {name for name in (bert, options.teacher) if name}


def pre_annotator_failure(context: ProjectContext) -> str | None:
    """Why the latest version lacks the pre-annotator that was asked for, if it does."""
    with context.reading() as repo:
        latest = repo.versions.latest()
    return failure_of(context, latest.name) if latest else None


def retrain_now(context: ProjectContext, actor: str) -> None:
    """Fit from scratch, and let new versions be published again after a roll-back."""
    with context.changing() as repo:
        repo.project.retrain_requested, repo.project.pinned = True, False
        context.audit(repo, actor, "retrain")
    context.enqueue(WorkerKind.TRAINING)


def publish(context: ProjectContext, actor: str, name: str, *, pin: bool = False) -> None:
    """Use this version. With `pin` that is a roll-back, which later fits respect."""
    with context.changing() as repo:
        repo.project.published, repo.project.pinned = stored_version(repo, name).name, pin
        context.audit(repo, actor, "roll-back" if pin else "publish", version=name)


def stored_version(repo: Repository, name: str) -> ModelVersion:
    version = repo.versions.named(name)
    if version is None:
        raise NotFoundError(f"this project has no model version {name!r}")
    if version.pruned:
        raise RefusalError(Obstacle.NO_MODEL_FILES)
    return version
