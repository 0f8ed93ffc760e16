import json

import pytest
from typer.testing import CliRunner

from cqaal.cli import app
from cqaal.errors import InputError
from tests.support.corpus_files import json_lines, save


def cqaal(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_convert_prints_notes_and_warns_apart(tmp_path):
    file = save(tmp_path, {"a.csv": "Station 3\nid;Befund\n1;náusea por cisplatino"}, "latin-1")
    result = cqaal("convert", file, "--to", "jsonl", "--text-column", "befund")
    assert json.loads(result.stdout_bytes) == {"id": "1", "text": "náusea por cisplatino"}
    assert "cp1252" in result.stderr
    assert "rows above or below the table, left out: 1" in result.stderr


def test_convert_keeps_nested_spans_where_the_format_can(tmp_path):
    spans = [[0, 5, "body"], [0, 10, "symptom"]]
    file = save(
        tmp_path, {"a.jsonl": json_lines({"id": "a", "text": "chest pain", "spans": spans})}
    )
    cqaal("convert", file, "--to", "brat", "--out", tmp_path / "brat")
    back = json.loads(cqaal("convert", tmp_path / "brat", "--to", "jsonl").stdout)
    assert [[each["start"], each["end"], each["label"]] for each in back["entities"]] == spans
    assert back["spans"] == spans[1:]
    assert "nested in a longer one, left out: 1" in cqaal("convert", file, "--to", "conll").stderr


@pytest.mark.parametrize(("to", "message"), [("jsonl", "line 2"), ("brat", "--out")])
def test_a_refusal_prints_no_note(to, message, tmp_path):
    file = save(tmp_path, {"a.jsonl": json_lines({"text": "cough"}, {"text": 1})})
    result = cqaal("convert", file, "--to", to)
    assert isinstance(result.exception, InputError)
    assert (message in str(result.exception), result.stdout) == (True, "")
