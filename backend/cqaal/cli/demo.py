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
_TITLES = {
    "en": "Demo (invented notes, simulated annotators)",
    "zh": "演示（虚构病历，模拟标注员）",
}
_TO_TRY = """Try these next:
  1. In Review, settle a disagreement.
  2. On Team, see who labels well, and at what cost.
  3. Open an annotator's link, and label a note.
  4. On Export, make the table of findings.
"""


@app.command()
@takes_corpus
def demo(
    data: Annotated[
        CorpusFile | None,
        typer.Option(
            parser=corpus_file, metavar="CORPUS", help="A new project with your own notes."
        ),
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
    """Start a throwaway Label Studio and backend, with a simulated campaign under way."""
    refuse_windows()

    from cqaal.corpus.invented import invented_findings
    from cqaal.demo.corpus import DemoNotes
    from cqaal.demo.stage import staged
    from cqaal.demo.story import run_campaign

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
    with staged(notes, "Demo" if data else _TITLES[language], messages.print) as stage:
        if not (data or simulate):
            run_campaign(stage, language, messages.print)
        _print_logins(stage)
        if simulate:
            _simulate(stage, simulate, report)
        else:
            messages.print(f"{'' if data else _TO_TRY}Press Ctrl-C to stop. Nothing is kept.")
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
