"""The report of a whole grid."""

from collections.abc import Sequence
from pathlib import Path

from cqaal.corpus.metrics import MATCHING_RULE
from cqaal.taggers import LEARNER
from simulators.ccks import claims, figures, tables
from simulators.ccks.experiment import Experiment, Run
from simulators.ccks.models import BERT, Setting
from simulators.ccks.outcomes import Outcomes
from simulators.shared.cache import fingerprint
from simulators.shared.report import Report

_STOPPING = {
    Setting.CONVERGED: "Each model keeps its best checkpoint on a validation part of its notes.",
    Setting.MATCHED: "Each labeller stops once it has the paper's F1 on a validation part of D. "
    "The learner keeps, in every round, the epochs that gave the paper's F1 on a part of L.",
}


def open_report(folder: Path, experiment: Experiment, seeds: int, *, invented: bool) -> Report:
    data, models, protocol = experiment.data, experiment.models, experiment.protocol
    warm = models.warm_epochs
    settings = {
        "Notes": f"{len(data.training):,} to split, {len(data.test):,} to test",
        "Seeds": seeds,
        "Rounds": f"{protocol.rounds} of k = {protocol.batch} notes",
        "Neighbours (a)": protocol.neighbours,
        "Costs": ", ".join(f"{cost:g}" for cost in protocol.costs),
        "Target F1": "none" if protocol.target_f1 is None else protocol.target_f1,
        "BERT": f"{models.bert or 'tiny, with random weights'}; "
        f"{models.configs[BERT].frozen_share:.0%} of its layers frozen",
        "Learner": f"{models.configs[LEARNER].model_config.hidden} units each way; "
        + "a converged one is "
        + (f"trained on for {warm:g} epochs a round" if warm else "trained anew each round"),
        "Matching": MATCHING_RULE,
    }
    notes = [[(n.text, n.spans, n.group) for n in part] for part in (data.training, data.test)]
    title = "Cost-quality adaptive active learning"
    return Report(folder, title, data=fingerprint(notes), invented=invented, settings=settings)


def write_protocol(report: Report, experiment: Experiment, runs: Sequence[Run]) -> list[Outcomes]:
    data, target = experiment.data, experiment.protocol.target_f1
    tables.write_results(report, runs, data.labels)
    report.paragraph(
        "The labellers are models, as in the paper (Cai, Zhou and Zheng, arXiv 2008.12548). Its "
        "figures come from the official CCKS-2017 test set. On any other, compare the order of "
        "the strategies with the paper's, and not the size of the scores."
    )
    report.heading("The split")
    tables.write_entities(report, data, len({run.cell.seed for run in runs}))
    settings = [
        Outcomes(setting, own, data)
        for setting in Setting
        if (own := [run for run in runs if run.cell.setting is setting])
    ]
    for outcomes in settings:
        report.heading(f"The {outcomes.setting} setting")
        report.paragraph(f"{_STOPPING[outcomes.setting]} Seeds: {len(outcomes.runs)}.")
        tables.write_labellers(report, outcomes)
        tables.write_first_learner(report, outcomes)
        if target is not None:
            tables.write_target(report, outcomes, target)
        tables.write_strategies(report, outcomes)
        claims.write_claims(report, outcomes)
        tables.write_shares(report, outcomes)
        figures.write_rounds(report, outcomes)
        figures.write_costs(report, outcomes)
    return settings
