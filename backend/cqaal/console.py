"""What all commands share: results go to standard output, everything else to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn
from rich.progress import Progress as ProgressBar

from cqaal.errors import BadRecordsError, CqaalError
from cqaal.progress import Progress

# Users' names and labels are text, never Rich markup.
results = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
messages = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def warn(message: str) -> None:
    messages.print(f"warning: {message}", style="yellow")


@contextmanager
def progress_bar(description: str, *, counted: bool = False) -> Iterator[Progress]:
    """A bar with the time left, drawn only on a terminal."""
    with ProgressBar(
        *ProgressBar.get_default_columns(),
        *[MofNCompleteColumn()] * counted,
        console=messages,
        transient=True,
        redirect_stdout=False,
        disable=not messages.is_terminal,
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


def run(app: typer.Typer) -> None:
    """Run a command line, ending a failure that the user can fix with one line."""
    try:
        app()
    except BadRecordsError as error:
        lines = [
            f"error: {problem}"
            for problem in error.problems[: None if error.has_good_records else 20]
        ]
        if error.has_good_records:
            lines.append(
                f"Bad records: {error.count:,}. To go on without them, add --skip-bad-records."
            )
        sys.exit("\n".join(lines))
    except CqaalError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}")
