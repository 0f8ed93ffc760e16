import csv
import math

import numpy as np
import pytest
from scipy import stats

from cqaal.corpus import Document
from simulators.shared.cache import cached, fingerprint
from simulators.shared.plots import draw_bars, draw_curves, panels
from simulators.shared.report import INVENTED, Report
from simulators.shared.runner import Runner, time_left
from simulators.shared.statistics import Estimate, estimate, paired_difference, verdict


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CQAAL_HOME", str(tmp_path))
    return tmp_path


def test_the_interval_is_students():
    values = [3.0, 4.5, 4.0, 7.0]
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    found = estimate(values)
    assert (found.mean - found.margin, found.mean + found.margin) == pytest.approx((low, high))


def test_pairing_finds_a_small_steady_gap_between_noisy_seeds():
    better, worse = [61.0, 75.1, 88.9], [60.0, 74.0, 88.0]
    assert verdict(paired_difference(better, worse)) == "held"
    assert verdict(paired_difference(worse, better)) == "reversed"
    assert verdict(paired_difference(better, worse[::-1])) == "within noise"


def test_one_seed_has_no_interval_and_settles_nothing():
    assert f"{estimate([5.0]):.1f}" == "5.0"
    assert verdict(estimate([5.0])) == "needs more seeds"
    assert f"{Estimate(2, 0.44):+.1f}" == "+2.0 ± 0.4"


def test_a_fingerprint_follows_content_and_not_order_of_keys():
    assert fingerprint({"a": np.arange(2), "b": {2, 1}}) == fingerprint({"b": [1, 2], "a": (0, 1)})
    assert fingerprint([Document("n", "fever")]) != fingerprint([Document("n", "fever", spans=())])


def test_work_is_done_once_and_looks_the_same_fresh_or_cached(home):
    assert cached("test", 1, lambda: {"x": (np.float32(0.5),)}) == {"x": [0.5]}
    assert cached("test", 1, lambda: pytest.fail("computed again")) == {"x": [0.5]}
    assert cached("test", 2, lambda: "other") == "other"


@pytest.mark.parametrize("kept", [0, 1, 15, -3])
def test_an_entry_cut_short_by_a_kill_is_made_again(home, kept):
    cached("test", 1, lambda: list(range(100)))
    [entry] = home.rglob("*.json.gz")
    entry.write_bytes(entry.read_bytes()[:kept])
    assert cached("test", 1, lambda: "again") == "again"


def test_progress_goes_to_standard_error(capsys):
    assert Runner(workers=1).map("Roots", math.sqrt, [4, 9]) == [2, 3]
    printed = capsys.readouterr()
    assert printed.out == ""
    assert printed.err.splitlines()[-1] == "Roots: 2 of 2 done"


def test_the_time_left_follows_the_pace_of_uncached_tasks():
    assert time_left(elapsed=60, computed=2, remaining=5) == ", about 0:02:30 left"
    assert time_left(elapsed=1, computed=0, remaining=5) == ""


@pytest.mark.parametrize("invented", [True, False])
def test_every_output_says_whether_the_data_is_invented(tmp_path, capsys, invented):
    report = Report(tmp_path, "Trial", data="abc123", invented=invented, settings={"Seeds": 2})
    figure, [left, right] = panels(["$x_", "b"], "Round", "F1")
    draw_curves(left, {"one": ([0, 1], [estimate([1.0]), estimate([2.0, 3.0])])})
    draw_bars(right, ["a"], {"two": [estimate([1.0])]})
    report.figure("plot", "A plot", figure)
    report.csv("results", ["seed"], [[0]])
    report.write()
    html = (tmp_path / "report.html").read_text()
    assert "abc123" in html
    assert 'src="data:image/png' in html
    for text in (html, (tmp_path / "report.md").read_text(), capsys.readouterr().out):
        assert (INVENTED in text) == invented
    assert (figure.get_suptitle() == INVENTED) == invented
    expected = "seed,data\n0,invented\n" if invented else "seed\n0\n"
    assert (tmp_path / "results.csv").read_text() == expected


def test_a_name_stays_text_in_the_report_and_in_a_spreadsheet(tmp_path):
    report = Report(tmp_path, "Trial", data="", invented=False, settings={})
    report.table("Labels", ["label", "F1"], [["<b>a|b", 1 / 3]])
    report.csv("results", ["label", "gain"], [["=1+1", -2.0]])
    report.write()
    assert "&lt;b&gt;a|b" in (tmp_path / "report.html").read_text()
    assert r"| \<b\>a\|b | 0.33 |" in (tmp_path / "report.md").read_text()
    with (tmp_path / "results.csv").open() as file:
        assert list(csv.reader(file))[1] == ["'=1+1", "-2.0"]
