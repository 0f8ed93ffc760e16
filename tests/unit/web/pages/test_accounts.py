import pytest
from typer.testing import CliRunner

from cqaal.auth.accounts import Accounts
from cqaal.cli import app as command_line
from cqaal.domain.accounts import Access
from cqaal.domain.refusals import RefusalError
from cqaal.services.wiring import build_services
from cqaal.settings import load_settings
from tests.support.pages import PASSWORD, refused


@pytest.fixture
def accounts(live):
    accounts = Accounts(live.services)
    accounts.add("Maria ", PASSWORD, Access.MANAGER, "test")
    return accounts


def test_a_login_lasts_until_logout_a_new_password_or_its_expiry(live, accounts):
    first, second = (accounts.log_in("MARIA", PASSWORD, "here") for _ in range(2))
    accounts.log_out(first)
    assert accounts.logged_in(first) is None
    assert accounts.logged_in(second).name == "maria"

    accounts.set_password("maria", "another password", "test")
    assert accounts.logged_in(second) is None

    third = accounts.log_in("maria", "ａｎｏｔｈｅｒ password", "here")
    live.clock.advance(hours=12)
    assert accounts.logged_in(third) is None


def test_the_database_holds_neither_passwords_nor_tokens(live, accounts):
    token = accounts.log_in("maria", PASSWORD, "here")
    with refused("WRONG_PASSWORD"):
        accounts.log_in(PASSWORD, "typed into the wrong field", "here")
    with live.services.store.engine.connect() as connection:
        tables = ("accounts", "tickets", "audit_entries")
        stored = str([connection.exec_driver_sql(f"SELECT * FROM {t}").all() for t in tables])
    assert "maria" in stored
    assert PASSWORD not in stored
    assert token not in stored


def test_a_first_link_expires_and_all_end_with_the_first_manager(live):
    accounts = Accounts(live.services)
    old = accounts.first_link_token()
    live.clock.advance(hours=24)
    used, other = accounts.first_link_token(), accounts.first_link_token()
    with refused("LINK_SPENT"):
        accounts.add_first_manager(old, "eve", PASSWORD)
    accounts.add_first_manager(used, "maria", PASSWORD)
    for token in (used, other):
        with refused("LINK_SPENT"):
            accounts.add_first_manager(token, "eve", PASSWORD)
    assert accounts.first_link_token() is None


def test_unusable_accounts_are_refused_and_a_manager_always_remains(accounts):
    for name, password, obstacle in (
        ("maria", PASSWORD, "NAME_TAKEN"),
        (" ", PASSWORD, "UNUSABLE_NAME"),
        ("two\nlines", PASSWORD, "UNUSABLE_NAME"),
        ("rui", "too short", "SHORT_PASSWORD"),
    ):
        with refused(obstacle):
            accounts.add(name, password, Access.REVIEWER, "test")
    with refused("LAST_MANAGER"):
        accounts.remove("maria", "test")


def test_a_removed_account_s_login_does_not_pass_to_its_namesake(accounts):
    accounts.add("rui", PASSWORD, Access.REVIEWER, "test")
    token = accounts.log_in("rui", PASSWORD, "here")
    accounts.remove("rui", "test")
    accounts.add("rui", PASSWORD, Access.MANAGER, "test")
    assert accounts.logged_in(token) is None


def test_the_command_adds_lists_resets_and_removes(tmp_path, monkeypatch):
    def users(*arguments, password=""):
        return CliRunner().invoke(command_line, ["users", *arguments], input=f"{password}\r\n")

    monkeypatch.setenv("CQAAL_HOME", str(tmp_path))
    users("add", "maria", password=PASSWORD)
    users("add", "rui", "--reviewer", password=PASSWORD)
    assert users("list").stdout.split() == ["manager", "maria", "reviewer", "rui"]

    users("reset", "maria", password="another password")
    users("remove", "rui")
    accounts = Accounts(build_services(load_settings()))
    assert accounts.log_in("maria", "another password", "here")
    assert [account.name for account in accounts.all()] == ["maria"]
    assert isinstance(users("reset", "rui", password=PASSWORD).exception, RefusalError)
