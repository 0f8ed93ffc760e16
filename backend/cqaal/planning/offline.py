"""Getting a corpus file ready for a round, which a live project's store and worker do for it."""

from collections.abc import Sequence
from dataclasses import replace

from cqaal.corpus import Document
from cqaal.corpus.holdout import with_relatives_set_aside
from cqaal.findings.components import Components
from cqaal.findings.extractor import Extractor
from cqaal.planning.assessment import money_spent
from cqaal.planning.team import Team
from cqaal.quality.aggregation import training_examples
from cqaal.quality.denoising import denoise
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
