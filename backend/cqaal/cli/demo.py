"""`cqaal demo`."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cqaal.cli.options import CorpusFile, corpus_file, takes_corpus
from cqaal.cli.serving import exit_on_sigterm, refuse_windows
from cqaal.console import messages, results
from cqaal.errors import InputError

if TYPE_CHECKING:
    from cqaal.demo.stage import Stage

app = typer.Typer()

_INVENTED_NOTES = 400


@app.command()
@takes_corpus
def demo(
    data: Annotated[
        CorpusFile | None,
        typer.Option(parser=corpus_file, metavar="CORPUS", help="In place of invented notes."),
    ] = None,
    language: Annotated[
        Literal["en", "zh"], typer.Option(help="Of the invented notes, and of their labels.")
    ] = "en",
    simulate: Annotated[
        int | None,
        typer.Option(min=1, metavar="ROUNDS", help="Have simulated annotators work, then exit."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the simulated rounds as JSON.")
    ] = None,
) -> None:
    """Start a throwaway Label Studio and backend, with a project and three annotators."""
    refuse_windows()

    from cqaal.corpus.invented import invented_findings
    from cqaal.demo.corpus import DemoNotes
    from cqaal.demo.stage import staged

    if report and not simulate:
        raise InputError("--report describes simulated rounds, so it needs --simulate")
    if report and not report.absolute().parent.is_dir():
        raise InputError(f"{report}: its folder does not exist")
    notes = DemoNotes.of(
        data.read() if data else invented_findings(_INVENTED_NOTES, language), language
    )
    if simulate and not notes.answers:
        raise InputError("--simulate needs a corpus with more than a few labelled notes")
    exit_on_sigterm()
    title = "Demo" if data else "Demo (invented notes)"
    with staged(notes, title, messages.print) as stage:
        _print_logins(stage)
        if simulate:
            _simulate(stage, simulate, report)
        else:
            messages.print("Press Ctrl-C to stop. Nothing is kept.")
            with suppress(KeyboardInterrupt):
                stage.wait()


def _print_logins(stage: "Stage") -> None:
    results.print(f"\nManager's pages: {stage.backend.url}", style="bold")
    results.print(f"  {stage.manager.email}  password {stage.manager.password}")
    results.print(f"\nAnnotators, in Label Studio: {stage.label_studio.url}", style="bold")
    for login, link in stage.links():
        results.print(f"  {login.email}  password {login.password}\n    {link}")
    results.print()


def _simulate(stage: "Stage", rounds: int, report: Path | None) -> None:
    from cqaal.demo.simulation import simulate_rounds

    finished = []
    for number, result in enumerate(simulate_rounds(stage, rounds), 1):
        work = ", ".join(f"{name} {count}" for name, count in result.labelled.items())
        results.print(
            f"Round {number} (simulated annotators): F1 {result.f1:.1f} "
            f"({result.scored_model}, on {result.scored_notes} notes), "
            f"{result.spent:.2f} spent so far; labelled: {work}"
        )
        finished.append(asdict(result))
        if report:
            report.write_text(json.dumps({"rounds": finished}, indent=2) + "\n", encoding="utf-8")
