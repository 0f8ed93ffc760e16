"""The queries behind `auth.accounts`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from cqaal.domain.accounts import Account, Ticket, TicketKind
from cqaal.store.tables import accounts, tickets

Sessions = Callable[[], AbstractContextManager[Session]]

_ACCOUNTS_LOCK = 0x6371_0100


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


class AccountStore:
    def __init__(self, snapshot: Sessions, transaction: Sessions) -> None:
        self._snapshot = snapshot
        self._transaction = transaction

    @contextmanager
    def reading(self) -> Iterator[AccountQueries]:
        with self._snapshot() as session:
            yield AccountQueries(session)

    @contextmanager
    def writing(self) -> Iterator[AccountQueries]:
        """Writers take turns."""
        with self._transaction() as session:
            if session.get_bind().dialect.name == "postgresql":  # SQLite has one writer anyway
                session.execute(select(func.pg_advisory_xact_lock(_ACCOUNTS_LOCK)))
            yield AccountQueries(session)
