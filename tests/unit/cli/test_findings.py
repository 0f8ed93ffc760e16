import json

import pytest

from cqaal.corpus.formats import read_corpus, write_corpus
from cqaal.corpus.invented import invented_findings
from cqaal.errors import InputError
from tests.support.commands import cqaal
from tests.support.corpus_files import json_lines, save

NOTES = invented_findings(60, "en")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("findings")
    write_corpus(NOTES[:50], "jsonl", folder / "train.jsonl")
    write_corpus(NOTES[50:], "jsonl", folder / "test.jsonl")
    (folder / "terms.csv").write_text("ICD-10 code,Description\nR06.6,Singultus\n")
    options = "--terms", folder / "terms.csv", "--out", folder / "model"
    said = cqaal("train", folder / "train.jsonl", *options).stderr
    assert "also learned: assertion, nested entities, codes, relations" in said
    return folder


def test_given_entities_get_the_model_s_details_and_none_of_their_own(folder, tmp_path):
    own = {
        "start": 7,
        "end": 16,
        "label": "problem",
        "attributes": {"side": "left"},
        "codes": ["X"],
    }
    file = save(tmp_path, {"a.jsonl": json_lines({"text": "Denies singultus.", "entities": [own]})})
    note = json.loads(cqaal("tag", file, "--model", folder / "model", "--given-entities").stdout)
    details = {"attributes": {"assertion": "absent"}, "codes": ["R06.6"]}
    assert (note["entities"], note["predicted_by"]) == ([{"id": "e1"} | own | details], "model")


def test_assertion_needs_no_model(tmp_path):
    file = save(tmp_path, {"a.jsonl": json_lines({"text": "否认头痛", "spans": [[2, 4, "症状"]]})})
    note = json.loads(cqaal("tag", file, "--given-entities").stdout)
    assert note["entities"][0]["attributes"] == {"assertion": "absent"}
    assert "--model" in cqaal("tag", file, exit_code=2).stderr
    with pytest.raises(InputError, match="no note has entities"):
        cqaal("tag", save(tmp_path, {"b.jsonl": json_lines({"text": "x"})}), "--given-entities")


def test_evaluate_counts_each_part_of_what_tag_writes(folder, tmp_path):
    arguments = folder / "test.jsonl", "--model", folder / "model"
    (tmp_path / "out.jsonl").write_text(cqaal("tag", *arguments, "--confidence").stdout)
    pairs = zip(NOTES[50:], read_corpus(tmp_path / "out.jsonl"), strict=True)
    right = sum(len({*true.answer.relations} & {*found.marked.relations}) for true, found in pairs)
    parts = json.loads(cqaal("evaluate", *arguments, "--json").stdout)["parts"]
    assert parts["relations"]["all"]["true_positives"] == right > 0
    assert parts["attributes"]["assertion"]["labels"]["absent"]["f1"] > 70
    table = cqaal("evaluate", *arguments, "--given-entities").stdout
    headings = [line.split()[0] for line in table.splitlines() if "precision" in line]
    assert headings == ["assertion", "codes", "relations"]
