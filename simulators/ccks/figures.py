"""The paper's Figure 2, and F1 against the money spent."""

from matplotlib.ticker import MaxNLocator

from simulators.ccks.experiment import STRATEGIES
from simulators.ccks.outcomes import Outcomes
from simulators.shared.plots import draw_curves, panels
from simulators.shared.report import Report


def write_rounds(report: Report, outcomes: Outcomes) -> None:
    figure, axes = panels(outcomes.labels, "Round", "F1")
    for panel, label in zip(axes, outcomes.labels, strict=True):
        f1 = {strategy.upper(): outcomes.f1_by_round(strategy, label) for strategy in STRATEGIES}
        draw_curves(panel, {name: (range(len(y)), y) for name, y in f1.items()}, intervals=False)
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    caption = "Figure 2. The learner's F1 on the test notes, as a mean over the seeds"
    report.figure(f"{outcomes.setting}-rounds", caption, figure)


def write_costs(report: Report, outcomes: Outcomes) -> None:
    figure, [panel] = panels([f"The {outcomes.setting} setting"], "Cumulative cost", "F1")
    curves = {
        strategy.upper(): (
            [spent.mean for spent in outcomes.spent_by_round(strategy)],
            outcomes.f1_by_round(strategy),
        )
        for strategy in STRATEGIES
    }
    draw_curves(panel, curves, intervals=False)
    caption = "F1 against cumulative cost, as a mean over the seeds"
    report.figure(f"{outcomes.setting}-cost", caption, figure)
