"""The tables and plots of a comparison of methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from simulators.shared.plots import draw_curves, panels
from simulators.shared.report import Report
from simulators.shared.statistics import estimate, paired_difference
from simulators.team.crossing import crossing, money_needed
from simulators.team.experiment import SHARES, Experiment, Outcome
from simulators.team.methods import BASELINE
from simulators.team.project import BASELINE_SHARE, TRUSTED_NOTES
from simulators.team.scenario import Scenario

_COMPARED_AT = (0.1, 0.2, 0.4, 1.0)
_ALL = "All teams"


@dataclass(frozen=True, slots=True)
class Findings:
    experiment: Experiment
    teams: Mapping[str, Scenario]
    outcomes: Mapping[str, Sequence[Outcome]]  # by team, one for each seed

    def write(self, report: Report) -> None:
        report.paragraph(
            f"The annotators are simulated. Every project starts from {TRUSTED_NOTES} trusted "
            "notes and pays for all of its checking. The baseline is whole notes at random, dealt "
            "in turn, with the same pre-annotation and tagger. It spends the team's budget or, "
            f"with none, {BASELINE_SHARE:.0%} of what the dearest person would charge for the pool."
        )
        for name, scenario in self.teams.items():
            for assumption in scenario.assumptions():
                report.paragraph(f"{name}: {assumption}")
        self._file(report)
        report.heading("Money to reach the baseline's F1")
        self._savings(report)
        report.heading("F1 at the same spend")
        for judge in dict.fromkeys(judge for judge, _ in self._first.curves):
            self._leads(report, judge)
        report.heading("As the money is spent")
        self._curves(report)
        self._work(report)

    @property
    def _first(self) -> Outcome:
        return next(iter(self.outcomes.values()))[0]

    @property
    def _rows(self) -> Mapping[str, Sequence[Outcome]]:
        pooled = [outcome for seeds in self.outcomes.values() for outcome in seeds]
        return {**self.outcomes, _ALL: pooled} if len(self.outcomes) > 1 else self.outcomes

    def _file(self, report: Report) -> None:
        rows = (
            [team, seed, name, number, p.spent, p.checking, sum(p.tasks.values()), p.label_f1, p.f1]
            for team, seeds in self.outcomes.items()
            for seed, outcome in enumerate(seeds)
            for name, points in outcome.points.items()
            for number, p in enumerate(points, 1)
        )
        header = [
            "team",
            "seed",
            "strategy",
            "round",
            "spent",
            "checking",
            "tasks",
            "label_f1",
            "f1",
        ]
        report.csv("results", header, rows)
        savings = (
            [team, seed, judge, name, f1[-1], crossing(SHARES, np.array(f1), goal)]
            for team, seeds in self.outcomes.items()
            for seed, outcome in enumerate(seeds)
            for (judge, name), f1 in outcome.curves.items()
            for goal in outcome.curves[judge, BASELINE][-1:]
        )
        header = ["team", "seed", "judge", "strategy", "final_f1", "share_to_reach"]
        report.csv("savings", header, savings)

    def _savings(self, report: Report) -> None:
        columns = [key for key in self._first.curves if key[1] != BASELINE]

        def cell(runs: Sequence[Outcome], judge: str, name: str) -> str:
            curves = np.array([each.curves[judge, name] for each in runs])
            goals = np.array([each.curves[judge, BASELINE][-1] for each in runs])
            return money_needed(SHARES[: curves.shape[1]], curves, goals)

        report.table(
            "As a share of the budget: where the mean curve crosses, with a 95% bootstrap interval",
            ["Team", *(f"{name}, judged by {judge}" for judge, name in columns)],
            [[team, *(cell(runs, *key) for key in columns)] for team, runs in self._rows.items()],
        )

    def _leads(self, report: Report, judge: str) -> None:
        shares = [share for share in _COMPARED_AT if share <= self.experiment.up_to]
        rows = []
        for team, runs in self._rows.items():
            baseline = np.array([each.curves[judge, BASELINE] for each in runs]).T
            for name in self._first.points:
                f1, cells = np.array([each.curves[judge, name] for each in runs]).T, []
                for at in map(SHARES.index, shares):
                    lead = f" ({paired_difference(f1[at], baseline[at]):+.1f})"
                    cells.append(f"{f1[at].mean():.1f}{'' if name == BASELINE else lead}")
                rows.append([team, name, *cells, f"{f1[-1].mean():.1f}"])
        report.table(
            f"Judged by {judge}. In brackets is the paired lead over the baseline",
            ["Team", "Strategy", *(f"At {share:.0%}" for share in shares), "At its end"],
            rows,
        )

    def _curves(self, report: Report) -> None:
        figure, axes = panels(list(self.teams), "% of the budget", "F1")
        percentages = [100 * share for share in SHARES]
        for panel, seeds in zip(axes, self.outcomes.values(), strict=True):
            curves = {}
            for name in self._first.points:
                by_share = zip(*(outcome.points[name] for outcome in seeds), strict=True)
                f1 = [estimate(point.f1 for point in points) for points in by_share]
                curves[name] = (percentages[: len(f1)], f1)
            draw_curves(panel, curves, intervals=False)
            panel.axhline(curves[BASELINE][1][-1].mean, color="#888888", linestyle=":")
            panel.set_xscale("log")
            panel.set_xticks([5, 10, 20, 50, 100], ["5", "10", "20", "50", "100"])
            panel.minorticks_off()
        caption = f"Mean F1 of {self.experiment.learner} with simulated annotators"
        report.figure("curves", f"{caption}. The dotted line is the baseline's last", figure)

    def _work(self, report: Report) -> None:
        rows = []
        for team, seeds in self.outcomes.items():
            people = [each.name for each in self.teams[team].annotator if not each.reviewer]
            for name in self._first.points:
                ends = [outcome.points[name][-1] for outcome in seeds]
                tasks = (f"{p} {np.mean([e.tasks.get(p, 0) for e in ends]):.0f}" for p in people)
                spent = np.mean([end.spent for end in ends])
                checking = np.mean([end.checking / (end.spent or 1) for end in ends])
                labels = np.mean([end.label_f1 for end in ends])
                figures = f"{spent:,.0f}", ", ".join(tasks), f"{checking:.0%}", f"{labels:.1f}"
                rows.append([team, name, *figures])
        header = ["Team", "Strategy", "Spent", "Tasks", "On checking", "F1 of the bought labels"]
        report.table("Where the money went, as means at each strategy's end", header, rows)
