"""How often the F1 that a simulated project reaches lies in the interval that was forecast.

The forecast sees what a manager would: the labels so far, the team and the money. The project
then spends that money, and is scored on a fifth of the training patients.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from cqaal.corpus import Document, Holdout, score_spans, split_by_group
from cqaal.corpus.formats import read_corpus
from cqaal.planning.jobs import DEFAULT_STRATEGY, Policy
from cqaal.planning.offline import forecast_file
from cqaal.planning.team import Team
from cqaal.taggers import NGRAM_MODEL
from simulators.shared.cache import cached
from simulators.shared.runner import Runner
from simulators.team.methods import METHODS
from simulators.team.project import SimulatedProject, baseline_budget, starting_point
from simulators.team.scenario import read_scenario

TEAMS = ("cheap-careless", "specialists", "students", "solo")
_SHARES = (0.05, 0.1, 0.2, 0.3, 0.4)
_EVALUATION_NOTES = 20
_WHEN = ("12 trusted notes", "The same, and 20 for evaluation", "Those, and a quarter spent")


def trial(notes: Sequence[Document], seed: int) -> list[list[float]]:
    """For each of `_WHEN`: the forecast F1, its bounds and tasks, and what came about."""
    rest, scored, evaluation = split_by_group(notes, (0.7, 0.2, 0.1), seed)
    evaluation = [replace(note, role=Holdout.EVALUATION) for note in evaluation[:_EVALUATION_NOTES]]
    people = read_scenario(TEAMS[seed % len(TEAMS)]).people(rest, seed)
    budget = baseline_budget(rest, people, seed)
    project = SimulatedProject(rest, people, METHODS[DEFAULT_STRATEGY], NGRAM_MODEL, budget, seed)
    start = starting_point(rest, seed)
    files, done = [start, [*start, *evaluation]], [0, 0]
    for share in _SHARES:
        stage = project.advance(share * budget)
        if share == _SHARES[-1] / 4:
            files.append([*project.notes.values(), *evaluation])
            done.append(len(project.history))
    found = stage.learner.tag([note.text for note in scored])
    reached = score_spans((note.spans or () for note in scored), found).overall.f1
    team, rows = Team(tuple(each.terms for each in people), _SHARES[-1] * budget), []
    for file, before in zip(files, done, strict=True):
        spending, f1 = forecast_file(team, file, Policy(), passages=True, gold_notes=0)
        tasks = sum(each.tasks for each in spending.people) / (len(project.history) - before)
        rows.append([f1.then, f1.low, f1.high, reached, tasks] if f1 else [np.nan] * 4 + [tasks])
    return rows


def cached_trial(notes: Sequence[Document], seed: int) -> list[list[float]]:
    return cached("forecast-trials", [notes, seed], partial(trial, notes, seed))


def main(
    data: Annotated[list[Path], typer.Argument(help="Folders that hold train.jsonl.")],
    seeds: int = 12,
    first_seed: int = 0,
) -> None:
    header = "In the interval | Its width | F1 reached − forecast | Tasks forecast ÷ done"
    print(f"| Corpus | Forecast from | {header} |")
    print("|---|---|--:|--:|--:|--:|")
    for folder in data:
        work = partial(cached_trial, read_corpus(folder / "train.jsonl"))
        runs = np.array(Runner().map(folder.name, work, range(first_seed, first_seed + seeds)))
        for when, rows in zip(_WHEN, runs.swapaxes(0, 1), strict=True):
            then, low, high, reached, _ = rows[~np.isnan(rows[:, 0])].T
            tasks, error = rows[:, -1], reached - then
            cells = (
                f"{((low <= reached) & (reached <= high)).sum()} of {len(then)}",
                f"{(high - low).mean():.1f}",
                f"{error.mean():+.1f} ± {error.std():.1f}",
                f"{tasks.min():.2f} to {tasks.max():.2f}",
            )
            print(f"| {folder.name} | {when} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
