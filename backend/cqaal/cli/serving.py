"""`cqaal serve` and `cqaal worker`."""

import platform
import signal
from contextlib import nullcontext, suppress
from typing import Annotated

import typer

from cqaal.cli.options import LabelMapOption
from cqaal.console import messages
from cqaal.errors import CqaalError

app = typer.Typer()


@app.command()
def serve(
    port: Annotated[int | None, typer.Option(help="In place of CQAAL_PORT (9090).")] = None,
    model: Annotated[
        str | None,
        typer.Option(help="A folder, hf:NAME or llm:NAME, to pre-annotate until one is better."),
    ] = None,
    label_map: LabelMapOption = None,
    worker: Annotated[bool, typer.Option(help="Run a worker too.")] = True,
) -> None:
    """Run the backend, the manager's pages and a worker."""
    if worker:
        refuse_windows()

    from cqaal.logs import configure_logging
    from cqaal.services.wiring import build_services
    from cqaal.settings import load_settings
    from cqaal.web import create_app
    from cqaal.web.pages import first_manager_link
    from cqaal.web.server import listen
    from cqaal.worker import running_workers

    settings = load_settings(port=port, model=model, label_map=label_map)
    configure_logging(settings)
    services = build_services(settings)
    if outside := services.sources.default:
        services.sources.open(outside)  # a wrong name fails here, and once
    run = listen(create_app(settings, services), settings)
    messages.print(f"Serving on {settings.local_url}")
    if settings.secret is None:
        messages.print(f"Label Studio's password for it is in {settings.secrets_folder / 'secret'}")
    if link := first_manager_link(settings, services):
        messages.print(f"Create the first manager at {link}")
    exit_on_sigterm()
    with suppress(KeyboardInterrupt), running_workers(settings) if worker else nullcontext():
        run()


@app.command(name="worker")
def work() -> None:
    """Run a worker alone: it syncs, retrains and plans for every connected project."""
    refuse_windows()

    from cqaal.logs import configure_logging
    from cqaal.services.wiring import build_services
    from cqaal.settings import load_settings
    from cqaal.worker import running_workers

    settings = load_settings()
    configure_logging(settings)
    build_services(settings).models.default_version()  # a bad setting fails here, and once
    exit_on_sigterm()
    with suppress(KeyboardInterrupt), running_workers(settings):
        signal.pause()


def refuse_windows() -> None:
    """A worker needs POSIX's priorities and signals, and flushes folders to disk."""
    if platform.system() == "Windows":
        raise CqaalError("cqaal's worker does not run on Windows; use WSL 2 or Docker Compose")


def exit_on_sigterm() -> None:
    """Unwind as for Ctrl-C, so that child processes are stopped too."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
