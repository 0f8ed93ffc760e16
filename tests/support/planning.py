"""Invented notes, simulated people, and a project that they work in, for tests of planning."""

from collections import Counter
from dataclasses import replace
from functools import cache

from cqaal.corpus.invented import LABELS, invented_notes
from cqaal.planning.assessment import assess_team
from cqaal.planning.jobs import PlanningInput, Policy, Purpose
from cqaal.planning.pool_features import extract_features
from cqaal.planning.round import plan_round
from cqaal.planning.team import Annotator, Team
from cqaal.quality.work import Work
from cqaal.simulated_annotators import Errors, SimulatedAnnotator
from cqaal.taggers import NGRAM_MODEL, Example, train

CAREFUL, CARELESS = Errors(0.01, 0.01), Errors(0.3, 0.1, 0.1, 0.2)


@cache
def answers(count=150):
    return tuple(invented_notes(count))


@cache
def learner():
    return train([Example(n.text, n.spans) for n in invented_notes(12, seed=7)], NGRAM_MODEL)


@cache
def features():
    return extract_features(answers(), learner())


def notes_with(trusted=0, count=150):
    return [n if i < trusted else replace(n, spans=None) for i, n in enumerate(answers(count))]


def person(name, rate=60, errors=CAREFUL, **traits):
    return SimulatedAnnotator(Annotator(name, rate), LABELS, errors, **traits)


def team_of(*names, **terms):
    return Team(tuple(Annotator(name, **{"per_task": 1} | terms) for name in names))


def labelling(plan):
    """How many new notes each person got."""
    return Counter(job.annotator for job in plan.jobs if job.purpose is Purpose.LABEL)


class Project:
    def __init__(self, *people, trusted=12, corpus=None):
        self.people = {each.name: each for each in people}
        self.team = Team(tuple(each.terms for each in people))
        self.answers = {note.id: note for note in corpus or answers()}
        self.ids = list(self.answers)
        self.notes = self.answers | {
            i: replace(self.answers[i], spans=None) for i in self.ids[trusted:]
        }
        self.history, self.queued, self.done = [], [], []

    @property
    def inputs(self):
        return PlanningInput(list(self.notes.values()), self.history, self.queued)

    def work(self, name, *note_ids, shown=()):
        for note_id in note_ids:
            tasks = sum(work.annotator == name for work in self.history)
            spans, seconds = self.people[name].annotate(self.answers[note_id], shown, tasks)
            note = self.notes[note_id]
            self.notes[note_id] = replace(
                note,
                annotations={**note.annotations, name: spans},
                seconds={**note.seconds, name: seconds},
            )
            self.history.append(Work(note_id, name, shown))
        return self

    def calibrated(self, count=12):
        for name in self.people:
            self.work(name, *self.ids[:count])
        return self

    def plan(self, policy=None, capacity=None, **limits):
        people = [replace(p, capacity=(capacity or {}).get(p.name)) for p in self.team.annotators]
        team = replace(self.team, annotators=tuple(people))
        known = {"learner": learner(), "features": features()}
        return plan_round(self.inputs, team, policy or Policy(), **known, **limits)

    def carry_out(self, plan):
        for job in plan.jobs:
            self.work(job.annotator, job.note_id)
        self.done += plan.jobs

    def assessed(self):
        return {each.name: each for each in assess_team(self.inputs, self.team)}
