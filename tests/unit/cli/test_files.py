import json

import pytest
from typer.testing import CliRunner

from cqaal.cli import app
from cqaal.corpus.formats import WRITE_FORMATS, read_corpus
from cqaal.errors import InputError
from cqaal.labelstudio.label_config import parse_label_config, ready_config
from cqaal.taggers import NGRAM_MODEL, train
from tests.support.corpus_files import json_lines, save
from tests.support.taggers import marked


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


@pytest.fixture(scope="module")
def redact(tmp_path_factory):
    folder = tmp_path_factory.mktemp("redaction")
    names = ["Ana Ruiz", "Bo Li", "Eva Sanz", "Ian Cole"]
    examples = [marked(f"Patient [{name}|name] has a cough.") for name in names * 10]
    train(examples, NGRAM_MODEL).save(folder / "model")
    note = {
        "id": "Li_Bo_1950.txt",
        "text": "Patient Bo Li has a cough.",
        "group": "Bo Li",
        "by": "Dr Sanz",
    }
    file = save(folder, {"a.jsonl": json_lines(note)})
    return lambda *options: cqaal("redact", file, "--model", folder / "model", *options)


def test_redact_keeps_no_field_and_asks_for_a_persons_check(redact):
    result = redact("--threshold", "0,5")
    note = json.loads(result.stdout)
    expected = {"text": "Patient [name] has a cough.", "spans": [[8, 14, "name"]]}
    assert note == expected | {"id": note["id"], "predicted_by": "model"}
    assert "have a person check" in result.stderr


def test_a_redacted_notes_id_cannot_be_worked_out_from_the_original(redact):
    first, second = (json.loads(redact().stdout)["id"] for _ in range(2))
    assert first != second


@pytest.mark.parametrize("to", WRITE_FORMATS)
def test_no_format_of_redacted_notes_has_the_original_id(redact, to, tmp_path):
    assert redact("--to", to, "--out", tmp_path / "out").exit_code == 0
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert files
    assert [path for path in files if b"Li_Bo" in path.name.encode() + path.read_bytes()] == []
    assert "Li_Bo" not in read_corpus(tmp_path / "out")[0].id


def test_the_id_map_is_private_and_never_overwritten(redact, tmp_path):
    id_map = tmp_path / "ids.csv"
    new_id = json.loads(redact("--id-map", id_map).stdout)["id"]
    again = redact("--id-map", id_map)
    assert ("name a new file" in str(again.exception), again.stdout) == (True, "")
    assert id_map.read_text().split() == ["id,original_id", f"{new_id},Li_Bo_1950.txt"]
    assert id_map.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("out", "cause"), [(["--out", "."], "apart from"), ([], "--out")])
def test_a_refused_redaction_leaves_no_id_map(redact, out, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cause in str(redact("--id-map", "ids.csv", "--to", "brat", *out).exception)
    assert list(tmp_path.iterdir()) == []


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
