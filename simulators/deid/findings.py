"""The study's table and claims beside ours, and the tests of its two explanations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from simulators.deid import published
from simulators.deid.experiment import STRATEGIES, Outcome, Trial
from simulators.deid.metrics import METRICS
from simulators.deid.tokens import NO_CLASS, TokenTable
from simulators.shared.plots import draw_bars, draw_curves, panels
from simulators.shared.report import Report
from simulators.shared.statistics import Estimate, estimate, paired_difference, verdict

_CLAIMS = (("random", "uncertain"), ("certain", "random"))
_PLOTTED = ("precision_macro", "recall_macro", "f_macro")


@dataclass(frozen=True, slots=True)
class Findings:
    """The outcomes of each seed. `batch` is the size that the protocol itself uses."""

    seeds: Sequence[Mapping[Trial, Outcome]]
    table: TokenTable
    batch: int

    def write_protocol(self, report: Report) -> None:
        rows = ([seed, t.strategy, m, v] for seed, t, m, v in self._rows(self._trials()))
        report.csv("results", ["seed", "strategy", "metric", "value"], rows)
        report.heading("The ten metrics")
        self._scores_table(report)
        self._scores_plot(report)
        report.heading("The study's claims")
        self._claims_table(report)
        report.heading("What each strategy selected")
        self._mix(report, "class-mix", self._trials())

    def write_sweep(self, report: Report, batches: Sequence[int]) -> None:
        trials = [Trial(strategy, batch) for batch in batches for strategy in STRATEGIES]
        rows = ([seed, t.strategy, t.batch, m, v] for seed, t, m, v in self._rows(trials))
        report.csv("batch-sizes", ["seed", "strategy", "batch", "metric", "value"], rows)
        report.heading("Are uncertain tokens too hard to learn from?")
        report.paragraph(
            "The smaller the batch, the more it holds only the very hardest tokens. If those "
            "do harm, uncertain should trail random most at the smallest sizes."
        )
        figure, axes = panels([METRICS[metric] for metric in _PLOTTED], "Tokens in the batch", "%")
        for panel, metric in zip(axes, _PLOTTED, strict=True):
            scores = {s: [self._mean(Trial(s, b), metric) for b in batches] for s in STRATEGIES}
            draw_curves(panel, {strategy: (batches, y) for strategy, y in scores.items()})
            panel.set_xscale("log")
            panel.set_xticks(batches, [f"{batch:,}" for batch in batches])
            panel.minorticks_off()
        report.figure("batch-sizes", "Scores by the size of the batch, with 95% bands", figure)
        report.table(
            "Macro F by the size of the batch",
            ["Tokens", *STRATEGIES, "uncertain − random"],
            [[f"{batch:,}", *self._macro_f(batch, balanced=False)] for batch in batches],
        )

    def write_balanced(self, report: Report) -> None:
        trials = self._trials(balanced=True)
        rows = ([seed, t.strategy, m, v] for seed, t, m, v in self._rows(trials))
        report.csv("balanced", ["seed", "strategy", "metric", "value"], rows)
        report.heading("Does selection skew the classes?")
        report.paragraph(
            "Here each strategy picks within each predicted class, and the classes share the "
            "batch as evenly as the pool allows. A gap that came from the class mix should shrink."
        )
        report.table(
            "Macro F with and without balancing",
            ["Selection", *STRATEGIES, "uncertain − random"],
            [
                ["as published", *self._macro_f(self.batch, balanced=False)],
                ["class-balanced", *self._macro_f(self.batch, balanced=True)],
            ],
        )
        self._mix(report, "balanced-class-mix", trials)

    def _scores_table(self, report: Report) -> None:
        rows = []
        for metric, name in METRICS.items():
            ours = [self._mean(trial, metric) for trial in self._trials()]
            theirs = published.SCORES[metric].values()
            rows.append([name, *(format(score, _digits(metric)) for score in (*ours, *theirs))])
        header = ["Metric", *STRATEGIES, *(f"Study: {strategy}" for strategy in STRATEGIES)]
        report.table("Ours beside the study's, which used another corpus", header, rows)

    def _scores_plot(self, report: Report) -> None:
        figure, [ours, theirs] = panels(["This run", "The study (another corpus)"], "", "%")
        names = [METRICS[metric] for metric in _PLOTTED]
        means = {t.strategy: [self._mean(t, metric) for metric in _PLOTTED] for t in self._trials()}
        draw_bars(ours, names, means)
        study = {s: [estimate([published.SCORES[m][s]]) for m in _PLOTTED] for s in STRATEGIES}
        draw_bars(theirs, names, study)
        for panel in (ours, theirs):
            panel.set_ylim(0, 100)
        report.figure("macro-scores", "Macro averages, with 95% intervals", figure)

    def _claims_table(self, report: Report) -> None:
        rows = []
        for metric, name in METRICS.items():
            row, theirs = [name], published.SCORES[metric]
            sign = -1 if metric == "brier" else 1
            for winner, loser in _CLAIMS:
                gap = self._gap(Trial(winner, self.batch), Trial(loser, self.batch), metric)
                claimed = sign * (theirs[winner] - theirs[loser]) > 0
                judged = verdict(Estimate(sign * gap.mean, gap.margin))
                row += [format(gap, f"+{_digits(metric)}"), judged if claimed else "not claimed"]
            rows.append(row)
        report.table(
            "Paired differences (a lower Brier score is better)",
            ["Metric", *(text for a, b in _CLAIMS for text in (f"{a} − {b}", f"“{a} wins”"))],
            rows,
        )

    def _mix(self, report: Report, name: str, trials: Sequence[Trial]) -> None:
        classes = self.table.classes
        counts = {t.strategy: np.array([seed[t].mix for seed in self.seeds]) for t in trials}
        rows = [
            [seed, strategy, label, count]
            for strategy, by_seed in counts.items()
            for seed, mix in enumerate(by_seed)
            for label, count in zip(classes, mix, strict=True)
        ]
        report.csv(name, ["seed", "strategy", "class", "tokens"], rows)
        shares = {s: [*map(estimate, 100 * mix.T / self.batch)] for s, mix in counts.items()}
        corpus = 100 * np.bincount(self.table.labels) / len(self.table.labels)
        names = ["none" if label == NO_CLASS else label for label in classes]
        report.table(
            "True classes of the batch, in %",
            ["Class", "Whole corpus", *shares],
            zip(names, corpus, *shares.values(), strict=True),
        )
        figure, [panel] = panels([f"Classes other than “{names[0]}”"], "", "% of the batch")
        draw_bars(panel, names[1:], {strategy: share[1:] for strategy, share in shares.items()})
        panel.tick_params("x", rotation=30)
        report.figure(name, "The same, with 95% intervals", figure)

    def _macro_f(self, batch: int, *, balanced: bool) -> list[object]:
        trials = {strategy: Trial(strategy, batch, balanced) for strategy in STRATEGIES}
        gap = self._gap(trials["uncertain"], trials["random"], "f_macro")
        return [*(self._mean(trial, "f_macro") for trial in trials.values()), f"{gap:+.2f}"]

    def _trials(self, *, balanced: bool = False) -> list[Trial]:
        return [Trial(strategy, self.batch, balanced) for strategy in STRATEGIES]

    def _rows(self, trials: Sequence[Trial]) -> list[tuple[int, Trial, str, float]]:
        return [
            (seed, trial, metric, outcomes[trial].scores[metric])
            for seed, outcomes in enumerate(self.seeds)
            for trial in trials
            for metric in METRICS
        ]

    def _values(self, trial: Trial, metric: str) -> list[float]:
        return [outcomes[trial].scores[metric] for outcomes in self.seeds]

    def _mean(self, trial: Trial, metric: str) -> Estimate:
        return estimate(self._values(trial, metric))

    def _gap(self, first: Trial, second: Trial, metric: str) -> Estimate:
        return paired_difference(self._values(first, metric), self._values(second, metric))


def _digits(metric: str) -> str:
    return ".4f" if metric == "brier" else ".2f"
