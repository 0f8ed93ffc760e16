import math

import numpy as np
import pytest

from cqaal.errors import InputError
from simulators.team.crossing import crossing, money_needed
from simulators.team.scenario import read_scenario, shipped_teams
from tests.support.planning import answers


def test_no_shipped_team_leaves_its_faults_to_be_assumed():
    assert len(shipped_teams()) == 10
    assert not any(read_scenario(name).assumptions() for name in shipped_teams())


def test_a_real_team_is_not_taken_to_be_flawless_and_is_told_so(tmp_path):
    people = {"ana": "", "bo": "errors = {}", "cai": "reviewer = true"}
    tables = (f"[[annotator]]\nname = '{n}'\nper_task = 1\n{more}\n" for n, more in people.items())
    (tmp_path / "t.toml").write_text("".join(tables))
    scenario = read_scenario(str(tmp_path / "t.toml"))
    ana, bo = scenario.accepting(0.15).people(answers(), 0)
    assert ana.errors.missed > bo.errors.missed == 0
    assert ana.acceptance == 0.15
    faults, review = scenario.assumptions()
    assert "ana make" in faults
    assert "cai do no work" in review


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
    assert crossing([0.1, 0.4, 0.8], np.array([83, 87, 88]), goal) == pytest.approx(share)


def test_a_saving_is_read_from_the_mean_curve_though_a_run_never_gets_there():
    curves = np.array([[80, 85], [86, 89]])
    assert money_needed([0.1, 0.4], curves, np.array([86, 84])) == "20%"
    assert money_needed([0.1, 0.4], curves, np.array([90, 90])) == "> 40%"


def test_a_savings_interval_stays_within_what_was_spent():
    curves = np.array([[80, 81], [86, 91], [83, 89]])
    assert money_needed([0.1, 0.4], curves, np.full(3, 85)) == "20% (≤ 10% to > 40%)"
