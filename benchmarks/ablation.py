"""What each part of the default strategy earns: projects with that part switched off.

It uses the quick n-gram learner and a quarter of the training patients for scoring, never the test
notes. Parts are switched off by patching, so that the product needs no option for each.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated
from unittest.mock import patch

import numpy as np
import typer

from cqaal.corpus import Document, score_spans, split_by_group
from cqaal.corpus.formats import read_corpus
from cqaal.planning.jobs import DEFAULT_STRATEGY
from cqaal.quality.votes import collect_votes
from cqaal.taggers import NGRAM_MODEL
from simulators.shared.cache import cached
from simulators.shared.runner import Runner
from simulators.shared.statistics import paired_difference
from simulators.team.project import SimulatedProject, reference_budget
from simulators.team.scenario import read_scenario

TEAMS = ("specialists", "cheap-expert", "cheap-careless", "decliner")
SHARES = (0.06, 0.16, 0.32)
LATER_SHARES = (0.6, 1.0)
WHOLE = "Nothing"

_PROJECT = "simulators.team.project"
_VALUE, _CHECKS = "cqaal.planning.strategies.value", "cqaal.planning.checks"

# For each part, the names to patch and their values.
WITHOUT: Mapping[str, Mapping[str, object]] = {
    WHOLE: {},
    "Label denoising": {f"{_PROJECT}.denoise": list},
    "The pre-annotation floor": {f"{_PROJECT}.DRAFT_FLOOR": 0.0},
    "The quality exponent (1 for 45)": {f"{m}.QUALITY_EXPONENT": 1.0 for m in (_VALUE, _CHECKS)},
    "The discount for what the batch covers": {
        "cqaal.planning.coverage._SECOND_READING": 1.0,
        "cqaal.planning.coverage._LATER_READING": 1.0,
    },
    "The bonus for longer notes": {f"{_VALUE}.LENGTH_BONUS": 0.0},
    "The model's uncertainty": {"cqaal.planning.pool_features.LEAST_UNCERTAINTY": 1000.0},
    "Agreement as evidence": {
        "cqaal.quality.work_history.collect_votes": lambda _, labels: collect_votes([], labels)
    },
    "Calibration after the first": {f"{_CHECKS}._HORIZON": 0, f"{_CHECKS}._HORIZON_GROWTH": 0},
    "Spot checks": {f"{_CHECKS}.SPOT_CHECK_EVERY": np.inf},
    "Mixing annotators": {f"{_VALUE}.MIXING": 0.0},
    "Skill by topic and label": {
        "cqaal.quality.skill_map.LOCAL_SPREAD": 0.0,
        "cqaal.quality.skill.LABEL_SPREAD": 1e-6,
    },
    "Forgetting old work": {
        "cqaal.quality.skill.HALF_LIFE": np.inf,
        "cqaal.quality.skill_map.DRIFT": 0.0,
    },
    "Weighing doubtful labels less": {"cqaal.quality.aggregation.WEIGHT_POWER": 0.0},
}


def cached_f1(run: tuple[Sequence[Document], str, str, int, Sequence[float]]) -> float:
    return cached("ablation", run, partial(final_f1, *run))


def final_f1(
    notes: Sequence[Document], without: str, team: str, seed: int, shares: Sequence[float]
) -> float:
    pool, scored = split_by_group(notes, (0.75, 0.25), seed)
    people = read_scenario(team).people(pool, seed)
    budget = reference_budget(pool, people, seed)
    project = SimulatedProject(pool, people, DEFAULT_STRATEGY, NGRAM_MODEL, seed)
    with ExitStack() as patches:
        for name, value in WITHOUT[without].items():
            patches.enter_context(patch(name, value))
        for share in shares:
            project.advance(share * budget)
        found = project.stage.learner.tag([note.text for note in scored])
    return score_spans((note.spans or () for note in scored), found).overall.f1


def main(
    data: Annotated[Path, typer.Option(help="The folder that holds train.jsonl.")],
    seeds: int = 10,
    full_spend: Annotated[bool, typer.Option(help="Go on to the reference's whole spend.")] = False,
    part: Annotated[list[str] | None, typer.Option(help="Only this row. May be repeated.")] = None,
) -> None:
    if unknown := set(part or ()) - WITHOUT.keys():
        raise typer.BadParameter(f"{min(unknown)!r} is not one of: {', '.join(WITHOUT)}")
    notes = read_corpus(data / "train.jsonl")
    shares = SHARES + LATER_SHARES if full_spend else SHARES
    print(f"| Switched off | {' | '.join(TEAMS)} | Change in F1 |\n{'|---' * (len(TEAMS) + 2)}|")
    scores = {}
    for without in (WHOLE, *part) if part else WITHOUT:
        runs = [(notes, without, team, seed, shares) for team in TEAMS for seed in range(seeds)]
        scores[without] = Runner().map(without, cached_f1, runs)
        means = np.reshape(scores[without], (len(TEAMS), seeds)).mean(axis=1)
        change = f"{paired_difference(scores[without], scores[WHOLE]):+.1f}"
        cells = [without, *(f"{mean:.1f}" for mean in means), "" if without == WHOLE else change]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
