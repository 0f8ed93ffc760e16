"""`cqaal forecast`."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Table

from cqaal.cli.options import Corpus, amount, takes_corpus
from cqaal.console import results
from cqaal.planning.jobs import Objective, Policy
from cqaal.planning.reserve import GOLD_NOTES

if TYPE_CHECKING:
    from cqaal.planning.expected_f1 import ExpectedF1
    from cqaal.planning.spending import Spending

app = typer.Typer()


@app.command()
@takes_corpus
def forecast(
    corpus: Corpus,
    team_file: Annotated[
        Path, typer.Option("--team", metavar="FILE", help="The annotators, rates and budget.")
    ],
    budget: Annotated[
        float | None, typer.Option(parser=amount, metavar="X", help="In place of the team's.")
    ] = None,
    objective: Annotated[
        Objective, typer.Option(help="The best model for the money, or the best labelled corpus.")
    ] = Objective.MODEL,
    passages: Annotated[bool, typer.Option(help="Whether long notes are cut.")] = True,
    gold_notes: Annotated[
        int, typer.Option(min=0, metavar="N", help="To keep money for, if none is held out yet.")
    ] = GOLD_NOTES,
    as_json: Annotated[bool, typer.Option("--json", help="For programs.")] = False,
) -> None:
    """Say what the budget will buy: how many notes, whose hours and, given labels, what F1."""
    from cqaal.planning.offline import forecast_file
    from cqaal.planning.team_file import read_team

    team = read_team(team_file)
    team = team if budget is None else replace(team, budget=budget)
    spending, f1 = forecast_file(
        team, corpus.read(), Policy(objective=objective), passages=passages, gold_notes=gold_notes
    )
    if as_json:
        typer.echo(json.dumps(_figures(spending, f1) | {"currency": team.currency}))
        return
    results.print(_headline(spending, team.currency), style="bold")
    table = Table("Work", "Tasks", "Hours", "Cost", box=None, pad_edge=False)
    table.columns[0].overflow = "fold"
    for name, tasks, hours, cost in _rows(spending):
        table.add_row(name, "" if tasks is None else f"{tasks:,}", f"{hours:,.1f}", f"{cost:,.2f}")
    results.print(table)
    if not team.reviewers:
        results.print("Review costs nothing here, since nobody has `reviewer = true`.")
    results.print(_outlook(f1))
    results.print("These are estimates. The first tasks will show each person's real pace.")


def _figures(spending: "Spending", f1: "ExpectedF1 | None") -> dict[str, Any]:
    reserve = spending.reserve
    return {
        "budget": spending.money,
        "pool": spending.pool,
        "notes": spending.notes,
        "passages": spending.passages,
        "text_share": spending.text_share,
        "cost": spending.cost,
        "annotators": [asdict(each) for each in spending.people],
        "gold": {"notes": reserve.gold_notes, "hours": spending.gold_hours, "cost": reserve.gold},
        "review": {"hours": spending.review_hours, "cost": reserve.review},
        "f1": f1 and asdict(f1),
    }


def _headline(spending: "Spending", currency: str) -> str:
    bought = f"{spending.notes:,} of the {spending.pool:,} unlabelled notes"
    if spending.passages is not None:
        share = f"{spending.text_share:.0%} of all their text"
        bought = f"{spending.passages:,} passages ({share}), from {bought}"
    if spending.money is None:
        return f"With no budget, the team labels about {bought}."
    return f"{f'{spending.money:,.2f} {currency}'.rstrip()} buys about {bought}."


def _rows(spending: "Spending") -> Iterator[tuple[str, int | None, float, float]]:
    reserve = spending.reserve
    yield from ((each.name, each.tasks, each.hours, each.cost) for each in spending.people)
    name = f"Gold set ({reserve.gold_notes} notes, twice)"
    yield name, 2 * reserve.gold_notes, spending.gold_hours, reserve.gold
    yield "Review", None, spending.review_hours, reserve.review


def _outlook(f1: "ExpectedF1 | None") -> str:
    from cqaal.planning.expected_f1 import FEWEST_NOTES
    from cqaal.planning.forecast import LEVEL

    if f1 is None:
        return f"The F1 to expect needs at least {FEWEST_NOTES} labelled notes with entities."
    basis = "evaluation notes" if f1.on_evaluation else "notes, cross-validated"
    return (
        f"F1 to expect: {f1.then:.0f} ({LEVEL:.0%} interval: {f1.low:.0f} to {f1.high:.0f}). "
        f"The quick n-gram tagger now scores {f1.now:.0f} on {f1.scored_notes} {basis}."
    )
