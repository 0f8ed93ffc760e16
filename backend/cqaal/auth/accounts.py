"""Who may open the pages: accounts, their logins, and the link that makes the first manager."""

import hashlib
import logging
import secrets
import unicodedata
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from werkzeug.security import check_password_hash, generate_password_hash

from cqaal.auth import throttle
from cqaal.domain.accounts import Access, Account, Ticket, TicketKind
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.store.accounts import SqlRegister

if TYPE_CHECKING:
    from cqaal.services.context import Services

log = logging.getLogger(__name__)

SHORTEST_PASSWORD = 10
LONGEST_NAME = 100
LOGIN_LASTS = timedelta(hours=12)
LINK_LASTS = timedelta(hours=24)
DEVICE_LASTS = timedelta(days=365)
_MOST_DEVICES = 10  # each has attempts of its own, also for someone who knew an earlier password


class TooManyAttemptsError(RefusalError):
    def __init__(self, wait: timedelta) -> None:
        super().__init__(Obstacle.TOO_MANY_ATTEMPTS)
        self.wait = wait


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
        """This ends the account's logins, and forgets its wrong passwords."""
        password_hash = _hashed(password)
        with self._store.writing() as register:
            account = _find(register, name)
            account.password_hash = password_hash
            register.revoke(TicketKind.LOGIN, account=account.name)
            register.revoke(TicketKind.ATTEMPT, account=account.name)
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

    def log_in(self, name: str, password: str, address: str, devices: Iterable[str] = ()) -> str:
        """The secret of a new login. `devices` are the browser's secrets from `know_device`."""
        name = _plain(name)
        account, device, counted = self._count_attempt(name, address, devices)
        if account is None:
            generate_password_hash(password)  # as slow as a check, so the time tells nothing
        if account is None or not check_password_hash(account.password_hash, _typed(password)):
            _log_attempt("wrong password", account, address)
            raise RefusalError(Obstacle.WRONG_PASSWORD)
        with self._store.writing() as register:
            current = register.accounts().get(name)
            if current is None or current.password_hash != account.password_hash:
                raise RefusalError(Obstacle.WRONG_PASSWORD)
            # This attempt alone is taken back, or each login would let a guesser start afresh.
            register.revoke(TicketKind.ATTEMPT, account=name, expires=counted)
            if device:
                register.revoke(TicketKind.DEVICE, digest=_digest(device))
            return self._issue(register, TicketKind.LOGIN, LOGIN_LASTS, name)

    def know_device(self, name: str, lasts: timedelta = DEVICE_LASTS) -> str:
        """A secret for one login to this account, which nobody else's wrong passwords delay."""
        with self._store.writing() as register:
            name = _find(register, name).name
            known = register.tickets(TicketKind.DEVICE, self._services.now(), account=name)
            for oldest in known[: 1 - _MOST_DEVICES]:
                register.revoke(TicketKind.DEVICE, digest=oldest.digest)
            return self._issue(register, TicketKind.DEVICE, lasts, name)

    def logged_in(self, token: str) -> Account | None:
        with self._store.reading() as register:
            ticket = self._holds(register, TicketKind.LOGIN, token)
            return register.accounts().get(ticket.account or "") if ticket else None

    def log_out(self, token: str) -> None:
        with self._store.writing() as register:
            register.revoke(TicketKind.LOGIN, digest=_digest(token))

    def _count_attempt(
        self, name: str, address: str, devices: Iterable[str]
    ) -> tuple[Account | None, str | None, datetime]:
        """The account, the device that is known to it, and when this attempt will expire.

        It is counted before the check, so that attempts made at the same time gain nothing.
        """
        with self._store.writing() as register:
            now = self._services.now()
            register.sweep(now)
            account = register.accounts().get(name)
            known = {t.digest for t in register.tickets(TicketKind.DEVICE, now, account=name)}
            device = next((each for each in devices if _digest(each) in known), None)
            anyone = f"address {address}"
            free = throttle.free_attempts(name, address, device, len(_made(register, anyone, now)))
            wait = throttle.wait(free, {each: _made(register, each, now) for each in free}, now)
            if wait:
                _log_attempt("login refused after too many attempts", account, address)
                raise TooManyAttemptsError(wait)
            expires = now + throttle.ATTEMPTS_COUNT_FOR
            for counter in (*free, anyone):
                attempt = Ticket(
                    kind=TicketKind.ATTEMPT,
                    digest=_digest(counter),
                    expires=expires,
                    account=account.name if account else None,
                )
                register.add(attempt)
            return account, device, expires

    def _issue(
        self, register: SqlRegister, kind: TicketKind, lasts: timedelta, account: str | None = None
    ) -> str:
        token = secrets.token_urlsafe(32)
        expires = self._services.now() + lasts
        register.add(Ticket(kind=kind, digest=_digest(token), expires=expires, account=account))
        return token

    def _holds(self, register: SqlRegister, kind: TicketKind, token: str) -> Ticket | None:
        return next(iter(register.tickets(kind, self._services.now(), digest=_digest(token))), None)

    def _audit(self, actor: str, action: str, **detail: object) -> None:
        for project in self._services.store.projects():
            campaign = self._services.campaign(project.id)
            with campaign.writing() as book:
                campaign.audit(book, actor, action, **detail)


def account_tag(name: str) -> str:
    """A few letters that are the same however the name is typed."""
    return _digest(_plain(name))[:12]


def _made(register: SqlRegister, counter: str, now: datetime) -> list[datetime]:
    """When the attempts that still count were made."""
    attempts = register.tickets(TicketKind.ATTEMPT, now, digest=_digest(counter))
    return [attempt.expires - throttle.ATTEMPTS_COUNT_FOR for attempt in attempts]


def _log_attempt(outcome: str, account: Account | None, address: str) -> None:
    """A name that is no account's is left out: it may be a password in the wrong field."""
    log.warning(outcome, extra={"account": account and account.name, "address": address})


def _new_account(name: str, password: str, access: Access) -> Account:
    name = _plain(name)
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise RefusalError(Obstacle.UNUSABLE_NAME)
    return Account(name=name, access=access, password_hash=_hashed(password))


def _enter(register: SqlRegister, account: Account) -> None:
    if account.name in register.accounts():
        raise RefusalError(Obstacle.NAME_TAKEN)
    register.add(account)
    if account.access is Access.MANAGER:
        register.revoke(TicketKind.LINK)


def _find(register: SqlRegister, name: str) -> Account:
    account = register.accounts().get(_plain(name))
    if account is None:
        raise RefusalError(Obstacle.NO_SUCH_ACCOUNT)
    return account


def _managers(register: SqlRegister) -> list[str]:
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
