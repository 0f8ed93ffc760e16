"""How the default strategy weighs what a note teaches against how well it would be labelled."""

from dataclasses import replace

import pytest

from cqaal.corpus import Document
from cqaal.planning.jobs import Policy
from cqaal.planning.round import plan_round
from cqaal.simulated_annotators import Errors
from tests.support.planning import CARELESS, Project, person, team_of

WORDS = 48


def note(name, new_words, **fields):
    """All are of one length. The more different words it has, the more it teaches."""
    words = [f"{name[0]}{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(new_words)]
    return Document(name, " ".join(words[n % new_words] for n in range(WORDS)), **fields)


def order_of(notes, other_errors):
    """Beside a faultless person, at the same price, works another."""
    project = Project(person("good", errors=Errors()), person("other", errors=other_errors))
    trusted = project.calibrated().inputs.notes[:12]
    inputs = replace(project.inputs, notes=[*trusted, *notes])
    jobs = plan_round(inputs, team_of("good", "other"), Policy()).jobs
    return [job.note_id for job in jobs if job.note_id in {each.id for each in notes}]


@pytest.mark.parametrize(("new_words", "first"), [(WORDS // 2, "easy"), (WORDS, "hard")])
def test_a_note_that_will_be_labelled_worse_comes_first_if_it_teaches_far_more(new_words, first):
    easy = note("easy", WORDS // 2, eligible=("good",))
    hard = note("hard", new_words, eligible=("other",))
    assert order_of([hard, easy], Errors(0.15, 0.05))[0] == first


@pytest.mark.parametrize(
    ("errors", "order"), [(Errors(), ["fresh"]), (CARELESS, ["labelled", "fresh"])]
)
def test_poor_labels_leave_most_of_a_note_to_be_learned_and_good_ones_none(errors, order):
    fresh, labelled = note("fresh", WORDS // 2), note("labelled", WORDS, annotations={"other": ()})
    assert order_of([fresh, labelled], errors) == order
