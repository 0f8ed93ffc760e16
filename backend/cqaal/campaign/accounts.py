"""Who may open the pages: accounts, their logins, and the link that makes the first manager."""

import hashlib
import secrets
import unicodedata
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import TYPE_CHECKING, Protocol

from werkzeug.security import check_password_hash, generate_password_hash

from cqaal.campaign.refusals import Obstacle, RefusalError

if TYPE_CHECKING:
    from cqaal.campaign.services import Services

SHORTEST_PASSWORD = 10
LONGEST_NAME = 100
LOGIN_LASTS = timedelta(hours=12)
LINK_LASTS = timedelta(hours=24)
ATTEMPTS_COUNT_FOR = timedelta(minutes=15)
ATTEMPTS_A_NAME = 5
ATTEMPTS_AN_ADDRESS = 50  # behind a proxy, everyone has the same one


class Access(StrEnum):
    MANAGER = "manager"
    REVIEWER = "reviewer"  # sees Review alone


@dataclass(eq=False, kw_only=True)
class Account:
    name: str
    access: Access
    password_hash: str = field(repr=False)


class TicketKind(StrEnum):
    LOGIN = "login"
    LINK = "link"
    ATTEMPT = "attempt"


@dataclass(eq=False, kw_only=True)
class Ticket:
    """Something that counts until it expires. Only the digest of its secret is kept."""

    kind: TicketKind
    digest: str
    expires: datetime
    account: str | None = None


class Register(Protocol):
    """The accounts, inside one transaction."""

    def accounts(self) -> dict[str, Account]: ...

    def tickets(self, kind: TicketKind, digest: str, now: datetime) -> Sequence[Ticket]:
        """Those that have not expired."""

    def add(self, record: Account | Ticket) -> None: ...

    def remove(self, account: Account) -> None: ...

    def revoke(self, kind: TicketKind, **matching: str) -> None:
        """Delete the tickets of this kind that have the given `digest` or `account`."""

    def sweep(self, now: datetime) -> None:
        """Delete what has expired."""


class AccountStore(Protocol):
    def reading(self) -> AbstractContextManager[Register]: ...

    def writing(self) -> AbstractContextManager[Register]:
        """Writers take turns."""


