"""The queries behind `auth.accounts`."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from cqaal.domain.accounts import Account, Ticket, TicketKind
from cqaal.store.tables import accounts, tickets


class AccountQueries:
    """The accounts, inside one transaction."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def accounts(self) -> dict[str, Account]:
        found = self._session.scalars(select(Account).order_by(accounts.c.name))
        return {account.name: account for account in found}

    def tickets(self, kind: TicketKind, now: datetime, **matching: str) -> Sequence[Ticket]:
        """Those with the given `digest` or `account` that have not expired, the oldest first."""
        query = select(Ticket).filter_by(kind=kind, **matching).where(tickets.c.expires > now)
        return self._session.scalars(query.order_by(tickets.c.key)).all()

    def add(self, record: Account | Ticket) -> None:
        self._session.add(record)

    def remove(self, account: Account) -> None:
        self._session.delete(account)

    def revoke(self, kind: TicketKind, **matching: str | datetime) -> None:
        """Delete the tickets of this kind whose fields have the given values."""
        self._session.execute(delete(tickets).filter_by(kind=kind, **matching))

    def sweep(self, now: datetime) -> None:
        """Delete what has expired."""
        self._session.execute(delete(tickets).where(tickets.c.expires <= now))
