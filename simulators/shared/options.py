"""The options that every simulator takes."""

from pathlib import Path
from typing import Annotated

import typer

_RUNNING = "Running"

Out = Annotated[
    Path,
    typer.Option(metavar="DIR", file_okay=False, help="Where to write the results and the report."),
]
Seeds = Annotated[int, typer.Option(min=1, metavar="N", help="Run seeds 0 to N - 1.")]
Workers = Annotated[
    int | None,
    typer.Option(
        min=1,
        metavar="N",
        help="Local processes.",
        show_default="one for each core",
        rich_help_panel=_RUNNING,
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="Run on the Dask cluster at this address.", rich_help_panel=_RUNNING
    ),
]


def new_app() -> typer.Typer:
    """A command line whose tracebacks show no variables, which could hold note text."""
    return typer.Typer(add_completion=False, pretty_exceptions_enable=False)
