"""Whom CQAAL asks when the costs or the vectors change. Neither needs the rounds run again."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from simulators.ccks import published
from simulators.ccks.experiment import Experiment, Run
from simulators.ccks.learner import first_learner
from simulators.ccks.outcomes import Outcomes, shares_by_price
from simulators.ccks.states import pooled_states
from simulators.ccks.tables import RANKS
from simulators.ccks.team import Team, build_team
from simulators.shared.report import Report
from simulators.shared.statistics import estimate

Variants = Callable[[Run], Mapping[str, Team]]


def write_steep_costs(report: Report, settings: Sequence[Outcomes]) -> None:
    def variants(run: Run) -> dict[str, Team]:
        return {
            ", ".join(f"{cost:g}" for cost in costs): replace(run.team, costs=costs)
            for costs in (run.team.costs, published.STEEP_COSTS)
        }

    report.heading("Steeper costs")
    report.paragraph("The authors say that with costs 1, 2, 3 the cheapest was always chosen.")
    _compare(report, "costs", settings, variants)


def write_vectors(report: Report, settings: Sequence[Outcomes], experiment: Experiment) -> None:
    def variants(run: Run) -> dict[str, Team]:
        parts, team = experiment.data.parts(run.cell.seed), run.team
        learner = first_learner(experiment.models, run.cell.setting, parts)
        states = pooled_states(learner.tagger, parts.texts)
        pooled = build_team(team.labellers, states, team.costs, experiment.protocol.neighbours)
        return {"n-gram TF-IDF": team, "encoder states": pooled}

    report.heading("The vectors behind the cosine")
    report.paragraph(
        "The runs above use the TF-IDF of character 1- to 3-grams. The other choice is the mean "
        "of the first learner's states over the note."
    )
    _compare(report, "vectors", settings, variants)


def _compare(report: Report, name: str, settings: Sequence[Outcomes], variants: Variants) -> None:
    rows = sorted(_assign(settings, variants), key=lambda row: row[0])
    header = ["setting", name, "seed", *map(str.lower, RANKS), "cost", "label_f1"]
    report.csv(name, header, ([*case, seed, *values] for case, seed, values in rows))
    table = []
    for case, seeds in groupby(rows, key=lambda row: row[0]):
        *shares, cost, f1 = map(estimate, zip(*(values for *_, values in seeds), strict=True))
        table.append([*case, *(f"{share:.1f}" for share in shares), cost, f1])
    report.table(
        "Whom CQAAL would ask, in % of the whole pool",
        ["Setting", name.capitalize(), *RANKS, "Cost a note", "F1 of the labels"],
        table,
    )


def _assign(
    settings: Sequence[Outcomes], variants: Variants
) -> Iterator[tuple[tuple[str, str], int, list[float]]]:
    for outcomes in settings:
        for run in outcomes.runs:
            for variant, team in variants(run).items():
                assignments = team.assign_whole_pool()
                cost = float(
                    team.prices[[assignment.labeller for assignment in assignments]].mean()
                )
                f1 = outcomes.f1_of_labels(run.cell.seed, team, assignments)
                values = [*shares_by_price(team, assignments), cost, f1]
                yield (outcomes.setting.value, variant), run.cell.seed, values
