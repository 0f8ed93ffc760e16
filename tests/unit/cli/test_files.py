import json

import pytest
from typer.testing import CliRunner

from cqaal.cli import app
from cqaal.corpus.formats import read_corpus
from cqaal.errors import InputError
from cqaal.studio.label_config import parse_label_config, ready_config
from cqaal.taggers import NGRAM_MODEL, train
from tests.support.corpus_files import json_lines, save
from tests.support.taggers import marked


def cqaal(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_convert_prints_notes_and_warns_apart(tmp_path):
    file = save(tmp_path, {"a.csv": "Station 3\nid;Befund\n1;náusea por cisplatino"}, "latin-1")
    result = cqaal("convert", file, "--to", "jsonl", "--text-column", "befund")
    assert json.loads(result.stdout_bytes) == {"id": "1", "text": "náusea por cisplatino"}
    assert "windows-1252" in result.stderr
    assert "rows above or below the table, left out: 1" in result.stderr


def test_convert_keeps_nested_spans_where_the_format_can(tmp_path):
    spans = [[0, 5, "body"], [0, 10, "symptom"]]
    file = save(
        tmp_path, {"a.jsonl": json_lines({"id": "a", "text": "chest pain", "spans": spans})}
    )
    cqaal("convert", file, "--to", "brat", "--out", tmp_path / "brat")
    assert json.loads(cqaal("convert", tmp_path / "brat", "--to", "jsonl").stdout)["spans"] == spans
    assert "nested in a longer one, left out: 1" in cqaal("convert", file, "--to", "conll").stderr


@pytest.mark.parametrize(("to", "message"), [("jsonl", "line 2"), ("brat", "--out")])
def test_a_refusal_prints_no_note(to, message, tmp_path):
    file = save(tmp_path, {"a.jsonl": json_lines({"text": "cough"}, {"text": 1})})
    result = cqaal("convert", file, "--to", to)
    assert isinstance(result.exception, InputError)
    assert (message in str(result.exception), result.stdout) == (True, "")


@pytest.fixture(scope="module")
def redact(tmp_path_factory):
    folder = tmp_path_factory.mktemp("redaction")
    names = ["Ana Ruiz", "Bo Li", "Eva Sanz", "Ian Cole"]
    examples = [marked(f"Patient [{name}|name] has a cough.") for name in names * 10]
    train(examples, NGRAM_MODEL).save(folder / "model")
    note = {"id": "n1", "text": "Patient Bo Li has a cough.", "group": "Bo Li", "by": "Dr Sanz"}
    file = save(folder, {"a.jsonl": json_lines(note)})
    return lambda *options: cqaal("redact", file, "--model", folder / "model", *options)


def test_redact_keeps_nothing_but_the_id_and_asks_for_a_persons_check(redact):
    result = redact("--threshold", "0,5")
    expected = {"id": "n1", "text": "Patient [name] has a cough.", "spans": [[8, 14, "name"]]}
    assert json.loads(result.stdout) == expected
    assert "have a person check" in result.stderr


def test_redact_can_mask_into_another_format(redact, tmp_path):
    redact("--mask", "--threshold", "1", "--to", "brat", "--out", tmp_path)
    assert read_corpus(tmp_path)[0].text == "Patient ***** has a cough."


@pytest.mark.parametrize("threshold", ["2", "-1", "nan"])
def test_a_threshold_is_a_probability(redact, threshold):
    assert redact("--threshold", threshold).exit_code == 2


def test_the_ready_config_offers_the_identifier_classes():
    config = parse_label_config(ready_config("deidentification"))
    assert (config.data_key, len(config.labels)) == ("text", 11)
    assert config.resolve("e-mail") == "e-mail"
