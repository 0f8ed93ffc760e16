"""Commands for whoever looks after an installation."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cqaal.console import messages, results, warn
from cqaal.errors import InputError

if TYPE_CHECKING:
    from cqaal.operations.backup import Contents

app = typer.Typer()

_PIPE = Path("-")
_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@app.command()
def doctor(
    storage: Annotated[
        bool, typer.Option("--storage", help="Check only the disk, the database and the job queue.")
    ] = False,
) -> None:
    """Look for faults in the set-up, and say how to mend each. Exits with 1 if there is one."""
    from cqaal.operations.check_results import Verdict
    from cqaal.operations.doctor import examine
    from cqaal.settings import load_settings

    verdicts = set()
    for finding in examine(load_settings(), storage_only=storage):
        verdicts.add(finding.verdict)
        results.print(f"{finding.verdict:8}", style=_COLOURS[finding.verdict], end="")
        results.print(f"{finding.subject}: {finding.detail}")
    if Verdict.FAULT in verdicts:
        raise typer.Exit(1)


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The zip file to make, or - for standard output.")],
) -> None:
    """Save the database, the models and the generated secrets. The server may keep running."""
    from cqaal.operations.backup import back_up
    from cqaal.operations.faults import token_faults
    from cqaal.settings import load_settings

    if file == _PIPE and sys.stdout.isatty():
        raise InputError("standard output is a terminal; redirect it, or name a file")
    if file == _PIPE:
        _make_output_private()
    settings = load_settings()
    contents = back_up(settings, sys.stdout.buffer if file == _PIPE else file)
    _report("saved", contents)
    for cause in contents.faults:
        warn(cause)
    for cause in token_faults(settings):
        warn(f"the backup may lack annotators' latest work: {cause}")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A backup, or - for standard input.")],
) -> None:
    """Fill an unused installation from a backup, on SQLite or PostgreSQL."""
    from cqaal.operations.backup import restore
    from cqaal.settings import load_settings

    _report("restored", restore(load_settings(), sys.stdin.buffer if file == _PIPE else file))


def _make_output_private() -> None:
    """A shell creates the file of a redirection for every account to read."""
    with suppress(OSError):
        if os.name == "posix" and stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
            os.fchmod(sys.stdout.fileno(), 0o600)


def _report(done: str, contents: "Contents") -> None:
    messages.print(
        f"{done} projects: {contents.projects}, notes: {contents.notes}, "
        f"annotations: {contents.annotations}, models: {contents.models}"
    )
