"""The plain lists: model versions, the audit log, and what the set-up pages show."""

from cqaal.domain.activity import AuditEntry
from cqaal.domain.people import Member
from cqaal.domain.versions import ModelVersion
from cqaal.services.context import ProjectContext
from cqaal.services.gold import GoldSet, gold_set
from cqaal.store.paging import Page
from cqaal.store.queries import NoteCounts


def model_versions(context: ProjectContext, page: int) -> Page[ModelVersion]:
    with context.reading() as repo:
        return repo.reports.versions(page)


def audit_log(context: ProjectContext, page: int) -> Page[AuditEntry]:
    with context.reading() as repo:
        return repo.reports.audit(page)


def members(context: ProjectContext) -> dict[str, Member]:
    with context.reading() as repo:
        return repo.members()


def note_counts(context: ProjectContext) -> NoteCounts:
    with context.reading() as repo:
        return repo.notes.counts()


def term_counts(context: ProjectContext) -> dict[str, int]:
    with context.reading() as repo:
        return repo.reports.term_counts()


def gold_progress(context: ProjectContext) -> GoldSet:
    with context.reading() as repo:
        return gold_set(repo)
