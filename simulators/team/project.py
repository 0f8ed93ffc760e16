"""One project, planned by the product's own round code and worked by simulated people."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from cqaal.corpus import Document, Spans, score_spans
from cqaal.domain.pre_annotation import Display, PreAnnotation, pre_annotate
from cqaal.domain.text import digest_of
from cqaal.planning.jobs import DEFAULT_STRATEGY, DRAFT_FLOOR, Job, PlanningInput, Policy
from cqaal.planning.pool_features import PoolFeatures, extract_features
from cqaal.planning.round import plan_round
from cqaal.planning.strategies import strategy_named
from cqaal.planning.team import Team
from cqaal.quality.aggregation import training_examples
from cqaal.quality.denoising import denoise
from cqaal.quality.work import Work
from cqaal.simulated_annotators import SimulatedAnnotator, usual_seconds
from cqaal.taggers import NGRAM_MODEL, Example, Tagger, train

TRUSTED_NOTES = 12
REFERENCE_SHARE = 0.3  # of what the dearest annotator would charge for the whole pool
_FOLD_EXAMPLES = 150


class Done(NamedTuple):
    note_id: str
    annotator: str
    shown: Spans
    spans: Spans
    seconds: float


@dataclass(frozen=True, slots=True)
class Stage:
    """The state of a project after one round."""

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


def reference_budget(
    answers: Sequence[Document], people: Sequence[SimulatedAnnotator], seed: int
) -> float:
    notes = zip(answers, starting_point(answers, seed), strict=True)
    times = [usual_seconds(len(a.text), len(a.spans or ())) for a, n in notes if n.spans is None]
    bills = (sum(p.terms.price(p.pace * seconds) for seconds in times) for p in people)
    return REFERENCE_SHARE * max(bills)


class SimulatedProject:
    """Only the simulated people see the answers. The planner and the learner get their work."""

    def __init__(
        self,
        answers: Sequence[Document],
        people: Sequence[SimulatedAnnotator],
        strategy: str,
        model: str,
        seed: int,
    ) -> None:
        self._answers = {note.id: note for note in answers}
        self._people = {person.name: person for person in people}
        self._team = Team(tuple(person.terms for person in people))
        self._policy, self._model, self._seed = Policy(strategy), model, seed
        self._notes = {note.id: note for note in starting_point(answers, seed)}
        self._history: list[Work] = []
        self._tasks = Counter[str]()
        self._spent = self._checking = 0.0
        self._stage: Stage | None = None
        self._previous: Tagger | None = None
        # A strategy that draws notes at random has no use for the learner's uncertainty.
        self._blind = not strategy_named(strategy).uses_the_learner

    @property
    def stage(self) -> Stage:
        if self._stage is None:
            self._stage = self._retrained()
        return self._stage

    def advance(self, total: float) -> list[Done]:
        """Plan and work one round, which brings the money spent to about this total."""
        notes = list(self._notes.values())
        plan = plan_round(
            PlanningInput(notes, self._history),
            self._team,
            self._policy,
            spend=total - self._spent,
            learner=None if self._blind else self.stage.learner,
            features=self._plain_features if self._blind else None,
            seed=100_000 * self._seed + len(self._history),
        )
        tasks = self._tasks.copy()
        work = []
        for job, shown in zip(plan.jobs, self._pre_annotations(plan.jobs), strict=True):
            name, answer = job.annotator, self._answers[job.note_id]
            spans, seconds = self._people[name].annotate(answer, shown, tasks[name])
            tasks[name] += 1
            work.append(Done(job.note_id, name, shown, spans, seconds))
        self.record(work)
        return work

    def record(self, work: Sequence[Done]) -> None:
        """Take in a round's work, be it fresh or from an earlier run."""
        if self._model != NGRAM_MODEL:  # the networks go on from their last weights
            self._previous = self.stage.learner
        self._stage = None
        for note_id, name, shown, spans, seconds in work:
            note, price = self._notes[note_id], self._people[name].terms.price(seconds)
            self._spent += price
            self._checking += price * note.is_labelled
            self._tasks[name] += 1
            self._history.append(Work(note_id, name, shown))
            self._notes[note_id] = replace(
                note,
                annotations={**note.annotations, name: spans},
                seconds={**note.seconds, name: seconds},
            )

    @cached_property
    def _plain_features(self) -> PoolFeatures:
        return extract_features(list(self._notes.values()), None)

    def _pre_annotations(self, jobs: Sequence[Job]) -> list[Spans]:
        """Unlike the server, it fits out-of-fold models only for this round's trusted notes."""
        texts = {job.note_id: self._notes[job.note_id].text for job in jobs}
        trusted = [text for key, text in texts.items() if self._notes[key].spans is not None]
        folds = 1 if 4 * len(trusted) <= len(self.stage.examples) else 2
        out_of_fold: dict[str, PreAnnotation] = {}
        for unseen in filter(None, (trusted[start::folds] for start in range(folds))):
            others = [e for e in self.stage.examples if e.text not in unseen][:_FOLD_EXAMPLES]
            made = pre_annotate(unseen, train(others, NGRAM_MODEL) if others else None)
            out_of_fold |= zip(map(digest_of, unseen), made, strict=True)
        asked = [texts[job.note_id] for job in jobs]
        made = pre_annotate(asked, self.stage.learner, out_of_fold=out_of_fold)
        # The baselines show every pre-annotation.
        display = Display(DRAFT_FLOOR if self._policy.strategy == DEFAULT_STRATEGY else 0.0)
        return [display.shown(*pair).spans for pair in zip(asked, made, strict=True)]

    def _retrained(self) -> Stage:
        notes = list(self._notes.values())
        examples = training_examples(notes, self._history)
        if self._policy.strategy == DEFAULT_STRATEGY:
            taught = denoise(examples)
        else:  # the others take every label as it comes
            taught = examples = [replace(example, weight=1.0) for example in examples]
        learner = train(taught, self._model, seed=self._seed, start_from=self._previous)
        labelled = [note for note in notes if note.is_labelled]
        bought = [
            (self._answers[note.id].spans or (), example.spans)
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
