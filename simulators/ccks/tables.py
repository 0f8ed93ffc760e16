"""The paper's tables, ours beside theirs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from cqaal.corpus import Scores
from cqaal.taggers import LEARNER
from simulators.ccks import published
from simulators.ccks.data import Data
from simulators.ccks.experiment import STRATEGIES, Run
from simulators.ccks.models import LABELLERS, NAMES, target_f1
from simulators.ccks.outcomes import MEASURES, Outcomes, percent, score_of, shares_by_price
from simulators.shared.report import Report
from simulators.shared.statistics import estimate

RANKS = ("Cheapest", "Middle", "Dearest")
_MISSING = "–"


def write_results(report: Report, runs: Sequence[Run], labels: Sequence[str]) -> None:
    def rows() -> Iterator[list[object]]:
        for run in runs:
            for strategy, rounds in run.rounds.items():
                for number, each in enumerate(rounds):
                    for label in (published.OVERALL, *labels):
                        scores = [getattr(score_of(each.scores, label), name) for name in MEASURES]
                        place = [run.cell.setting.value, run.cell.seed, strategy, number, label]
                        yield [*place, *scores, each.cost]

    header = ["setting", "seed", "strategy", "round", "label", *MEASURES, "cost"]
    report.csv("results", header, rows())


def write_entities(report: Report, data: Data, seeds: int) -> None:
    splits = [data.split(seed) for seed in range(seeds)]
    rows = []
    for part, theirs in published.ENTITIES.items():
        counts = Counter(s.label for split in splits for n in split[part] for s in n.spans or ())
        notes = fmean(len(split[part]) for split in splits)
        cells = [
            f"{counts[label] / seeds:,.0f}" + (f" ({theirs[label]:,})" if label in theirs else "")
            for label in data.labels
        ]
        rows.append([part, f"{notes:,.0f}", *cells])
    caption = "Table I. Entities in each part, as a mean over the seeds (the paper's in brackets)"
    report.table(caption, ["Part", "Notes", *data.labels], rows)


def write_labellers(report: Report, outcomes: Outcomes) -> None:
    header = ["Label"]
    columns = []
    summary = []
    for place, model in enumerate(LABELLERS):
        trained = [run.team.labellers[place] for run in outcomes.runs]
        header += [NAMES[model], "Paper"]
        columns += _beside_the_paper(model, [each.scores for each in trained], outcomes.labels)
        summary.append(
            [
                NAMES[model],
                estimate(each.scores.overall.f1 for each in trained),
                f"{fmean(percent(each.exact) for each in trained):.0f}",
                ", ".join(f"{each.epochs:.2g}" for each in trained),
                ", ".join(f"{run.team.prices[place]:g}" for run in outcomes.runs),
            ]
        )
        target = target_f1(model, outcomes.setting)
        if target and (short := sum(each.validation_f1 < target for each in trained)):
            report.paragraph(
                f"{NAMES[model]} never reached the paper's F1 of {target} in {short} of "
                f"{len(trained)} seeds, and its best checkpoint stands in."
            )
    caption = "Table III. Precision / recall / F1 of the labellers on L"
    report.table(caption, header, zip(outcomes.labels, *columns, strict=True))
    header = ["Labeller", "F1 on L", "Notes exactly right, %", "Epochs by seed", "Cost by seed"]
    report.table("How the labellers were trained and priced", header, summary)


def write_first_learner(report: Report, outcomes: Outcomes) -> None:
    scores = [run.rounds[STRATEGIES[0]][0].scores for run in outcomes.runs]
    epochs = ", ".join(f"{run.learner_epochs:.2g}" for run in outcomes.runs)
    report.table(
        f"Table IV. Precision / recall / F1 of the learner trained on L (epochs by seed: {epochs})",
        ["Label", NAMES[LEARNER], "Paper"],
        zip(outcomes.labels, *_beside_the_paper(LEARNER, scores, outcomes.labels), strict=True),
    )


def write_strategies(report: Report, outcomes: Outcomes) -> None:
    rows = []
    for strategy, (*their_scores, their_cost) in published.STRATEGIES.items():
        ours = [estimate(outcomes.mean_scores(strategy, measure=name)) for name in MEASURES]
        cost = estimate(outcomes.mean_costs(strategy))
        rows.append([strategy.upper(), *ours, f"{cost:.1f}", _triple(their_scores), their_cost])
    header = ["Strategy", *MEASURES.values(), "Cost a round", "Paper: P / R / F1", "Paper: cost"]
    report.table("Table V. Means over the rounds", header, rows)


def write_shares(report: Report, outcomes: Outcomes) -> None:
    rows = []
    for strategy in STRATEGIES:
        seeds = list(zip(outcomes.runs, outcomes.assignments(strategy), strict=True))
        shares = zip(*(shares_by_price(run.team, made) for run, made in seeds), strict=True)
        ties = [percent([assignment.tied for assignment in made]) for _, made in seeds]
        f1 = [outcomes.f1_of_labels(run.cell.seed, run.team, made) for run, made in seeds]
        means = [f"{fmean(values):.1f}" for values in (*shares, ties)]
        rows.append([strategy.upper(), *means, estimate(f1)])
    header = ["Strategy", *RANKS, "Decided by a tie", "F1 of the labels bought"]
    report.table("Each labeller's share of the notes, in %", header, rows)


def write_target(report: Report, outcomes: Outcomes, target: float) -> None:
    rows = []
    for strategy in STRATEGIES:
        runs = [run.rounds[strategy] for run in outcomes.runs]
        reached = [rounds for rounds in runs if rounds[-1].scores.overall.f1 >= target]
        counts = [len(rounds) - 1 for rounds in reached]
        costs = [sum(each.cost for each in rounds) for rounds in reached]
        means = [f"{estimate(values):.1f}" if values else _MISSING for values in (counts, costs)]
        rows.append([strategy.upper(), f"{len(reached)} of {len(runs)}", *means])
    report.paragraph("Runs stop at the target, so other means may cover unequal numbers of rounds.")
    report.table(f"Reaching an F1 of {target:g}", ["Strategy", "Seeds", "Rounds", "Cost"], rows)


def _beside_the_paper(
    model: str, seeds: Sequence[Scores], labels: Sequence[str]
) -> list[list[str]]:
    """Two columns with a row for each label: our mean scores, and the paper's."""
    ours = [
        [fmean(getattr(score_of(scores, label), name) for scores in seeds) for name in MEASURES]
        for label in labels
    ]
    theirs = [published.SCORES[model].get(label, ()) for label in labels]
    return [[_triple(scores, 1) for scores in column] for column in (ours, theirs)]


def _triple(scores: Sequence[float], digits: int = 2) -> str:
    return " / ".join(f"{score:.{digits}f}" for score in scores) or _MISSING
