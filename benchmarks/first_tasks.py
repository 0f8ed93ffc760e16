"""How many of a new project's first tasks come pre-marked, in a real Label Studio.

The project has the default rules, 12 trusted notes, and simulated annotators.
"""

from itertools import cycle
from pathlib import Path

import typer

from cqaal.corpus import Document, Spans, score_spans
from cqaal.corpus.formats import read_corpus
from cqaal.demo.corpus import DemoNotes
from cqaal.demo.simulation import workbenches
from cqaal.demo.stage import staged

TASKS = 100


def main(corpus: Path) -> None:
    notes = DemoNotes.of(read_corpus(corpus))
    true: list[Spans] = []
    shown: list[Spans] = []
    with staged(notes, "First tasks", print) as stage:
        benches = workbenches(stage)
        for person in cycle(stage.team):
            while len(true) < TASKS and (task := benches[person.name].next_task()):
                answer = notes.answer_to(task.text) or Document("", task.text, ())
                if answer.spans:
                    true.append(answer.spans)
                    shown.append(task.shown)
                benches[person.name].submit(task, *person.annotate(answer, task.shown))
                if len(true) % 10 == 0:  # people are slower than the worker
                    break
            if len(true) == TASKS:
                break
            stage.settled()
    score = score_spans(true, shown).overall
    print(f"Of {TASKS} tasks with entities, {sum(map(bool, shown))} came with marks.")
    print(f"The marks: precision {score.precision:.1f}, recall {score.recall:.1f}.")


if __name__ == "__main__":
    typer.run(main)
