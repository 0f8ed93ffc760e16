"""`cqaal demo` on real clinical notes, with simulated annotators."""

import json
import os
import subprocess
import sys


def test_three_simulated_rounds_spend_money_and_raise_the_f1(data, tmp_path):
    report, home = tmp_path / "report.json", tmp_path / "home"
    corpus = data / "ccks2017" / "train.jsonl"
    command = [sys.executable, "-m", "cqaal", "demo", "--data", corpus, "--simulate", "3"]
    subprocess.run(
        [*command, "--report", report], env=os.environ | {"CQAAL_HOME": str(home)}, check=True
    )

    first, second, third = rounds = json.loads(report.read_text())["rounds"]
    assert len({name for each in rounds for name, count in each["labelled"].items() if count}) >= 2
    assert 0 < first["spent"] < second["spent"] < third["spent"]
    assert third["f1"] > first["f1"]
    assert list(home.glob("demo-*")) == []
