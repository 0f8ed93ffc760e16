"""python -m simulators.team"""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from cqaal.console import run, warn
from cqaal.corpus.invented import invented_notes
from cqaal.errors import InputError
from cqaal.planning.jobs import DEFAULT_STRATEGY
from cqaal.taggers import LEARNER, MODEL_NAMES, NGRAM_MODEL
from simulators.shared.options import Out, Scheduler, Seeds, Workers, new_app
from simulators.shared.report import Report
from simulators.shared.runner import Runner
from simulators.team.corpus import held_out, read_parts
from simulators.team.experiment import CRFSUITE, RAW, SHARES, Experiment
from simulators.team.findings import Findings
from simulators.team.methods import BEST_SINGLE, METHODS
from simulators.team.scenario import read_scenario, shipped_teams

_STRATEGIES = (DEFAULT_STRATEGY, "cqaal", BEST_SINGLE)
_INVENTED_NOTES = 240

app = new_app()


def _names(metavar: str, text: str, default: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        metavar=metavar, help=f"{text} May be repeated.", show_default=default
    )
    return option


@app.command()
def main(
    out: Out,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help="A labelled corpus, or a folder with train.jsonl and test.jsonl or dev.jsonl.",
            show_default="invented",
        ),
    ] = None,
    team: Annotated[
        list[str] | None, _names("FILE", "A TOML file, or a shipped team's name.", "all shipped")
    ] = None,
    strategy: Annotated[
        list[str] | None, _names("NAME", "To compare with random.", ", ".join(_STRATEGIES))
    ] = None,
    learner: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The tagger that ranks, pre-annotates and is scored.",
            show_default=f"{LEARNER}, or {NGRAM_MODEL} for invented data",
        ),
    ] = None,
    judge: Annotated[
        list[str] | None,
        _names(
            "NAME",
            f"A tagger, or {CRFSUITE}, to train on the labels. Add {RAW} to skip denoising.",
            "none",
        ),
    ] = None,
    acceptance: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Everyone's chance of leaving a wrong mark in."),
    ] = None,
    up_to: Annotated[
        float,
        typer.Option(
            min=SHARES[0], max=1, help="The share of the budget to stop the strategies at."
        ),
    ] = 1.0,
    seeds: Seeds = 3,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Compare routing strategies on your corpus, with a simulated team."""
    strategies = strategy or _STRATEGIES
    learner = learner or (LEARNER if data else NGRAM_MODEL)
    judges = judge or []
    models = [name.removesuffix(RAW) for name in judges]
    _check("--strategy", strategies, (*METHODS, BEST_SINGLE))
    _check("--learner", [learner], (*MODEL_NAMES, NGRAM_MODEL))
    _check("--judge", models, (*MODEL_NAMES, NGRAM_MODEL, CRFSUITE))
    if CRFSUITE in models and not find_spec("pycrfsuite"):
        raise InputError(f"--judge {CRFSUITE} needs it installed: pip install python-crfsuite")
    teams = {name: read_scenario(name) for name in team or shipped_teams()}
    if acceptance is not None:
        teams = {name: each.accepting(acceptance) for name, each in teams.items()}
    for name, scenario in teams.items():
        for assumption in scenario.assumptions():
            warn(f"{name}: {assumption}")
    notes, test = read_parts(data) if data else held_out(invented_notes(_INVENTED_NOTES))
    experiment = Experiment(notes, test, strategies, learner, judges, up_to)
    settings = {
        "Notes": f"{len(notes):,} to label and {len(test):,} to test on",
        "Learner in the loop": learner,
        "Seeds": seeds,
        "Acceptance of wrong marks": "each person's" if acceptance is None else acceptance,
        **{f"Team {name}": scenario.description or "" for name, scenario in teams.items()},
    }
    title = "Routing strategies with simulated annotators"
    report = Report(out, title, data=experiment.data, invented=data is None, settings=settings)

    tasks = [(scenario, seed) for seed in range(seeds) for scenario in teams.values()]
    outcomes = Runner(workers, scheduler).map("Teams and seeds", experiment.run, tasks)
    by_team = {name: outcomes[place :: len(teams)] for place, name in enumerate(teams)}
    Findings(experiment, teams, by_team).write(report)
    report.write()


def _check(option: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{option} {name}: choose from {', '.join(known)}")


if __name__ == "__main__":
    run(app)
