import math

import pytest

from cqaal.errors import InputError
from simulators.team.experiment import share_to_reach
from simulators.team.findings import money_needed
from simulators.team.scenario import read_scenario, shipped_teams
from tests.support.planning import answers


def test_the_shipped_teams_are_read_and_most_differ():
    alike = [name for name in shipped_teams() if not read_scenario(name).differs]
    assert (len(shipped_teams()), alike) == (9, ["equals", "solo"])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("", "annotator 1: give either hourly_rate or per_task"),
        ("per_task = 1\nerrors = { missed = 5 }", "annotator 1 errors missed: .* equal to 1"),
        ("per_task = 1\npaec = 2", "annotator 1 paec"),
        ("per_task = 1\nspecialties = ['drug']", "ana: the corpus has no label 'drug'"),
        ("per_task =", "not TOML"),
    ],
)
def test_a_faulty_team_is_refused_with_the_place(tmp_path, lines, message):
    (tmp_path / "t.toml").write_text(f"[[annotator]]\nname = 'ana'\n{lines}")
    with pytest.raises(InputError, match=message):
        read_scenario(str(tmp_path / "t.toml")).people(answers(), 0)


@pytest.mark.parametrize(
    ("goal", "share"), [(70, 0.1), (85, 0.2), (87.5, 0.4 * 2**0.5), (91, math.inf)]
)
def test_the_crossing_is_read_on_a_log_scale(goal, share):
    assert share_to_reach(goal, 3, [(0.1, 83), (0.4, 87), (0.8, 88)].__getitem__) == pytest.approx(
        share
    )


def test_a_saving_is_a_geometric_mean_and_says_when_a_run_never_got_there():
    assert money_needed([[0.1, 0.4]]) == "20%"
    assert money_needed([[0.25, math.inf]]) == "≥ 50%"


def test_a_run_that_went_past_the_full_spend_counts_for_what_it_spent():
    assert money_needed([[0.25, 1.44]], stopped_at=4) == "60%"
    assert money_needed([[0.25, math.inf]], stopped_at=4) == "≥ 100%"
