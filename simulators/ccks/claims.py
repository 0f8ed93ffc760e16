"""The paper's claims, each as a paired difference that it says is positive."""

from collections.abc import Iterator
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from simulators.ccks.experiment import STRATEGIES
from simulators.ccks.outcomes import Outcomes, percent, score_of
from simulators.ccks.published import OVERALL
from simulators.shared.report import Report
from simulators.shared.statistics import Estimate, estimate, paired_difference, verdict

_LEADERS = {"treatment": "aq", "body": "aq", "symptom": "cqaal", "exam": "cqaal"}


class Claim(NamedTuple):
    statement: str
    measure: str
    advantage: Estimate


def write_claims(report: Report, outcomes: Outcomes) -> None:
    rows = [[*texts, f"{gap:+.2f}", verdict(gap)] for *texts, gap in claims(outcomes)]
    report.table("The paper's claims", ["Claim", "Measure", "Difference", "Verdict"], rows)
    gaps = {(a, b): f"{_gap(outcomes, a, b):+.2f}" for a, b in combinations(STRATEGIES, 2)}
    report.table(
        "Paired differences in mean F1: the row less the column",
        ["Strategy", *(strategy.upper() for strategy in STRATEGIES[1:])],
        [[a.upper(), *(gaps.get((a, b), "") for b in STRATEGIES[1:])] for a in STRATEGIES[:-1]],
    )


def claims(outcomes: Outcomes) -> Iterator[Claim]:
    yield _lead(outcomes, "CQAAL has the best mean F1", "cqaal", OVERALL)
    saving = paired_difference(outcomes.mean_costs("aq"), outcomes.mean_costs("cqaal"))
    yield Claim("CQAAL costs less than AQ", "AQ − CQAAL, a round", saving)
    yield Claim("CQAAL beats CEAL in most rounds", "% won − % lost", _rounds_won(outcomes))
    yield Claim("AQ beats RQ", "AQ − RQ", _gap(outcomes, "aq", "rq"))
    yield Claim("AC beats RC", "AC − RC", _gap(outcomes, "ac", "rc"))
    for label, leader in _LEADERS.items():
        if label in outcomes.labels:
            yield _lead(outcomes, f"{leader.upper()} leads on {label}", leader, label)
    if "exam" in outcomes.labels:
        statement = "The second-best labeller is the best on exam"
        yield Claim(statement, "its F1 − the better other's", _runner_up_on_exam(outcomes))


def _gap(outcomes: Outcomes, first: str, second: str, label: str = OVERALL) -> Estimate:
    return paired_difference(*(outcomes.mean_scores(name, label) for name in (first, second)))


def _lead(outcomes: Outcomes, statement: str, leader: str, label: str) -> Claim:
    rivals = [strategy for strategy in STRATEGIES if strategy != leader]
    rival = max(rivals, key=lambda strategy: fmean(outcomes.mean_scores(strategy, label)))
    measure = f"{leader.upper()} − {rival.upper()}, its best rival"
    return Claim(statement, measure, _gap(outcomes, leader, rival, label))


def _rounds_won(outcomes: Outcomes) -> Estimate:
    balances = []
    for runs in zip(outcomes.paid_rounds("cqaal"), outcomes.paid_rounds("ceal"), strict=True):
        gaps = [a.scores.overall.f1 - b.scores.overall.f1 for a, b in zip(*runs, strict=False)]
        balances.append(percent([gap > 0 for gap in gaps]) - percent([gap < 0 for gap in gaps]))
    return estimate(balances)


def _runner_up_on_exam(outcomes: Outcomes) -> Estimate:
    gaps = []
    for run in outcomes.runs:
        ranked = sorted(run.team.labellers, key=lambda labeller: labeller.scores.overall.f1)
        worst, second, best = (score_of(labeller.scores, "exam").f1 for labeller in ranked)
        gaps.append(second - max(worst, best))
    return estimate(gaps)
