"""The two papers' simulators from end to end, with real networks, processes and Dask."""

import csv
import os
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from distributed import LocalCluster
from typer.testing import CliRunner

from cqaal.corpus import Span
from cqaal.corpus.invented import invented_notes
from cqaal.errors import InputError
from simulators.ccks import __main__ as ccks
from simulators.ccks import learner, models, team
from simulators.ccks.data import Data
from simulators.ccks.experiment import Cell, Experiment, Protocol
from simulators.ccks.models import Setting, tiny_models, train_until
from simulators.shared.cache import fingerprint
from simulators.shared.report import INVENTED
from simulators.shared.runner import Runner

TINY = tiny_models()
HASTY = replace(TINY, configs={name: replace(r, epochs=3) for name, r in TINY.configs.items()})
DATA = Data(invented_notes(100), invented_notes(15, seed=1))
EXPERIMENT = Experiment(DATA, HASTY, Protocol(5, 5, (1, 1.2, 1.5), rounds=2))
CELLS = [Cell(0, setting) for setting in Setting]


def read_csv(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def watch(monkeypatch, module, name, calls):
    real = getattr(module, name)

    def watched(first, *rest, **options):
        calls.append((name, first, *rest[:1]))
        return real(first, *rest, **options)

    monkeypatch.setattr(module, name, watched)


def run_watched(experiment, home):
    """The runs, and all that any model was trained on or any strategy was offered."""
    calls = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CQAAL_HOME", str(home))
        for module, name in ((learner, "train"), (models, "train"), (team, "select")):
            watch(patch, module, name, calls)
        return experiment.run(CELLS, Runner(workers=1)), calls


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    return run_watched(EXPERIMENT, tmp_path_factory.mktemp("watched"))


def test_no_test_note_and_no_true_pool_label_reaches_a_model_or_a_strategy(watched, tmp_path):
    runs, calls = watched
    pool = {note.id for note in DATA.split(0)["U"]}
    false = (Span(0, 1, "canary"),)
    training = [replace(note, spans=false) if note.id in pool else note for note in DATA.training]
    poisoned = replace(EXPERIMENT, data=Data(training, invented_notes(15, seed=2)))
    other_runs, other_calls = run_watched(poisoned, tmp_path)

    assert sum(name == "select" for name, *_ in calls) == 2 * 6 * 2
    assert fingerprint(other_calls) == fingerprint(calls)
    assert other_runs[0].rounds["cqaal"][-1].scores != runs[0].rounds["cqaal"][-1].scores
    taught = {example.text for name, given, *_ in calls if name == "train" for example in given}
    assert taught.isdisjoint(note.text for note in DATA.test)


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_results_as_one_process(watched, tmp_path, monkeypatch):
    monkeypatch.setenv("CQAAL_HOME", str(tmp_path))
    cluster = LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    )
    with cluster:
        [run] = EXPERIMENT.run(CELLS[:1], Runner(scheduler=cluster.scheduler_address))
    assert run.rounds == watched[0][0].rounds


def test_an_address_that_is_no_address_is_refused_in_one_line():
    with pytest.raises(InputError, match="--scheduler nonsense://: no Dask scheduler"):
        Runner(scheduler="nonsense://").map("Seeds", abs, [1])


def test_a_matched_model_stops_at_the_first_check_that_reaches_its_target():
    config, notes = TINY.configs["bigru-crf"], DATA.training
    early, late = (train_until(target, config, notes, seed=0) for target in (30, 70))
    assert 30 <= early.f1 < 70 <= late.f1
    assert early.epoch < late.epoch < config.epochs


def test_ccks_writes_every_table_and_says_that_its_data_is_invented(tmp_path):
    options = "--seeds 1 --rounds 1 --workers 1 --steep-costs --compare-vectors"
    result = CliRunner().invoke(ccks.app, [*options.split(), "--out", str(tmp_path)])
    assert result.exit_code == 0, result.output
    rows = read_csv(tmp_path / "results.csv")
    assert len(rows) == 6 * 2 * 6  # strategies, rounds, labels
    assert {(row["setting"], row["data"]) for row in rows} == {("converged", "invented")}
    assert all(float(row["f1"]) > 60 for row in rows if row["label"] == "all")
    assert len(read_csv(tmp_path / "costs.csv")) == len(read_csv(tmp_path / "vectors.csv")) == 2
    page = (tmp_path / "report.html").read_text()
    for part in (INVENTED, "Table I.", "Table III.", "Table IV.", "Table V.", "Figure 2."):
        assert part in page


@pytest.mark.parametrize("option", ["--costs=1,2", "--costs=0,1,2", "--target-f1=0.85", "-k0"])
def test_ccks_refuses_a_senseless_option_before_any_work(tmp_path, option):
    result = CliRunner().invoke(ccks.app, [option, "--out", str(tmp_path / "out")])
    assert result.exit_code == 2
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_deid_killed_and_resumed_in_parallel_gives_the_same_results(tmp_path):
    def start(name, workers):
        options = f"--seeds 2 --workers {workers} --out".split()
        command = [sys.executable, "-m", "simulators.deid", *options, tmp_path / name]
        return subprocess.Popen(command, env=os.environ | {"CQAAL_HOME": str(tmp_path / name)})

    assert start("whole", workers=1).wait() == 0
    with start("killed", workers=1) as process:
        while process.poll() is None and len(list(tmp_path.glob("killed/**/*.gz"))) < 2:
            time.sleep(0.05)
        process.kill()
    assert not (tmp_path / "killed/results.csv").exists()
    first = min(tmp_path.glob("killed/**/*.gz"), key=os.path.getmtime)
    written = first.stat().st_mtime_ns

    assert start("killed", workers=2).wait() == 0
    assert first.stat().st_mtime_ns == written
    rows = read_csv(tmp_path / "killed/results.csv")
    assert rows == read_csv(tmp_path / "whole/results.csv")
    assert list(rows[0]) == ["seed", "strategy", "metric", "value", "data"]
    assert len(rows) == 2 * 3 * 10
