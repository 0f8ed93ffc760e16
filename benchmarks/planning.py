"""The time and memory of planning on a large pool of invented notes, with a large team."""

import resource
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, TypeVar

import typer

from cqaal.corpus import Document, Span
from cqaal.corpus.invented import LABELS, invented_notes
from cqaal.planning.jobs import Objective, PlanningInput, Policy
from cqaal.planning.pool_features import extract_features
from cqaal.planning.round import plan_round
from cqaal.planning.team import Annotator, Team
from cqaal.quality.aggregation import training_examples
from cqaal.quality.work import Work
from cqaal.simulated_annotators import Errors, SimulatedAnnotator
from cqaal.taggers import NGRAM_MODEL, Example, train

T = TypeVar("T")

PEOPLE, TASKS_EACH, TRUSTED = 50, 20, 50


def long_notes(count: int) -> Iterator[Document]:
    """Three invented notes in one, which makes about 250 characters."""
    parts = invented_notes(10_000)
    for number in range(count):
        text, spans = "", list[Span]()
        for stride in (1, 7, 31):
            part = parts[(number * stride + number // len(parts) * stride**2) % len(parts)]
            spans += [Span(a + len(text), b + len(text), c) for a, b, c in part.spans or ()]
            text += part.text
        answered = number < TRUSTED + PEOPLE * TASKS_EACH
        yield Document(str(number), text, tuple(spans) if answered else None)


def project(count: int) -> tuple[PlanningInput, Team]:
    people = [
        SimulatedAnnotator(Annotator(f"p{n}", 40 + n), LABELS, Errors(0.1 - n / 600, 0.02))
        for n in range(PEOPLE)
    ]
    notes, history = list(long_notes(count)), []
    for number in range(TRUSTED, TRUSTED + PEOPLE * TASKS_EACH):
        person, note = people[number % PEOPLE], notes[number]
        spans, seconds = person.annotate(note)
        notes[number] = replace(
            note, spans=None, annotations={person.name: spans}, seconds={person.name: seconds}
        )
        history.append(Work(note.id, person.name))
    return PlanningInput(notes, history), Team(tuple(person.terms for person in people))


def timed(name: str, work: Callable[[], T]) -> T:
    started = time.process_time()
    result = work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{name:44}{time.process_time() - started:6.1f} CPU s, peak {peak:.2f} GiB", flush=True)
    return result


def main(notes: Annotated[int, typer.Option(min=2000)] = 100_000) -> None:
    inputs, team = project(notes)
    characters = sum(len(note.text) for note in inputs.notes)
    print(f"{notes:,} notes of {characters / notes:.0f} characters, {PEOPLE} annotators")
    learner = train([Example(n.text, n.spans or ()) for n in inputs.notes[:TRUSTED]], NGRAM_MODEL)
    features = timed("Pool features", lambda: extract_features(inputs.notes, learner))
    plan = partial(plan_round, inputs, team, learner=learner, features=features)
    timed("Top up 5 jobs", lambda: plan(Policy(), max_jobs=5, short_queues=True))
    timed("Plan 1,000 jobs", lambda: plan(Policy(), max_jobs=1000))
    corpus = Policy(objective=Objective.CORPUS)
    timed("Plan 1,000 jobs for a corpus", lambda: plan(corpus, max_jobs=1000, spend=notes))
    timed("Plan 1,000 jobs by the paper's rule", lambda: plan(Policy("cqaal"), max_jobs=1000))
    timed("Weigh the labels", lambda: training_examples(inputs.notes, inputs.history))


if __name__ == "__main__":
    typer.run(main)
