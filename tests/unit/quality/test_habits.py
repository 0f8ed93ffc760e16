from dataclasses import replace

import pytest

from cqaal.corpus import Span
from cqaal.quality.aggregation import Labelling
from cqaal.quality.habits import without_habits

TEXT = "Has chest pain at rest."
PAIN = Span(4, 14, "symptom")


def by(author, *spans, times=1, **traits):
    return [Labelling(TEXT, spans, author=author, **traits)] * times


COLLEAGUES = [*by("a", PAIN, times=2), *by("b", PAIN)]


@pytest.mark.parametrize("others", [COLLEAGUES, by(None, PAIN, times=3)], ids=["two", "trusted"])
@pytest.mark.parametrize(
    "habit",
    [(), (PAIN._replace(label="disease"),), (PAIN._replace(start=10),)],
    ids=["missed", "mistyped", "cut short"],
)
def test_a_few_marks_by_others_outvote_one_persons_fifty(habit, others):
    rest = Span(18, 22, "setting")
    examples = [*by("c", *habit, rest, times=50, quality=0.99), *others]
    assert without_habits(examples) == [*by("c", PAIN, rest, times=50, quality=0.99), *others]


@pytest.mark.parametrize(
    "examples",
    [
        pytest.param([*by("c"), *COLLEAGUES], id="it happened once"),
        pytest.param([*by("c", times=2), *by("c", PAIN, times=2), *COLLEAGUES], id="it varies"),
        pytest.param([*by("c", times=2), *by("a", PAIN, times=9)], id="one against one"),
        pytest.param([*by("c", times=2), *by(None, PAIN, times=2)], id="too few marks"),
        pytest.param([*by("c", times=2), *by("d"), *COLLEAGUES], id="the others are split"),
        pytest.param([*by(None, times=2), *COLLEAGUES], id="trusted"),
        pytest.param([*by("c", times=2, labels=frozenset(["drug"])), *COLLEAGUES], id="not asked"),
        pytest.param([*by("c", PAIN._replace(end=22), times=2), *COLLEAGUES], id="a longer name"),
        pytest.param(
            [*by("c", times=2), *(replace(each, weight=0.01) for each in COLLEAGUES)],
            id="the others did not read",
        ),
    ],
)
def test_nothing_changes_without_a_habit_and_a_consensus(examples):
    assert without_habits(examples) == examples


def test_of_two_phrases_that_overlap_the_longer_is_marked():
    alone = [Labelling("No pain.", (Span(3, 7, "symptom"),), author=name) for name in "aab"]
    assert without_habits([*by("c", times=2), *COLLEAGUES, *alone])[0].spans == (PAIN,)
