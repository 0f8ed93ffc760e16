"""Reading the ledger for a pay sheet, and closing its period."""

from collections.abc import Iterator
from datetime import datetime

from cqaal.domain.ledger import Payment
from cqaal.services.context import ProjectContext


def close_period(
    context: ProjectContext, actor: str, since: datetime | None, until: datetime | None
) -> None:
    """Enter nothing more before `until`, or before now, so that a pay sheet stays true."""
    with context.writing() as repo:
        end = until or context.now()
        repo.project.pay_closed = max(end, repo.project.pay_closed or end)
        period = {"since": since and since.isoformat(), "until": end.isoformat(timespec="seconds")}
        context.audit(repo, actor, "download-pay", **period)


def payments(
    context: ProjectContext, since: datetime | None, until: datetime | None
) -> Iterator[tuple[Payment, str, str | None]]:
    with context.reading() as repo:
        yield from repo.annotations.payments(since, until)
