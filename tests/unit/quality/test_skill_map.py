import numpy as np
import pytest

from cqaal.quality.skill import TaskTable, estimate_skill
from cqaal.quality.skill_map import SkillMap
from cqaal.quality.votes import collect_votes

KINDS = np.eye(2)
ENTITIES = 30


def expected_by_kind(*careers):
    """For the first person. A career is spells of checked work: (kind of note, F1, tasks)."""
    done = [[(kind, f1) for kind, f1, count in spells for _ in range(count)] for spells in careers]
    rows = [
        (p, len(own) - 1 - n, *task) for p, own in enumerate(done) for n, task in enumerate(own)
    ]
    person, age, kind, f1 = map(np.array, zip(*rows, strict=True))
    marked, checked = np.full((len(rows), 1), 2.0 * ENTITIES), np.ones(len(rows), dtype=bool)
    tasks = TaskTable(person, np.arange(len(rows)), age, checked, f1[:, None] * marked, marked)
    skill = estimate_skill(len(careers), tasks, collect_votes([], {}), say=np.ones(len(careers)))
    return SkillMap(skill, KINDS[kind]).on_notes(np.ones((2, 1)), KINDS).mean[:, 0]


def test_a_weakness_is_remembered_through_a_long_spell_on_other_notes():
    weak, strong = expected_by_kind([(0, 0.7, 6), (1, 0.95, 70)])
    assert weak < 0.77
    assert strong == pytest.approx(0.95, abs=0.02)


def test_a_decline_on_one_kind_of_note_lowers_the_other_too():
    steady = [(0, 0.95, 1), (1, 0.95, 1)] * 15
    unseen, seen = expected_by_kind([*steady, (1, 0.7, 20)])
    assert seen < 0.75
    assert unseen < 0.85


def test_a_few_notes_of_a_kind_say_more_in_a_team_of_specialists():
    newcomer = [(0, 0.95, 1), (1, 0.8, 1)]
    specialist, all_rounder = [(0, 0.6, 1), (1, 0.95, 1)] * 10, [(0, 0.9, 1), (1, 0.9, 1)] * 10
    among_specialists, among_all_rounders = (
        np.subtract(*expected_by_kind(newcomer, *[colleague] * 4))
        for colleague in (specialist, all_rounder)
    )
    assert among_specialists > 0.1
    assert 0 < among_all_rounders < 0.04
