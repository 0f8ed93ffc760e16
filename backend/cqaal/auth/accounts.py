"""Who may open the pages: accounts, their logins, and the link that makes the first manager."""

import hashlib
import logging
import secrets
import unicodedata
from collections.abc import Iterable
from datetime import datetime, timedelta

from werkzeug.security import check_password_hash, generate_password_hash

from cqaal.auth import throttle
from cqaal.domain.accounts import Access, Account, Ticket, TicketKind
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.services.context import Services
from cqaal.store.accounts import AccountQueries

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

    def __init__(self, services: Services) -> None:
        self._services = services
        self._store = services.store

    def all(self) -> list[Account]:
        with self._store.reading_accounts() as repo:
            return list(repo.accounts().values())

    def add(self, name: str, password: str, access: Access, actor: str) -> Account:
        account = _new_account(name, password, access)
        with self._store.writing_accounts() as repo:
            _enter(repo, account)
        self._audit(actor, "add-account", account=account.name, access=access)
        return account

    def set_password(self, name: str, password: str, actor: str) -> None:
        """This ends the account's logins, and forgets its wrong passwords."""
        password_hash = _hashed(password)
        with self._store.writing_accounts() as repo:
            account = _find(repo, name)
            account.password_hash = password_hash
            repo.revoke(TicketKind.LOGIN, account=account.name)
            repo.revoke(TicketKind.ATTEMPT, account=account.name)
        self._audit(actor, "set-password", account=account.name)

    def remove(self, name: str, actor: str) -> None:
        with self._store.writing_accounts() as repo:
            account = _find(repo, name)
            if _managers(repo) == [account.name]:
                raise RefusalError(Obstacle.LAST_MANAGER)
            repo.remove(account)
        self._audit(actor, "remove-account", account=account.name)

    def first_link_token(self) -> str | None:
        """A secret that creates the first manager, or `None` if there is one."""
        with self._store.writing_accounts() as repo:
            if _managers(repo):
                return None
            return self._issue(repo, TicketKind.LINK, LINK_LASTS)

    def link_is_open(self, token: str) -> bool:
        with self._store.reading_accounts() as repo:
            return self._holds(repo, TicketKind.LINK, token) is not None

    def add_first_manager(self, token: str, name: str, password: str) -> None:
        account = _new_account(name, password, Access.MANAGER)
        with self._store.writing_accounts() as repo:
            if self._holds(repo, TicketKind.LINK, token) is None:
                raise RefusalError(Obstacle.LINK_SPENT)
            _enter(repo, account)
        self._audit(account.title, "add-account", account=account.name, access=account.access)

    def log_in(self, name: str, password: str, address: str, devices: Iterable[str] = ()) -> str:
        """The secret of a new login. `devices` are the browser's secrets from `know_device`."""
        name = _plain(name)
        account, device, counted = self._count_attempt(name, address, devices)
        if account is None:
            generate_password_hash(password)  # as slow as a check, so the time tells nothing
        if account is None or not check_password_hash(account.password_hash, _typed(password)):
            _log_attempt("wrong password", account, address)
            raise RefusalError(Obstacle.WRONG_PASSWORD)
        with self._store.writing_accounts() as repo:
            current = repo.accounts().get(name)
            if current is None or current.password_hash != account.password_hash:
                raise RefusalError(Obstacle.WRONG_PASSWORD)
            # This attempt alone is taken back, or each login would let a guesser start afresh.
            repo.revoke(TicketKind.ATTEMPT, account=name, expires=counted)
            if device:
                repo.revoke(TicketKind.DEVICE, digest=_digest(device))
            return self._issue(repo, TicketKind.LOGIN, LOGIN_LASTS, name)

    def know_device(self, name: str, lasts: timedelta = DEVICE_LASTS) -> str:
        """A secret for one login to this account, which nobody else's wrong passwords delay."""
        with self._store.writing_accounts() as repo:
            name = _find(repo, name).name
            known = repo.tickets(TicketKind.DEVICE, self._services.now(), account=name)
            for oldest in known[: 1 - _MOST_DEVICES]:
                repo.revoke(TicketKind.DEVICE, digest=oldest.digest)
            return self._issue(repo, TicketKind.DEVICE, lasts, name)

    def logged_in(self, token: str) -> Account | None:
        with self._store.reading_accounts() as repo:
            ticket = self._holds(repo, TicketKind.LOGIN, token)
            return repo.accounts().get(ticket.account or "") if ticket else None

    def log_out(self, token: str) -> None:
        with self._store.writing_accounts() as repo:
            repo.revoke(TicketKind.LOGIN, digest=_digest(token))

    def _count_attempt(
        self, name: str, address: str, devices: Iterable[str]
    ) -> tuple[Account | None, str | None, datetime]:
        """The account, the device that is known to it, and when this attempt will expire.

        It is counted before the check, so that attempts made at the same time gain nothing.
        """
        with self._store.writing_accounts() as repo:
            now = self._services.now()
            repo.sweep(now)
            account = repo.accounts().get(name)
            known = {t.digest for t in repo.tickets(TicketKind.DEVICE, now, account=name)}
            device = next((each for each in devices if _digest(each) in known), None)
            anyone = f"address {address}"
            free = throttle.free_attempts(name, address, device, len(_made(repo, anyone, now)))
            wait = throttle.wait(free, {each: _made(repo, each, now) for each in free}, now)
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
                repo.add(attempt)
            return account, device, expires

    def _issue(
        self, repo: AccountQueries, kind: TicketKind, lasts: timedelta, account: str | None = None
    ) -> str:
        token = secrets.token_urlsafe(32)
        expires = self._services.now() + lasts
        repo.add(Ticket(kind=kind, digest=_digest(token), expires=expires, account=account))
        return token

    def _holds(self, repo: AccountQueries, kind: TicketKind, token: str) -> Ticket | None:
        return next(iter(repo.tickets(kind, self._services.now(), digest=_digest(token))), None)

    def _audit(self, actor: str, action: str, **detail: object) -> None:
        for project in self._services.store.projects():
            context = self._services.context(project.id)
            with context.writing() as repo:
                context.audit(repo, actor, action, **detail)


