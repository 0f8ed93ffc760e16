"""`extract` with real processes, a real Dask cluster and PostgreSQL, and the guide's commands."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import psycopg
import pytest
from distributed import LocalCluster

from cqaal.batch import runs
from cqaal.corpus.formats import write_corpus
from cqaal.corpus.invented import invented_findings, invented_notes
from cqaal.taggers import NGRAM_MODEL, Example, train
from tests.support.commands import cqaal
from tests.support.corpus_files import json_lines, table

# The columns, types and limits of the OMOP Common Data Model 5.4.
NOTE_NLP = """CREATE TABLE note_nlp (
    note_nlp_id integer PRIMARY KEY, note_id integer NOT NULL, section_concept_id integer,
    snippet varchar(250), "offset" varchar(50), lexical_variant varchar(250) NOT NULL,
    note_nlp_concept_id integer, note_nlp_source_concept_id integer, nlp_system varchar(250),
    nlp_date date NOT NULL, nlp_datetime timestamp, term_exists varchar(1),
    term_temporal varchar(50), term_modifiers varchar(2000))"""
SMALL_SHARDS = (
    "from cqaal.batch import runs; runs.SHARD_BYTES = 20_000; from cqaal.cli import main; main()"
)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """The command but for its output, and the rows that one process gives."""
    folder, notes = tmp_path_factory.mktemp("long-run"), invented_notes(300, "en")
    train([Example(n.text, n.spans) for n in notes[:40]], NGRAM_MODEL).save(folder / "model")
    lines = ({"id": str(n), "text": f'{notes[n % 300].text}\0 "{n}"'} for n in range(6000))
    (folder / "notes.jsonl").write_text(json_lines(*lines), "utf-8")
    command = ["extract", str(folder / "notes.jsonl"), "--model", str(folder / "model"), "--out"]
    cqaal(*command, folder / "one.csv", "--jobs", 1)
    return command, (folder / "one.csv").read_bytes()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_killed_run_leaves_no_process_and_resumes_with_the_same_rows(job, tmp_path):
    command = [sys.executable, "-c", SMALL_SHARDS, *job[0], tmp_path / "f.csv", "--jobs", "2"]
    with subprocess.Popen(command) as run:
        wait_for(lambda: any(tmp_path.glob(".f.csv.partial/*/3.json")))
        children = psutil.Process(run.pid).children()
        run.kill()
    assert len(children) >= 2
    wait_for(lambda: not any(c.is_running() and c.status() != "zombie" for c in children))
    assert not (tmp_path / "f.csv").exists()
    assert "Resuming" in subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert (tmp_path / "f.csv").read_bytes() == job[1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["f.csv", "f.relations.csv"]


def test_a_dask_cluster_gives_the_same_rows_though_a_worker_is_killed(job, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "SHARD_BYTES", 20_000)
    save, killed = runs.Checkpoints.save, []
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:

        def save_and_kill(checkpoints, number, result):
            if number == 10:
                killed.append(cluster.workers[0].pid)
                os.kill(killed[0], signal.SIGKILL)
            save(checkpoints, number, result)

        monkeypatch.setattr(runs.Checkpoints, "save", save_and_kill)
        cqaal(*job[0], tmp_path / "f.csv", "--scheduler", cluster.scheduler_address)
    assert (len(killed), (tmp_path / "f.csv").read_bytes()) == (1, job[1])


def test_note_nlp_loads_into_postgresql(job, tmp_path, postgres_url):
    cqaal(*job[0], tmp_path / "note_nlp.csv", "--omop", "--assertion")
    with psycopg.connect(postgres_url.replace("+psycopg", "")) as database:
        database.execute(NOTE_NLP)
        with database.cursor().copy("COPY note_nlp FROM STDIN (FORMAT csv, HEADER match)") as copy:
            copy.write((tmp_path / "note_nlp.csv").read_bytes())
        counts = dict(database.execute("SELECT term_exists, count(*) FROM note_nlp GROUP BY 1"))
    assert (counts.keys(), sum(counts.values())) == ({"Y", "N"}, job[1].count(b"\r\n") - 1)


def test_the_guide_goes_from_a_spreadsheet_to_a_table(tmp_path, monkeypatch):
    guide = Path(__file__).parents[2].joinpath("docs/guide.md").read_text("utf-8")
    script = re.search(r"## From a spreadsheet to a table.*?```sh\n(.*?)```", guide, re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    notes = invented_findings(30, "en")
    write_corpus(notes[:20], "jsonl", Path("labelled.jsonl"))
    rows = ([number, note.group, "Cardiology", note.text] for number, note in enumerate(notes[20:]))
    Path("notes.csv").write_text(
        table(["note id", "patient id", "ward", "text"], *rows), "utf-8-sig"
    )
    for line in script.splitlines():
        cqaal(*shlex.split(line, comments=True)[1:])
    findings = pd.read_excel("findings.xlsx")
    assert {*findings["assertion"].dropna()} >= {"present", "absent"}
    assert {*findings["ward"]} == {"Cardiology"}
    assert len(pd.read_csv("note_nlp.csv")) == len(findings)
