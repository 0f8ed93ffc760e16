"""Whom CQAAL asks when the costs or the vectors change. Neither needs the rounds run again."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from cqaal.taggers.networks import pooled_states
from simulators.ccks import published
from simulators.ccks.experiment import Experiment, Run
from simulators.ccks.learner import first_learner
from simulators.ccks.market import Market, open_market
from simulators.ccks.outcomes import Outcomes, shares_by_price
from simulators.ccks.tables import RANKS
from simulators.shared.report import Report
from simulators.shared.statistics import estimate

Variants = Callable[[Run], Mapping[str, Market]]


def write_steep_costs(report: Report, settings: Sequence[Outcomes]) -> None:
    def variants(run: Run) -> dict[str, Market]:
        return {
            ", ".join(f"{cost:g}" for cost in costs): replace(run.market, costs=costs)
            for costs in (run.market.costs, published.STEEP_COSTS)
        }

    report.heading("Steeper costs")
    report.paragraph("The authors say that with costs 1, 2, 3 the cheapest was always chosen.")
    _compare(report, "costs", settings, variants)


def write_vectors(report: Report, settings: Sequence[Outcomes], experiment: Experiment) -> None:
    def variants(run: Run) -> dict[str, Market]:
        parts, market = experiment.data.parts(run.cell.seed), run.market
        learner = first_learner(experiment.models, run.cell.setting, parts)
        states = pooled_states(learner.tagger, parts.texts)
        pooled = open_market(market.labellers, states, market.costs, experiment.protocol.neighbours)
        return {"n-gram TF-IDF": market, "encoder states": pooled}

    report.heading("The vectors behind the cosine")
    report.paragraph(
        "The runs above use the TF-IDF of character 1- to 3-grams. The other choice is the mean "
        "of the first learner's states over the note."
    )
    _compare(report, "vectors", settings, variants)


def _compare(report: Report, name: str, settings: Sequence[Outcomes], variants: Variants) -> None:
    rows = sorted(_deal(settings, variants), key=lambda row: row[0])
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


def _deal(
    settings: Sequence[Outcomes], variants: Variants
) -> Iterator[tuple[tuple[str, str], int, list[float]]]:
    for outcomes in settings:
        for run in outcomes.runs:
            for variant, market in variants(run).items():
                purchases = market.deal_whole_pool()
                cost = float(market.prices[[purchase.labeller for purchase in purchases]].mean())
                f1 = outcomes.f1_of_labels(run.cell.seed, market, purchases)
                values = [*shares_by_price(market, purchases), cost, f1]
                yield (outcomes.setting.value, variant), run.cell.seed, values
