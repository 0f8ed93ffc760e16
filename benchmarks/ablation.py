"""What each part of the default strategy earns: projects with that part switched off.

It uses the quick n-gram learner and a fifth of the training patients for scoring, never the test
notes. Parts are switched off by patching, so that the product needs no option for each.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated
from unittest.mock import patch

import numpy as np
import typer

from cqaal.corpus import Document, score_spans, split_by_group
from cqaal.corpus.formats import read_corpus
from cqaal.planning.context import PlanningContext
from cqaal.planning.estimates import Estimates
from cqaal.planning.jobs import DEFAULT_STRATEGY
from cqaal.quality.arrays import Integers
from cqaal.quality.votes import collect_votes
from cqaal.simulated_annotators import SimulatedAnnotator
from cqaal.taggers import NGRAM_MODEL
from simulators.shared.cache import cached
from simulators.shared.runner import Runner
from simulators.shared.statistics import paired_difference
from simulators.team.methods import METHODS
from simulators.team.project import SimulatedProject, baseline_budget
from simulators.team.scenario import read_scenario

TEAMS = ("specialists", "cheap-careless", "decliner", "students")
SHARES = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 1.0)
WHOLE, TRUE_SKILLS = "nothing", "true-skills"

_SPOILED_ANYWAY = 0.3  # of the random slips: the rest fall on entities that came rightly marked

# For each part, the names to patch and their values.
WITHOUT: Mapping[str, Mapping[str, object]] = {
    WHOLE: {},
    "denoising": {"simulators.team.project.denoise": list},
    "habits": {"cqaal.quality.denoising.without_habits": list},
    "coverage": {
        "cqaal.planning.coverage._SECOND_READING": 1.0,
        "cqaal.planning.coverage._LATER_READING": 1.0,
    },
    "length": {"cqaal.planning.strategies.value.LENGTH_BONUS": 0.0},
    "uncertainty": {"cqaal.planning.pool_features.LEAST_UNCERTAINTY": 1000.0},
    "agreement": {
        "cqaal.quality.work_history.collect_votes": lambda _, labels, __: collect_votes([], labels)
    },
    "forgetting": {"cqaal.quality.skill.HALF_LIFE": np.inf, "cqaal.quality.skill_map.DRIFT": 0.0},
    "neighbours": {
        "cqaal.quality.skill_map.LOCAL_SPREAD": 0.0,
        "cqaal.quality.skill.LABEL_SPREAD": 1e-6,
    },
    TRUE_SKILLS: {},  # in place of the estimates: the most that they could earn
}

Run = tuple[Sequence[Document], str, str, int, Sequence[float]]


def true_f1(person: SimulatedAnnotator, note: Document) -> float:
    at_home = (note.parent or note.id) in person.home_ground
    is_own = [at_home or span.label in person.specialties for span in note.spans or ()] or [at_home]
    rate = float(np.where(is_own, person.specialty_errors, 1).mean())
    rate *= person.habitual + (1 - person.habitual) * _SPOILED_ANYWAY
    errors = person.errors
    lost, added = (
        rate * (e + errors.mistyped + errors.misbounded) for e in (errors.missed, errors.spurious)
    )
    return 2 * (1 - lost) / (2 - lost + added)


def with_true_skills(
    project: SimulatedProject, people: Sequence[SimulatedAnnotator]
) -> Callable[[PlanningContext, Integers], Estimates]:
    estimate = PlanningContext.estimate
    truths = map(project.truth, project.notes.values())
    skills = {note.id: [true_f1(person, note) for person in people] for note in truths}

    def knowing(context: PlanningContext, notes: Integers) -> Estimates:
        usual = estimate(context, notes)
        quality = np.reshape([skills[context.notes[n].id] for n in notes], usual.quality.shape)
        return replace(usual, quality=quality, spread=0 * quality, ease=0 * usual.ease)

    return knowing


def cached_scores(run: Run) -> list[float]:
    return cached("ablation-projects", run, partial(scores, *run))


def scores(
    notes: Sequence[Document], without: str, team: str, seed: int, shares: Sequence[float]
) -> list[float]:
    """The tagger's mean F1 over the last three fits, and the F1 of the labels bought."""
    pool, scored = split_by_group(notes, (0.8, 0.2), seed)
    people = read_scenario(team).people(pool, seed)
    budget = baseline_budget(pool, people, seed)
    project = SimulatedProject(pool, people, METHODS[DEFAULT_STRATEGY], NGRAM_MODEL, budget, seed)
    with ExitStack() as patches:
        for name, value in WITHOUT[without].items():
            patches.enter_context(patch(name, value))
        if without == TRUE_SKILLS:
            knowing = with_true_skills(project, people)
            patches.enter_context(patch.object(PlanningContext, "estimate", knowing))
        stages = [project.advance(share * budget) for share in shares]
    answers, texts = [note.spans or () for note in scored], [note.text for note in scored]
    f1 = [score_spans(answers, stage.learner.tag(texts)).overall.f1 for stage in stages[-3:]]
    return [float(np.mean(f1)), stages[-1].label_f1]


def main(
    data: Annotated[Path, typer.Option(help="The folder that holds train.jsonl.")],
    seeds: int = 5,
    up_to: Annotated[float, typer.Option(help="The share of the baseline's spend.")] = 0.4,
    part: Annotated[list[str] | None, typer.Option(help="Only this row. May be repeated.")] = None,
    team: Annotated[list[str] | None, typer.Option(help="May be repeated.")] = None,
) -> None:
    if unknown := set(part or ()) - WITHOUT.keys():
        raise typer.BadParameter(f"{min(unknown)!r} is not one of: {', '.join(WITHOUT)}")
    notes, shares = read_corpus(data / "train.jsonl"), [s for s in SHARES if s <= up_to]
    print("| Switched off | Tagger's F1 | Change | Labels' F1 | Change |\n|---|--:|--:|--:|--:|")
    found = {}
    for without in (WHOLE, *part) if part else WITHOUT:
        runs = [(notes, without, t, seed, shares) for t in team or TEAMS for seed in range(seeds)]
        found[without] = np.array(Runner().map(without, cached_scores, runs)).T
        cells = [without]
        for own, whole in zip(found[without], found[WHOLE], strict=True):
            change = "" if without == WHOLE else f"{paired_difference(own, whole):+.2f}"
            cells += [f"{own.mean():.2f}", change]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
