import json
import re

import pytest
from typer.testing import CliRunner

from cqaal.cli import app
from cqaal.corpus.formats import WRITE_FORMATS, read_corpus
from cqaal.labelstudio.label_config import parse_label_config, ready_config
from cqaal.taggers import NGRAM_MODEL, train
from tests.support.corpus_files import json_lines, save, table, workbook
from tests.support.taggers import marked


def cqaal(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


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
    expected = {"text": "Patient [name-1] has a cough.", "spans": [[8, 16, "name"]]}
    assert note == expected | {"id": note["id"], "group": note["group"], "predicted_by": "model"}
    assert re.fullmatch("patient-[0-9a-f]+", note["group"])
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


NOTE = {
    "id": "n1",
    "patient": "007",
    "Kin": "Zed Quorn",
    "ward": "B2",
    "day": "2020-03-04",
    "text": "quorn and VEX met on 2020-03-04",
}


@pytest.fixture
def notes(tmp_path):
    return save(tmp_path, {"in/notes.csv": table(NOTE, NOTE.values())})


@pytest.mark.parametrize(
    "known",
    [
        {"k.csv": "Patient No;First name;Sex\n7;Vex;M\n"},
        {"k.csv": "mrn,kind,value\n007,name,Vex\n"},
        {"k.jsonl": json_lines({"group": "007", "names": ["Vex"]})},
        {"k.xlsx": workbook(all=[["Patients"], ["patient id", "name"], [7, "Vex"]])},
    ],
    ids=["wide", "long", "json", "workbook"],
)
def test_what_the_hospital_knows_is_removed_with_no_model(notes, known, tmp_path):
    result = cqaal("redact", notes, "--known", save(tmp_path, known), "--identifier-column", "kin")
    assert json.loads(result.stdout)["text"] == "[name-2] and [name-1] met on [date-1]"
    assert "with no --model, these are not found: names that" in result.stderr


def test_a_known_file_of_other_patients_is_refused(notes, tmp_path):
    result = cqaal("redact", notes, "--known", save(tmp_path, {"k.csv": "mrn,name\n8,Vex\n"}))
    assert ("none of the notes' patients" in str(result.exception), result.stdout) == (True, "")


def test_a_key_makes_pseudonyms_stable_and_is_never_written_beside_the_output(notes, tmp_path):
    options = "--key", tmp_path / "key", "--surrogates", "--carry", "ward", "--carry", "day"
    assert "never written beside" in str(
        cqaal("redact", notes, *options, "--out", tmp_path / "o").exception
    )
    first, second = (json.loads(cqaal("redact", notes, *options).stdout) for _ in range(2))
    assert first == second
    assert (first["ward"], "Kin" in first, first["text"].endswith(first["day"])) == (
        "B2",
        False,
        True,
    )
    assert (first["day"] != NOTE["day"], (tmp_path / "key").stat().st_mode & 0o077) == (True, 0)


def test_the_report_measures_leaks_and_holds_no_identifier(tmp_path):
    examples = [
        marked(f"Dr [Vex|name] saw {'her' if n else '[zed Quorn|name]'}.") for n in range(10)
    ]
    lines = ({"id": f"Vex{n}", "text": e.text, "spans": e.spans} for n, e in enumerate(examples))
    path = save(tmp_path, {"a.jsonl": json_lines(*lines)})
    for name in ("r.json", "r.md"):
        result = cqaal("redact", path, "--report", tmp_path / name)
        assert not re.search("Vex|Quorn", (tmp_path / name).read_text() + result.stdout)
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["removed"] == {"name": {"pattern": 10, "labelled": 1}}
    leaks = report["measured"]["leaking_notes"]
    assert (leaks["part"], leaks["whole"], round(leaks["high"])) == (1, 10, 40)
    assert "| 1 of 11 |" in (tmp_path / "r.md").read_text()
    assert len(read_corpus(tmp_path / "r.tasks.json")) == 10


def test_the_report_is_not_measured_on_notes_that_the_model_learned(tmp_path):
    example = marked("Patient [Bo Li|name] has a cough.")
    train([example], NGRAM_MODEL).save(tmp_path / "m")
    path = save(tmp_path, {"a.jsonl": json_lines({"text": example.text, "spans": example.spans})})
    cqaal("redact", path, "--model", tmp_path / "m", "--report", tmp_path / "r.md")
    assert "**Not measured.**" in (tmp_path / "r.md").read_text()
