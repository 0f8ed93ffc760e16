"""One campaign, planned by the product's own round code and worked by simulated people."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from cqaal.campaign.jobs import DEFAULT_STRATEGY, Job, Policy, Situation, Work
from cqaal.campaign.planning import plan_round, survey_pool, training_examples
from cqaal.campaign.team import Team
from cqaal.corpus import Document, Spans, score_spans
from cqaal.routing import PUBLISHED
from cqaal.taggers import NGRAM_MODEL, Example, Tagger, train
from simulators.annotators import SimulatedAnnotator, usual_seconds

TRUSTED_NOTES = 12
REFERENCE_SHARE = 0.3  # of what the dearest annotator would charge for the whole pool


@dataclass(frozen=True, slots=True)
class Stage:
    """The state of a campaign after one round."""

    spent: float
    checking: float  # the part spent on calibration and second opinions
    tasks: dict[str, int]
    label_f1: float  # of the bought labels, against the truth
    note_ids: list[str]  # of the examples
    examples: list[Example]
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


class Campaign:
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
        # A strategy that draws notes at random has no use for the learner's doubts.
        self._blind = strategy in PUBLISHED and PUBLISHED[strategy].measure is None

    def run(self, totals: Sequence[float]) -> Iterator[Stage]:
        """One round for each running total of money."""
        stage = self._stage(None)
        survey = survey_pool(list(self._notes.values()), None) if self._blind else None
        for number, total in enumerate(totals):
            plan = plan_round(
                Situation(list(self._notes.values()), self._history),
                self._team,
                self._policy,
                spend=total - self._spent,
                learner=None if self._blind else stage.learner,
                survey=survey,
                seed=1000 * self._seed + number,
            )
            for job, shown in zip(plan.jobs, self._pre_annotations(plan.jobs, stage), strict=True):
                self._work(job, shown)
            stage = self._stage(stage.learner)
            yield stage

    def _work(self, job: Job, shown: Spans) -> None:
        person, note = self._people[job.annotator], self._notes[job.note_id]
        spans, seconds = person.annotate(self._answers[note.id], shown, self._tasks[person.name])
        price = person.terms.price(seconds)
        self._spent += price
        self._checking += price * note.is_labelled
        self._tasks[person.name] += 1
        self._history.append(Work(note.id, person.name, shown))
        self._notes[note.id] = replace(
            note,
            annotations={**note.annotations, person.name: spans},
            seconds={**note.seconds, person.name: seconds},
        )

    def _pre_annotations(self, jobs: Sequence[Job], stage: Stage) -> list[Spans]:
        """From the learner, or for a trusted note from a small model that never saw its answer."""
        notes = [self._notes[job.note_id] for job in jobs]
        shown = dict(zip(map(id, notes), stage.learner.tag([n.text for n in notes]), strict=True))
        trusted = list({note.id: note for note in notes if note.spans is not None}.values())
        for fold in filter(None, (trusted[::2], trusted[1::2])):
            texts = [note.text for note in fold]
            others = [example for example in stage.examples if example.text not in texts]
            found = train(others, NGRAM_MODEL).tag(texts) if others else [()] * len(fold)
            shown.update(zip(map(id, fold), found, strict=True))
        return [shown[id(note)] for note in notes]

    def _stage(self, previous: Tagger | None) -> Stage:
        notes = list(self._notes.values())
        examples = training_examples(notes, self._history)
        if self._policy.strategy != DEFAULT_STRATEGY:  # the others know nothing of weighing
            examples = [replace(example, weight=1.0) for example in examples]
        warm = None if self._model == NGRAM_MODEL else previous
        learner = train(examples, self._model, seed=self._seed, start_from=warm)
        labelled = [note for note in notes if note.is_labelled]
        bought = [
            (self._answers[note.id].spans or (), example.spans)
            for note, example in zip(labelled, examples, strict=True)
            if note.spans is None
        ]
        label_f1 = score_spans((a for a, _ in bought), (b for _, b in bought)).overall.f1
        ids, tasks = [note.id for note in labelled], dict(self._tasks)
        return Stage(self._spent, self._checking, tasks, label_f1, ids, examples, learner)
