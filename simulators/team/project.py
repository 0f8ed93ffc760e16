"""One project, run by the server's own rules and worked by simulated people."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from cqaal.corpus import Document, Spans, score_spans
from cqaal.corpus.cutting import Cutter
from cqaal.corpus.passages import passage_of, range_of
from cqaal.domain.assignments import Assignment
from cqaal.domain.commitments import within_budget
from cqaal.domain.options import Options
from cqaal.domain.text import digest_of
from cqaal.planning.jobs import PlanningInput
from cqaal.planning.pool_features import PoolFeatures, extract_features
from cqaal.planning.strategies import strategy_named
from cqaal.planning.top_up import SHORTLIST, priorities, room_in_queue, scoring_stage, top_up
from cqaal.quality.aggregation import training_examples
from cqaal.quality.denoising import denoise
from cqaal.quality.work import Work
from cqaal.simulated_annotators import SimulatedAnnotator, usual_seconds
from cqaal.taggers import Example, Tagger
from simulators.team.methods import Method
from simulators.team.models import Models

TRUSTED_NOTES = 12
BASELINE_SHARE = 0.3  # of what the dearest annotator would charge for the whole pool
_QUEUE = Options().queue_length
_NO_CLOCK = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Stage:
    """The state of a project at one fit."""

    spent: float
    checking: float  # the part spent on calibration and second opinions
    tasks: dict[str, int]
    label_f1: float  # of the bought labels, against the truth
    note_ids: list[str]  # of the examples
    examples: Sequence[Example]
    corrections: dict[str, Spans]  # by id: the spans learned instead, after denoising
    learner: Tagger


def starting_point(answers: Sequence[Document], seed: int) -> list[Document]:
    """The notes as a live project would have them: a few trusted, and the other answers hidden."""
    trusted = {note.id for note in random.Random(seed).sample(answers, TRUSTED_NOTES)}
    return [Document(n.id, n.text, n.spans if n.id in trusted else None) for n in answers]


def baseline_budget(
    answers: Sequence[Document], people: Sequence[SimulatedAnnotator], seed: int
) -> float:
    notes = zip(answers, starting_point(answers, seed), strict=True)
    times = [usual_seconds(answer) for answer, note in notes if note.spans is None]
    bills = (sum(p.terms.price(p.pace * seconds) for seconds in times) for p in people)
    return BASELINE_SHARE * max(bills)


class SimulatedProject:
    """Only the simulated people see the answers. The planner and the learner get their work."""

    def __init__(
        self,
        answers: Sequence[Document],
        people: Sequence[SimulatedAnnotator],
        method: Method,
        model: str,
        budget: float,
        seed: int,
    ) -> None:
        self._answers = {note.id: note for note in answers}
        self._people = {person.name: person for person in people}
        self._team = [person.terms for person in people]
        self._method, self._budget, self._seed = method, budget, seed
        self._policy = method.policy(len(people))
        notes = starting_point(answers, seed)
        notes = Cutter.for_notes(notes).cut_all(notes) if method.cuts else notes
        self.notes = {note.id: note for note in notes}
        self._ids = list(self.notes)
        self._keys = {note_id: key for key, note_id in enumerate(self._ids)}
        self.history: list[Work] = []
        self._queued: list[Assignment] = []
        self._tasks = Counter[str]()
        self._spent = self._checking = 0.0
        self._models = Models(model, [note.text for note in answers], seed)
        self._features: PoolFeatures | None = None
        self._ranked = sorted(self._ids, key=lambda key: digest_of(self.notes[key].text))
        self._ranked_at: int | None = None
        self.stage = self._retrained()

    def truth(self, note: Document) -> Document:
        if note.parent is None:
            return self._answers[note.id]
        return passage_of(self._answers[note.parent], *range_of(note))

    def advance(self, total: float) -> Stage:
        """Top up the queues and work them until this much is spent, and then fit again."""
        while self._spent < total:
            self._top_up()
            if not self._queued:
                break
            self._work(total)
        self.stage = self._retrained()
        return self.stage

    def _top_up(self) -> None:
        held = Counter(each.annotator for each in self._queued)
        free_slots = {p.name: room_in_queue(p, _QUEUE, held[p.name]) for p in self._team}
        if not any(free_slots.values()):
            return
        inputs = self._inputs()
        money = self._budget - self._spent - math.fsum(job.estimated_cost for job in inputs.queued)
        plan = top_up(
            inputs,
            self._team,
            self._policy,
            free_slots=free_slots,
            money=money,
            features=self._features_of(inputs.notes),
            seed=100_000 * self._seed + len(self.history),
        )
        planned = [
            Assignment(
                note_key=self._keys[job.note_id],
                annotator=job.annotator,
                purpose=job.purpose,
                round=0,
                estimated_cost=job.estimated_cost,
                reason=job.reason,
                created=_NO_CLOCK,
            )
            for job in plan.jobs
        ]
        self._queued += within_budget(planned, self._queued, self._team, self._budget, self._spent)

    def _inputs(self) -> PlanningInput:
        queued = [each.job(self._ids[each.note_key]) for each in self._queued]
        taken = {key: note for key, note in self.notes.items() if note.is_labelled}
        taken |= {job.note_id: self.notes[job.note_id] for job in queued}
        reused = {note.text for note in taken.values() if note.parent}
        others = (self.notes[key] for key in self._ranked if key not in taken)
        waiting = [note for note in others if note.parent is None or note.text not in reused]
        notes = [*taken.values(), *waiting[:SHORTLIST]]
        return PlanningInput(notes, self.history, queued, unseen=len(waiting[SHORTLIST:]))

    def _features_of(self, notes: Sequence[Document]) -> PoolFeatures:
        learner = self.stage.learner if self._is_active else None
        if self._features is None:
            self._features = extract_features(notes, learner)
        self._features = self._features.of(notes, learner)
        return self._features

    @property
    def _is_active(self) -> bool:
        return strategy_named(self._policy.strategy).uses_the_learner

    def _work(self, total: float) -> None:
        """Everyone does the first half of a full queue, task by task."""
        places, due = Counter[str](), []
        for each in self._queued:
            places[each.annotator] += 1
            if places[each.annotator] <= _QUEUE // 2:
                due.append((places[each.annotator], each))
        turns = [each for _, each in sorted(due, key=lambda pair: pair[0])]
        notes = [self.notes[self._ids[each.note_key]] for each in turns]
        for each, note, shown in zip(turns, notes, self._models.shown(notes), strict=True):
            if self._spent < total:
                self._queued.remove(each)
                self._submit(self._people[each.annotator], self.notes[note.id], shown)

    def _submit(self, person: SimulatedAnnotator, note: Document, shown: Spans) -> None:
        spans, seconds = person.annotate(self.truth(note), shown, self._tasks[person.name])
        price = person.terms.price(seconds)
        self._spent += price
        self._checking += price * note.is_labelled
        self._tasks[person.name] += 1
        self.history.append(Work(note.id, person.name, shown))
        self.notes[note.id] = replace(
            note,
            annotations={**note.annotations, person.name: spans},
            seconds={**note.seconds, person.name: seconds},
        )

    def _retrained(self) -> Stage:
        labelled = [note for note in self.notes.values() if note.is_labelled]
        examples = training_examples(labelled, self.history)
        taught = denoise(examples) if self._method.corrects else examples
        learner = self._models.fit(labelled, examples, taught)
        if self._is_active:
            self._features = None
        self._rank(learner, len(labelled))
        bought = [
            (self.truth(note).spans or (), example.spans)
            for note, example in zip(labelled, examples, strict=True)
            if note.spans is None
        ]
        label_f1 = score_spans((a for a, _ in bought), (b for _, b in bought)).overall.f1
        ids, tasks = [note.id for note in labelled], dict(self._tasks)
        pairs = zip(ids, examples, taught, strict=True)
        corrections = {key: new.spans for key, old, new in pairs if new.spans != old.spans}
        return Stage(
            self._spent, self._checking, tasks, label_f1, ids, examples, corrections, learner
        )

    def _rank(self, learner: Tagger, labelled: int) -> None:
        if len(self._ids) - labelled > SHORTLIST and scoring_stage(labelled) != self._ranked_at:
            self._ranked_at = scoring_stage(labelled)
            texts = [note.text for note in self.notes.values()]
            chance = np.random.default_rng([self._seed, labelled])
            ranks = np.array(priorities(self._policy.strategy, learner, texts, chance))
            self._ranked = [self._ids[key] for key in np.argsort(-ranks, kind="stable")]
