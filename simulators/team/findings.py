"""The tables and plots of a comparison of strategies."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cqaal.planning.jobs import DEFAULT_STRATEGY
from simulators.shared.plots import draw_curves, panels
from simulators.shared.report import Report
from simulators.shared.statistics import estimate, paired_difference
from simulators.team.experiment import REFERENCE, SHARES, Experiment, Outcome, schedule_of
from simulators.team.project import REFERENCE_SHARE, TRUSTED_NOTES
from simulators.team.scenario import Scenario


def money_needed(shares_by_seed: Sequence[Sequence[float]], stopped_at: float = 1.0) -> str:
    """The geometric mean over teams and seeds, with a 95% interval over the seeds.

    A run that never got there counts as `stopped_at`, which makes the figure a lower bound.
    """
    shares = np.array(shares_by_seed)
    logs = estimate(np.log(shares.clip(1e-3, stopped_at)).mean(axis=1))
    text = f"{'≥ ' if np.isinf(shares).any() else ''}{math.exp(logs.mean):.0%}"
    if math.isinf(logs.margin) or np.isinf(shares).all():
        return text
    low, high = (100 * math.exp(logs.mean + sign * logs.margin) for sign in (-1, 1))
    return f"{text} ({low:.0f}–{high:.0f})"


@dataclass(frozen=True, slots=True)
class Findings:
    experiment: Experiment
    teams: Mapping[str, Scenario]
    outcomes: Mapping[str, Sequence[Outcome]]  # by team, one for each seed

    def write(self, report: Report) -> None:
        report.paragraph(
            f"The annotators are simulated. Every project starts from {TRUSTED_NOTES} trusted "
            "notes and pays for all of its checking. The reference is random notes dealt in turn, "
            f"for {REFERENCE_SHARE:.0%} of what the dearest annotator would charge for the pool."
        )
        self._files(report)
        report.heading("Money to reach the reference's F1")
        self._savings(report)
        report.heading("F1 at the reference's full spend")
        for judge in dict.fromkeys(judge for judge, _ in self._first.final):
            self._finals(report, judge)
        report.heading("Round by round")
        self._curves(report)
        self._work(report)

    @property
    def _first(self) -> Outcome:
        return next(iter(self.outcomes.values()))[0]

    def _files(self, report: Report) -> None:
        runs = [(t, seed, o) for t, seeds in self.outcomes.items() for seed, o in enumerate(seeds)]
        report.csv(
            "results",
            ["team", "seed", "strategy", "round", "spent", "checking", "tasks", "label_f1", "f1"],
            (
                [
                    team,
                    seed,
                    name,
                    number,
                    r.spent,
                    r.checking,
                    sum(r.tasks.values()),
                    r.label_f1,
                    r.f1,
                ]
                for team, seed, outcome in runs
                for name, rounds in outcome.rounds.items()
                for number, r in enumerate(rounds, 1)
            ),
        )
        report.csv(
            "savings",
            ["team", "seed", "judge", "strategy", "final_f1", "share_to_reach"],
            (
                [team, seed, *key, f1, outcome.reach.get(key, "")]
                for team, seed, outcome in runs
                for key, f1 in outcome.final.items()
            ),
        )

    def _savings(self, report: Report) -> None:
        columns = [key for key in self._first.reach if key[1] != REFERENCE]

        def row(title: str, teams: Sequence[str]) -> list[str]:
            seeds = list(zip(*(self.outcomes[team] for team in teams), strict=True))
            cells = (
                money_needed(
                    [[outcome.reach[judge, name] for outcome in seed] for seed in seeds],
                    stopped_at=schedule_of(name)[-1],
                )
                for judge, name in columns
            )
            return [title, *cells]

        rows = [row(team, [team]) for team in self.teams]
        differing = [team for team, scenario in self.teams.items() if scenario.differs]
        if len(differing) > 1:
            rows.append(row("Teams of differing people", differing))
        report.table(
            "As a share of the reference's spend: geometric means with 95% intervals. "
            "≥ means that some run never got there",
            ["Team", *(f"{strategy}, judged by {judge}" for judge, strategy in columns)],
            rows,
        )

    def _finals(self, report: Report, judge: str) -> None:
        names = list(self._first.rounds)
        rivals = [name for name in names if name != DEFAULT_STRATEGY and DEFAULT_STRATEGY in names]
        rows = []
        for team, seeds in self.outcomes.items():
            f1 = {name: [outcome.final[judge, name] for outcome in seeds] for name in names}
            leads = [paired_difference(f1[DEFAULT_STRATEGY], f1[name]) for name in rivals]
            means = [f"{np.mean(scores):.1f}" for scores in f1.values()]
            rows.append([team, *means, *(f"{lead:+.1f}" for lead in leads)])
        header = ["Team", *names, *(f"{DEFAULT_STRATEGY} − {name}" for name in rivals)]
        report.table(f"Judged by {judge}; differences are paired, with 95% intervals", header, rows)

    def _curves(self, report: Report) -> None:
        figure, axes = panels(list(self.teams), "% of the reference's spend", "F1")
        ticks = [100 * share for share in SHARES]
        for panel, seeds in zip(axes, self.outcomes.values(), strict=True):
            curves = {}
            for name in self._first.rounds:
                by_round = list(zip(*(outcome.rounds[name] for outcome in seeds), strict=True))
                spent = [100 * float(np.mean([r.share for r in rounds])) for rounds in by_round]
                curves[name] = (spent, [estimate(r.f1 for r in rounds) for rounds in by_round])
            draw_curves(panel, curves, intervals=False)
            panel.axhline(curves[REFERENCE][1][-1].mean, color="#888888", linestyle=":")
            panel.set_xscale("log")
            panel.set_xticks(ticks, [f"{tick:.0f}" for tick in ticks])
            panel.minorticks_off()
        caption = f"Mean F1 of {self.experiment.learner} with simulated annotators"
        report.figure("curves", f"{caption}. The dotted line is the reference's last", figure)

    def _work(self, report: Report) -> None:
        rows = []
        for team, seeds in self.outcomes.items():
            people = [person.name for person in self.teams[team].annotator]
            for name in self._first.rounds:
                ends = [outcome.rounds[name][-1] for outcome in seeds]
                tasks = (f"{p} {np.mean([e.tasks.get(p, 0) for e in ends]):.0f}" for p in people)
                checking = np.mean([end.checking / (end.spent or 1) for end in ends])
                labels = np.mean([end.label_f1 for end in ends])
                rows.append([team, name, ", ".join(tasks), f"{checking:.0%}", f"{labels:.1f}"])
        header = ["Team", "Strategy", "Tasks", "Spent on checking", "F1 of the bought labels"]
        report.table("Where the money went, as means at the full spend", header, rows)
