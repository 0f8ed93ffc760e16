"""The tables behind `auth.accounts`."""

from sqlalchemy import Column, ForeignKey, Index, Integer, String, Table, Text

from cqaal.domain.accounts import Access, Account, Ticket, TicketKind
from cqaal.store.columns import Moment, choice
from cqaal.store.tables import mappings, metadata, required

accounts = Table(
    "accounts",
    metadata,
    Column("name", Text, primary_key=True),
    required("access", choice(Access)),
    required("password_hash", Text),
)

tickets = Table(
    "tickets",
    metadata,
    Column("key", Integer, primary_key=True),
    required("kind", choice(TicketKind)),
    required("digest", String(64)),
    required("expires", Moment),
    Column("account", ForeignKey("accounts.name", ondelete="CASCADE")),
    Index(None, "digest"),
)

mappings.map_imperatively(Account, accounts)
mappings.map_imperatively(Ticket, tickets)
