"""Choosing which model, and which version, pre-annotates."""

from cqaal.domain.activity import Lane
from cqaal.domain.options import Options
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.domain.versions import ModelVersion
from cqaal.errors import NotFoundError
from cqaal.services.context import Campaign
from cqaal.services.training.pre_annotator import failure_of
from cqaal.store.repository import Book


def check_pre_annotator(before: Options, after: Options) -> None:
    """Refuse a newly chosen BERT that cannot be loaded. It may download, so hold no transaction."""
    is_new = (after.pre_annotator, after.bert) != (before.pre_annotator, before.bert)
    if is_new and after.pre_annotator == "bert-crf" and after.bert:
        from cqaal.taggers.bert import check_bert

        check_bert(after.bert)


def pre_annotator_failure(campaign: Campaign) -> str | None:
    """Why the latest version lacks the pre-annotator that was asked for, if it does."""
    with campaign.reading() as book:
        latest = book.versions.latest()
    return failure_of(campaign, latest.name) if latest else None


def retrain_now(campaign: Campaign, actor: str) -> None:
    """Fit from scratch, and let new versions be published again after a roll-back."""
    with campaign.changing() as book:
        book.project.retrain_requested, book.project.pinned = True, False
        campaign.audit(book, actor, "retrain")
    campaign.wake(Lane.TRAINING)


def publish(campaign: Campaign, actor: str, name: str) -> None:
    """Use this version. Unless it is the latest, that is a roll-back, which later fits respect."""
    with campaign.changing() as book:
        version = stored_version(book, name)
        book.project.published = version.name
        book.project.pinned = version is not book.versions.latest()
        campaign.audit(book, actor, "roll-back" if book.project.pinned else "publish", version=name)


def stored_version(book: Book, name: str) -> ModelVersion:
    version = book.versions.get(name)
    if version is None:
        raise NotFoundError(f"this project has no model version {name!r}")
    if version.pruned:
        raise RefusalError(Obstacle.NO_MODEL_FILES)
    return version
