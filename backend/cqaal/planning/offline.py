"""Getting a corpus file ready for a round, which a live project's store and worker do for it."""

import random
from collections.abc import Sequence
from dataclasses import replace

from cqaal.corpus import Document, Holdout
from cqaal.corpus.cutting import Cutter
from cqaal.corpus.holdout import with_relatives_set_aside
from cqaal.corpus.passages import labelled_parts
from cqaal.findings.components import Components
from cqaal.findings.extractor import Extractor
from cqaal.planning.assessment import Prices, money_spent
from cqaal.planning.expected_f1 import ExpectedF1, expected_f1
from cqaal.planning.jobs import Objective, PlanningInput, Policy
from cqaal.planning.reserve import reserve_for
from cqaal.planning.spending import Pool, Spending, forecast_spending, sample_of
from cqaal.planning.team import Team
from cqaal.quality.aggregation import training_examples
from cqaal.quality.denoising import denoise
from cqaal.sources.interface import is_model
from cqaal.taggers import NGRAM_MODEL, Tagger, train


def spelled_as_in(team: Team, notes: Sequence[Document]) -> list[Document]:
    """The notes with people's names as the team has them, since e-mail addresses ignore case."""
    spellings = {annotator.name.casefold(): annotator.name for annotator in team.annotators}

    def spelled(name: str) -> str:
        return spellings.get(name.casefold(), name)

    return [
        replace(
            note,
            annotations={spelled(name): spans for name, spans in note.annotations.items()},
            findings_by={spelled(name): each for name, each in note.findings_by.items()},
            seconds={spelled(name): seconds for name, seconds in note.seconds.items()},
            eligible=note.eligible and tuple(map(spelled, note.eligible)),
        )
        if note.annotations or note.eligible
        else note
        for note in notes
    ]


def without_held_out(team: Team, notes: Sequence[Document]) -> tuple[Team, list[Document]]:
    """The notes that may be planned and learned from. What the others cost stays spent."""
    notes = with_relatives_set_aside(notes)
    if team.budget is not None:
        spent = money_spent([note for note in notes if note.role], team)
        team = replace(team, budget=max(team.budget - spent, 0.0))
    return team, [note for note in notes if note.role is None]


def quick_learner(notes: Sequence[Document], seed: int) -> Tagger | None:
    """A tagger trained in moments on the labelled notes, or none until an entity is marked."""
    examples = training_examples(notes)
    if not any(example.spans for example in examples):
        return None
    examples = denoise(examples)
    components = Components.fit(examples, seed=seed)
    return Extractor(train(examples, NGRAM_MODEL, seed=seed), components)


def forecast_file(
    team: Team, notes: Sequence[Document], policy: Policy, *, passages: bool, gold_notes: int
) -> tuple[Spending, ExpectedF1 | None]:
    """What the rest of the budget will buy, if these notes go into a new project."""
    everything = spelled_as_in(team, labelled_parts(notes))
    scoring = [note for note in everything if note.role in (Holdout.EVALUATION, Holdout.GOLD)]
    team, usable = without_held_out(team, everything)
    done = PlanningInput([note for note in usable if note.is_labelled])
    left = None if team.budget is None else max(team.budget - money_spent(done.notes, team), 0)
    people = tuple(each for each in team.annotators if not is_model(each.name))
    team = replace(team, annotators=people, budget=left)
    begun = [replace(note, passages=()) for note in notes if note.passages and not note.role]
    waiting = [note for note in (*usable, *begun) if not note.is_labelled]
    sample = sample_of(random.Random(0).sample(waiting, len(waiting)))
    cuts = passages and policy.objective is Objective.MODEL
    cutter = Cutter.for_notes([*sample, *done.notes]) if cuts else Cutter(None)
    seconds = Prices(done).usual_seconds([note.text for note in sample])
    reserve = reserve_for(team, 0 if scoring else gold_notes, len(waiting), seconds)
    pool, learner = Pool(len(waiting), sample, cutter), quick_learner(done.notes, 0)
    spending = forecast_spending(done, pool, team, policy, reserve, learner)
    return spending, expected_f1(done, scoring, spending.hours)
