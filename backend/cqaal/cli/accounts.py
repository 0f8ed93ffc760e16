"""`cqaal users`: who may open the pages."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from cqaal.cli.projects import ACTOR, open_services
from cqaal.console import messages, results

if TYPE_CHECKING:
    from cqaal.auth.accounts import Accounts

app = typer.Typer()
users = typer.Typer(help="Manage the accounts of managers and reviewers.", no_args_is_help=True)
app.add_typer(users, name="users")

Name = Annotated[str, typer.Argument(help="The name that they log in with.")]


@users.command("add")
def add(
    name: Name,
    reviewer: Annotated[bool, typer.Option("--reviewer", help="They see Review alone.")] = False,
) -> None:
    """Add a manager or a reviewer. The password is asked for, or read from standard input."""
    from cqaal.domain.accounts import Access

    access = Access.REVIEWER if reviewer else Access.MANAGER
    account = _accounts().add(name, _password(), access, ACTOR)
    messages.print(f"Added the {access} {account.name}.")


@users.command("reset")
def reset(name: Name) -> None:
    """Set a new password, end that account's logins, and print a link for the next one."""
    from cqaal.auth.accounts import LINK_LASTS
    from cqaal.settings import load_settings

    accounts = _accounts()
    accounts.set_password(name, _password(), ACTOR)
    messages.print(
        f"Set the password of {name}. If somebody's wrong guesses delay their login, "
        "this link avoids the wait, once and for 24 hours:"
    )
    device = accounts.know_device(name, LINK_LASTS)
    results.print(f"{load_settings().pages_address}/login?device={device}")


@users.command("remove")
def remove(name: Name) -> None:
    """Remove an account."""
    _accounts().remove(name, ACTOR)
    messages.print(f"Removed {name}.")


@users.command("list")
def list_accounts() -> None:
    """List the accounts."""
    for account in _accounts().all():
        results.print(f"{account.access:<9} {account.name}")


def _accounts() -> "Accounts":
    from cqaal.auth.accounts import Accounts

    return Accounts(open_services())


def _password() -> str:
    """Never an argument: other users of the machine can read those."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
