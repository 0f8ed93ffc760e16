"""The plain lists: model versions, the audit log, and what the set-up pages show."""

from cqaal.domain.activity import AuditEntry
from cqaal.domain.people import Member
from cqaal.domain.versions import ModelVersion
from cqaal.services.context import Campaign
from cqaal.services.gold import GoldSet, gold_set
from cqaal.store.paging import Page
from cqaal.store.queries import NoteCounts


def model_versions(campaign: Campaign, page: int) -> Page[ModelVersion]:
    with campaign.reading() as book:
        return book.reports.versions(page)


def audit_log(campaign: Campaign, page: int) -> Page[AuditEntry]:
    with campaign.reading() as book:
        return book.reports.audit(page)


def members(campaign: Campaign) -> dict[str, Member]:
    with campaign.reading() as book:
        return book.members()


def note_counts(campaign: Campaign) -> NoteCounts:
    with campaign.reading() as book:
        return book.notes.counts()


def term_counts(campaign: Campaign) -> dict[str, int]:
    with campaign.reading() as book:
        return book.reports.term_counts()


def gold_progress(campaign: Campaign) -> GoldSet:
    with campaign.reading() as book:
        return gold_set(book)