class Accounts:
    """An account opens every project, so changes to one go into every project's audit log."""

    def __init__(self, services: "Services") -> None:
        self._services = services
        self._store = services.store.accounts

    def all(self) -> list[Account]:
        with self._store.reading() as register:
            return list(register.accounts().values())

    def add(self, name: str, password: str, access: Access, actor: str) -> Account:
        account = _new_account(name, password, access)
        with self._store.writing() as register:
            _enter(register, account)
        self._audit(actor, "add-account", account=account.name, access=access)
        return account

    def set_password(self, name: str, password: str, actor: str) -> None:
        """This ends the account's logins, and lifts the bar on its attempts."""
        password_hash = _hashed(password)
        with self._store.writing() as register:
            account = _find(register, name)
            account.password_hash = password_hash
            register.revoke(TicketKind.LOGIN, account=account.name)
            register.revoke(TicketKind.ATTEMPT, digest=_digest(f"name {account.name}"))
        self._audit(actor, "set-password", account=account.name)

    def remove(self, name: str, actor: str) -> None:
        with self._store.writing() as register:
            account = _find(register, name)
            if _managers(register) == [account.name]:
                raise RefusalError(Obstacle.LAST_MANAGER)
            register.remove(account)
        self._audit(actor, "remove-account", account=account.name)

    def first_link_token(self) -> str | None:
        """A secret that creates the first manager, or `None` if there is one."""
        with self._store.writing() as register:
            if _managers(register):
                return None
            return self._issue(register, TicketKind.LINK, LINK_LASTS)

    def link_is_open(self, token: str) -> bool:
        with self._store.reading() as register:
            return self._holds(register, TicketKind.LINK, token) is not None

    def add_first_manager(self, token: str, name: str, password: str) -> None:
        account = _new_account(name, password, Access.MANAGER)
        with self._store.writing() as register:
            if self._holds(register, TicketKind.LINK, token) is None:
                raise RefusalError(Obstacle.LINK_SPENT)
            _enter(register, account)
        self._audit(account.name, "add-account", account=account.name, access=account.access)

    def log_in(self, name: str, password: str, address: str) -> str:
        """The secret of a new login."""
        name = _plain(name)
        account = self._count_attempt(name, address)
        if account is None:
            generate_password_hash(password)  # as slow as a check, so the time tells nothing
        if account is None or not check_password_hash(account.password_hash, _typed(password)):
            raise RefusalError(Obstacle.WRONG_PASSWORD)
        with self._store.writing() as register:
            current = register.accounts().get(name)
            if current is None or current.password_hash != account.password_hash:
                raise RefusalError(Obstacle.WRONG_PASSWORD)
            register.revoke(TicketKind.ATTEMPT, account=name)
            return self._issue(register, TicketKind.LOGIN, LOGIN_LASTS, name)

    def logged_in(self, token: str) -> Account | None:
        with self._store.reading() as register:
            ticket = self._holds(register, TicketKind.LOGIN, token)
            return register.accounts().get(ticket.account or "") if ticket else None

    def log_out(self, token: str) -> None:
        with self._store.writing() as register:
            register.revoke(TicketKind.LOGIN, digest=_digest(token))

    def _count_attempt(self, name: str, address: str) -> Account | None:
        """Counted before the check, so that attempts made at the same time gain nothing."""
        now = self._services.now()
        limits = {
            _digest(f"name {name}"): ATTEMPTS_A_NAME,
            _digest(f"address {address}"): ATTEMPTS_AN_ADDRESS,
        }
        with self._store.writing() as register:
            register.sweep(now)
            account = register.accounts().get(name)
            for digest, limit in limits.items():
                if len(register.tickets(TicketKind.ATTEMPT, digest, now)) >= limit:
                    raise RefusalError(Obstacle.TOO_MANY_ATTEMPTS)
                attempt = Ticket(
                    kind=TicketKind.ATTEMPT,
                    digest=digest,
                    expires=now + ATTEMPTS_COUNT_FOR,
                    account=account.name if account else None,
                )
                register.add(attempt)
            return account

    def _issue(
        self, register: Register, kind: TicketKind, lasts: timedelta, account: str | None = None
    ) -> str:
        token = secrets.token_urlsafe(32)
        expires = self._services.now() + lasts
        register.add(Ticket(kind=kind, digest=_digest(token), expires=expires, account=account))
        return token

    def _holds(self, register: Register, kind: TicketKind, token: str) -> Ticket | None:
        return next(iter(register.tickets(kind, _digest(token), self._services.now())), None)

    def _audit(self, actor: str, action: str, **detail: object) -> None:
        for project in self._services.store.projects():
            campaign = self._services.campaign(project.id)
            with campaign.writing() as book:
                campaign.audit(book, actor, action, **detail)


def _new_account(name: str, password: str, access: Access) -> Account:
    name = _plain(name)
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise RefusalError(Obstacle.UNUSABLE_NAME)
    return Account(name=name, access=access, password_hash=_hashed(password))


def _enter(register: Register, account: Account) -> None:
    if account.name in register.accounts():
        raise RefusalError(Obstacle.NAME_TAKEN)
    register.add(account)
    if account.access is Access.MANAGER:
        register.revoke(TicketKind.LINK)


def _find(register: Register, name: str) -> Account:
    account = register.accounts().get(_plain(name))
    if account is None:
        raise RefusalError(Obstacle.NO_SUCH_ACCOUNT)
    return account


def _managers(register: Register) -> list[str]:
    return [name for name, one in register.accounts().items() if one.access is Access.MANAGER]


def _hashed(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise RefusalError(Obstacle.SHORT_PASSWORD)
    return generate_password_hash(_typed(password))


def _typed(text: str) -> str:
    """The same from any keyboard: a Chinese input method may give full-width letters."""
    return unicodedata.normalize("NFKC", text)


def _plain(name: str) -> str:
    return _typed(name).strip().lower()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()
