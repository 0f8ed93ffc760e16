import csv
import gzip
import json

import openpyxl
import pandas as pd
import pytest
import spacy

from cqaal.batch import extract_batch, runs, table_files
from cqaal.batch.extraction import Extraction
from cqaal.corpus.formats import read_corpus
from cqaal.corpus.invented import invented_findings
from cqaal.errors import InputError
from cqaal.findings.extractor import Extractor
from tests.support.commands import cqaal
from tests.support.corpus_files import json_lines, save, table

NOTES = [
    {"id": str(number), "text": note.text, "group": note.group, "ward": "=A1"}
    for number, note in enumerate(invented_findings(30, "en", seed=5), 1)
]
COLUMNS = [
    "note_id",
    "group",
    "start",
    "end",
    "text",
    "label",
    "confidence",
    "assertion",
    "code",
    "source",
]


@pytest.fixture
def corpus(tmp_path):
    return save(tmp_path, {"notes.csv": table(NOTES[0], *(note.values() for note in NOTES))})


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_a_missing_patient_column_is_named_only_where_it_changes_the_result(model, tmp_path):
    notes = save(tmp_path, {"a.csv": table(["text"], ["No fever."])})
    extracted = cqaal("extract", notes, "--model", model, "--out", tmp_path / "f.csv")
    assert "no patient" not in extracted.stderr
    assert "not looked for in other notes" in " ".join(cqaal("redact", notes).stderr.split())


def test_each_finding_is_a_row_and_each_relation_names_two_of_them(corpus, model, tmp_path):
    cqaal("extract", corpus, "--model", model, "--out", tmp_path / "f.csv", "--carry", "Ward")
    rows, texts = rows_of(tmp_path / "f.csv"), {note["id"]: note["text"] for note in NOTES}
    expected = Extractor.load(model).extract(list(texts.values()))
    assert list(rows[0])[:10] == COLUMNS
    assert [(r["text"], r["label"], r["assertion"] or None) for r in rows] == [
        (e.words(text), e.label, e.attributes.get("assertion"))
        for text, found in zip(texts.values(), expected, strict=True)
        for e in found.entities
    ]
    assert all(texts[r["note_id"]][int(r["start"]) : int(r["end"])] == r["text"] for r in rows)
    assert {(r["source"], r["model"][:6], r["Ward"]) for r in rows} == {("model", "model@", "'=A1")}
    words = {(r["note_id"], r["finding"]): r["text"] for r in rows}
    relations = rows_of(tmp_path / "f.relations.csv")
    assert len(relations) == sum(len(found.relations) for found in expected) > 0
    assert all(words[r["note_id"], r["to_finding"]] == r["to_text"] for r in relations)


def test_parquet_a_workbook_and_the_batch_function_give_the_same_rows(
    corpus, model, tmp_path, monkeypatch
):
    monkeypatch.setattr(table_files, "_SHEET_ROWS", 100)
    for name in ("f.parquet", "f.xlsx"):
        cqaal("extract", corpus, "--model", model, "--out", tmp_path / name, "--carry", "ward")
    findings, relations = extract_batch(NOTES, model, carry=["ward"])
    frame = pd.read_parquet(tmp_path / "f.parquet")
    assert frame.astype(object).where(frame.notna(), None).to_dict("records") == findings
    assert len(pd.read_parquet(tmp_path / "f.relations.parquet")) == len(relations)
    sheets = [s for s in openpyxl.load_workbook(tmp_path / "f.xlsx") if s.title != "relations"]
    cells = [row for sheet in sheets for row in sheet.iter_rows(min_row=2)]
    assert [[cell.value for cell in row] for row in cells] == [[*row.values()] for row in findings]
    assert (len(sheets) > 1, cells[0][-1].data_type) == (True, "s")