def account_tag(name: str) -> str:
    """A few letters that are the same however the name is typed."""
    return _digest(_plain(name))[:12]


def _made(repo: AccountQueries, counter: str, now: datetime) -> list[datetime]:
    """When the attempts that still count were made."""
    attempts = repo.tickets(TicketKind.ATTEMPT, now, digest=_digest(counter))
    return [attempt.expires - throttle.ATTEMPTS_COUNT_FOR for attempt in attempts]


def _log_attempt(outcome: str, account: Account | None, address: str) -> None:
    """A name that is no account's is left out: it may be a password in the wrong field."""
    log.warning(outcome, extra={"account": account and account.name, "address": address})


def _new_account(name: str, password: str, access: Access) -> Account:
    typed, name = _typed(name).strip(), _plain(name)
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise RefusalError(Obstacle.UNUSABLE_NAME)
    return Account(name=name, typed_name=typed, access=access, password_hash=_hashed(password))


def _enter(repo: AccountQueries, account: Account) -> None:
    if account.name in repo.accounts():
        raise RefusalError(Obstacle.NAME_TAKEN)
    repo.add(account)
    if account.access is Access.MANAGER:
        repo.revoke(TicketKind.LINK)


def _find(repo: AccountQueries, name: str) -> Account:
    account = repo.accounts().get(_plain(name))
    if account is None:
        raise RefusalError(Obstacle.NO_SUCH_ACCOUNT)
    return account


def _managers(repo: AccountQueries) -> list[str]:
    return [name for name, one in repo.accounts().items() if one.access is Access.MANAGER]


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
