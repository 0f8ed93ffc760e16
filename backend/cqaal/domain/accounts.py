"""Accounts, and the tickets that stand for their logins, links and attempts."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum


class Access(StrEnum):
    MANAGER = "manager"
    REVIEWER = "reviewer"  # sees Review alone


@dataclass(eq=False, kw_only=True)
class Account:
    name: str  # in lower case
    typed_name: str | None = None
    access: Access
    password_hash: str = field(repr=False)

    @property
    def title(self) -> str:
        return self.typed_name or self.name


class TicketKind(StrEnum):
    LOGIN = "login"
    LINK = "link"
    ATTEMPT = "attempt"
    DEVICE = "device"  # a browser that is known to be the account's owner's


@dataclass(eq=False, kw_only=True)
class Ticket:
    """Something that counts until it expires. Only the digest of its secret is kept."""

    kind: TicketKind
    digest: str
    expires: datetime
    account: str | None = None
