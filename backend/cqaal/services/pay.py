"""The ledger: what work costs, and on which day's pay sheet it stands."""

from collections.abc import Iterator
from datetime import datetime

from cqaal.domain.ledger import Payment
from cqaal.services.context import Campaign


def close_period(
    campaign: Campaign, actor: str, since: datetime | None, until: datetime | None
) -> None:
    """Book nothing more before `until`, or before now, so that a pay sheet stays true."""
    with campaign.writing() as book:
        end = until or campaign.now()
        book.project.pay_closed = max(end, book.project.pay_closed or end)
        period = {"since": since and since.isoformat(), "until": end.isoformat(timespec="seconds")}
        campaign.audit(book, actor, "download-pay", **period)


def payments(
    campaign: Campaign, since: datetime | None, until: datetime | None
) -> Iterator[tuple[Payment, str, str | None]]:
    with campaign.reading() as book:
        yield from book.annotations.payments(since, until)
