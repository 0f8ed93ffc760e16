"""The `cqaal` command. Commands only parse, call and print, and import heavy modules late."""

import typer

from cqaal.cli import (
    accounts,
    decisions,
    demo,
    files,
    models,
    operations,
    planning,
    projects,
    serving,
    transfer,
)
from cqaal.console import run

app = typer.Typer(
    help="Pre-mark clinical entities in Label Studio, and route each note to the right annotator.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so note text
)
for commands in (
    demo,
    serving,
    projects,
    transfer,
    decisions,
    models,
    planning,
    files,
    accounts,
    operations,
):
    app.add_typer(commands.app)


def main() -> None:
    run(app)