def test_omop_says_whether_the_patient_has_it(tmp_path, model):
    text = "No fever. Family history of asthma."
    path = save(tmp_path, {"n.jsonl": json_lines(*NOTES, {"id": "x", "text": text})})
    result = cqaal(
        "extract",
        path,
        "--model",
        model,
        "--omop",
        "--first-id",
        7,
        "--out",
        tmp_path / "o.csv",
        exit_code=3,
    )
    rows = rows_of(tmp_path / "o.csv")
    assert [int(row["note_nlp_id"]) for row in rows] == list(range(7, 7 + len(rows)))
    meanings = {
        (pair, row["term_exists"], row["term_temporal"])
        for row in rows
        for pair in row["term_modifiers"].split(",")
        if pair.startswith("assertion=")
    }
    assert meanings == {
        ("assertion=present", "Y", "present"),
        ("assertion=past", "Y", "past"),
        *((f"assertion={each}", "N", "") for each in ("absent", "family", "possible")),
    }
    assert "note 'x': OMOP needs its id" in result.stderr


@pytest.mark.parametrize("command", [["tag"], ["extract"], ["redact"]])
def test_one_bad_record_is_set_aside_and_the_exit_status_says_so(command, model, tmp_path):
    lines = json_lines(NOTES[0]) + "{broken\n" + json_lines(NOTES[1])
    path, out = (
        save(tmp_path, {"n.jsonl.gz": gzip.compress(lines.encode())}),
        tmp_path / "o.parquet",
    )
    result = cqaal(*command, path, "--model", model, "--out", out, exit_code=3)
    assert "line 2: not valid JSON" in result.stderr
    assert pd.read_parquet(out).iloc[:, 0].nunique() == 2


def test_tag_writes_parquet_that_is_a_models_output(corpus, model, tmp_path):
    cqaal("tag", corpus, "--model", model, "--out", tmp_path / "t.parquet")
    printed = save(tmp_path, {"t.jsonl": cqaal("tag", corpus, "--model", model).stdout})
    assert read_corpus(tmp_path / "t.parquet") == read_corpus(printed)
    assert {note.predicted_by for note in read_corpus(printed)} == {"model"}


def test_an_interrupted_run_resumes_and_does_no_shard_twice(corpus, model, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "SHARD_BYTES", 1000)
    cqaal("extract", corpus, "--model", model, "--out", tmp_path / "whole.csv")
    seen, work = [], Extraction.__call__

    def interrupted(job, notes, summary):
        if 10 < len(seen) < 20 and None not in seen:
            seen.append(None)
            raise MemoryError
        seen.extend(note.id for note in notes)
        return work(job, notes, summary)

    monkeypatch.setattr(Extraction, "__call__", interrupted)
    command = "extract", corpus, "--model", model, "--out", tmp_path / "f.csv"
    with pytest.raises(MemoryError):
        cqaal(*command)
    assert not (tmp_path / "f.csv").exists()
    assert "Resuming" in cqaal(*command).stderr
    assert (tmp_path / "f.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()
    assert list(filter(None, seen)) == [note["id"] for note in NOTES]
    assert list(tmp_path.glob(".*")) == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--out", "f.txt"], "must end in"),
        (["--out", "notes.csv"], "the corpus itself"),
        (["--out", "f.csv", "--carry", "bed"], r"no note has a column 'bed'.*\(ward\)"),
        (["--out", "f.csv", "--omop", "--id-column", "ward"], "OMOP needs its id"),
    ],
)
def test_a_refusal_leaves_nothing_behind(corpus, model, options, cause, monkeypatch):
    monkeypatch.chdir(corpus.parent)
    with pytest.raises(InputError, match=cause):
        cqaal("extract", corpus, "--model", model, *options)
    assert list(corpus.parent.iterdir()) == [corpus]


def test_spacy_finds_the_component_by_its_entry_point(model):
    nlp = spacy.blank("en")
    nlp.add_pipe("cqaal", config={"model": str(model)})
    doc, (found,) = nlp(NOTES[0]["text"]), Extractor.load(model).extract([NOTES[0]["text"]])
    assert [(e.label_, e._.attributes) for e in doc.spans["cqaal"]] == [
        (e.label, e.attributes) for e in found.entities
    ]
    assert [e.label_ for e in doc.ents][:5] == [e.label for e in found.spans[:5]]
    assert json.dumps(doc._.relations).count("has-dose") == len(found.relations)
