"""The `cqaal` command. Commands only parse, call and print, and import heavy modules late."""

from importlib import import_module

import typer

from cqaal.console import run

# The modules that hold commands, in the order of the help.
_GROUPS = """demo serving projects transfer decisions training tagging extraction
    redaction planning forecast files accounts operations"""

app = typer.Typer(
    help="Pre-mark clinical entities in Label Studio, and route each note to the right annotator.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so note text
)
for group in _GROUPS.split():
    app.add_typer(import_module(f"cqaal.cli.{group}").app)


def main() -> None:
    run(app)
