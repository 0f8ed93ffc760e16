"""Wrong passwords slow the guesser, and not the account's owner."""

import logging
from urllib.parse import urlsplit

import pytest
from typer.testing import CliRunner

from cqaal.auth.accounts import Accounts
from cqaal.cli import app as command_line
from tests.support.pages import PASSWORD, Visitor, error_beside

WRONG = "The name or the password is wrong."


def visitor(app, address="192.0.2.1"):
    someone = Visitor(app)
    someone.client.environ_base["REMOTE_ADDR"] = address
    return someone


def answer(someone, name="maria", password="a wrong guess", path="/login"):
    """The error, or `None` for a login."""
    someone.get("/login")
    response = someone.post(path, follow=False, name=name, password=password)
    assert response.status_code in (303, 422)
    return error_beside(response, "password")


def guess(someone, times, name="maria"):
    """How many of the guesses were checked."""
    return sum(answer(someone, name) == WRONG for _ in range(times))


def test_guesses_at_other_names_do_not_bar_a_new_browser_at_the_same_address(app):
    guesser = visitor(app)
    for number in range(50):
        guess(guesser, 1, f"name {number}")
    assert answer(visitor(app), password=PASSWORD) is None
    assert guess(guesser, 5, "rui") == 1


def test_guesses_from_one_address_never_bar_a_new_browser_at_another(live, app):
    guesser = visitor(app)
    for _ in range(30):
        guess(guesser, 6)
        assert answer(visitor(app, "192.0.2.2"), password=PASSWORD) is None
        live.clock.advance(minutes=3)


def test_a_browser_that_has_logged_in_gets_in_during_any_guessing(live, app):
    shared = visitor(app)
    for name in ("maria", "rui"):
        assert answer(shared, name, PASSWORD) is None
        shared.post("/logout", follow=False)
    live.clock.advance(days=30)
    for number in range(1, 6):
        guess(visitor(app, f"192.0.2.{number}"), 6)
    assert answer(shared, password=PASSWORD) is None
    assert guess(visitor(app), 1) == 0  # and her login gave the guesser nothing


def test_a_browser_stays_known_after_a_reset(live, app):
    hers = visitor(app).logged_in_as("maria")
    Accounts(live.services).set_password("maria", "another password", "test")
    guess(visitor(app), 6)
    assert answer(hers, password="another password") is None


def test_a_reset_prints_a_link_that_lets_a_new_browser_past_the_guesser_once(
    live, app, monkeypatch
):
    monkeypatch.setattr("cqaal.services.wiring.build_services", lambda _: live.services)
    reset = CliRunner().invoke(command_line, ["users", "reset", "maria"], input=f"{PASSWORD}\n")
    link = urlsplit(reset.stdout.strip())
    path = f"/login?{link.query}"
    guess(visitor(app), 6)
    assert answer(visitor(app), path=path) == WRONG
    assert answer(visitor(app), password=PASSWORD, path=path) is None
    assert "Too many" in answer(visitor(app), password=PASSWORD, path=path)


@pytest.mark.parametrize("name", ["maria", "nobody"])
def test_the_wait_doubles_and_is_told(live, app, name):
    guesser = visitor(app)
    assert guess(guesser, 5, name) == 5
    for seconds in (10, 20, 40):
        assert answer(guesser, name, PASSWORD) == f"Too many attempts. Try again in {seconds} s."
        live.clock.advance(seconds=seconds)
        assert guess(guesser, 2, name) == 1


@pytest.mark.parametrize(("addresses", "most"), [(1, 15), (100, 25)])
def test_an_hour_of_guessing_tries_few_passwords(live, app, addresses, most):
    checked = 0
    for number in range(180):
        checked += guess(visitor(app, f"192.0.2.{number % addresses}"), 1)
        live.clock.advance(seconds=20)
    assert 5 < checked <= most


def test_a_known_browser_is_no_help_in_guessing(app):
    reviewer = visitor(app).logged_in_as("rui")
    guess(visitor(app), 5)
    assert guess(reviewer, 1) == 0
    assert guess(reviewer, 8, "rui") == 5


def test_someone_who_knew_the_old_password_keeps_few_known_browsers(live, app):
    browsers = [visitor(app).logged_in_as("maria") for _ in range(15)]
    Accounts(live.services).set_password("maria", "another password", "test")
    guess(visitor(app), 5)
    assert sum(guess(browser, 1) for browser in browsers) == 10


def test_attempts_are_logged_without_what_was_typed(app, caplog):
    caplog.set_level(logging.WARNING, "cqaal")
    guess(visitor(app), 6)
    answer(visitor(app), name=PASSWORD, password="maria")
    logged = [(each.message, each.account, each.address) for each in caplog.records]
    assert logged == [
        *[("wrong password", "maria", "192.0.2.1")] * 5,
        ("login refused after too many attempts", "maria", "192.0.2.1"),
        ("wrong password", None, "192.0.2.1"),
    ]
    everything = str([vars(each) for each in caplog.records])
    assert PASSWORD not in everything
    assert "a wrong guess" not in everything
