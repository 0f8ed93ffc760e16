"""Choosing which model, and which version, pre-annotates."""

from cqaal.domain.activity import WorkerKind
from cqaal.domain.options import Options
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.domain.versions import ModelVersion
from cqaal.errors import NotFoundError
from cqaal.services.context import ProjectContext
from cqaal.services.training.pre_annotator import failure_of
from cqaal.store.repository import Repository


def check_pre_annotator(before: Options, after: Options) -> None:
    """Refuse a newly chosen BERT that cannot be loaded. It may download, so hold no transaction."""
    is_new = (after.pre_annotator, after.bert) != (before.pre_annotator, before.bert)
    if is_new and after.pre_annotator == "bert-crf" and after.bert:
        from cqaal.taggers.bert import check_bert

        check_bert(after.bert)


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


def publish(context: ProjectContext, actor: str, name: str) -> None:
    """Use this version. Unless it is the latest, that is a roll-back, which later fits respect."""
    with context.changing() as repo:
        version = stored_version(repo, name)
        repo.project.published = version.name
        repo.project.pinned = version is not repo.versions.latest()
        context.audit(repo, actor, "roll-back" if repo.project.pinned else "publish", version=name)


def stored_version(repo: Repository, name: str) -> ModelVersion:
    version = repo.versions.get(name)
    if version is None:
        raise NotFoundError(f"this project has no model version {name!r}")
    if version.pruned:
        raise RefusalError(Obstacle.NO_MODEL_FILES)
    return version
