"""Which columns of a table are taken for the note and its patient."""

import openpyxl
import pytest

from cqaal.errors import InputError
from tests.support.corpus_files import json_lines, read, save, table

SUMMARY = "Admitted with a dry cough, and sent home well"


@pytest.mark.parametrize("heading", ["Discharge summary", "Epikrise"])
def test_remarks_are_not_taken_for_the_notes(heading, tmp_path):
    rows = table(["Patient No", heading, "Notes"], [7, SUMMARY, "ok"], [8, f"{SUMMARY}.", "ok"])
    file = save(tmp_path, {"a.csv": rows})
    with pytest.raises(InputError, match=f"'{heading}'.* could each hold|and '{heading}' could"):
        read(file)
    note = read(file, text_column=heading)[0][0]
    assert (note.text, note.group) == (SUMMARY, "7")


def test_remarks_in_json_are_not_taken_for_the_notes(tmp_path):
    with pytest.raises(InputError, match="--text-column"):
        read(save(tmp_path, {"a.jsonl": json_lines({"Epikrise": SUMMARY, "Notes": "ok"})}))


def warehouse(folder, heading):
    rows = [[21, 601, "Knee stiff since Monday", "NOTES"], [22, 602, "Sleeps badly", "NOTES"]]
    header = ["ENCOUNTER_NUM", "PATIENT_NUM", heading, "SOURCESYSTEM_CD"]
    return save(folder, {"a.csv": table(header, *rows)})


def test_a_row_that_holds_the_word_notes_is_not_the_header(tmp_path):
    notes, _ = read(warehouse(tmp_path, "OBSERVATION_BLOB"))
    found = [(note.text, note.group) for note in notes]
    assert found == [("Knee stiff since Monday", "601"), ("Sleeps badly", "602")]
    with pytest.raises(InputError, match="--text-column"):
        read(warehouse(tmp_path, "TVAL"))


@pytest.mark.parametrize("heading", ["Patient No", "PatientNo.", "person_id", "病案号"])
def test_a_patient_is_found_under_the_usual_headings(heading, tmp_path):
    files = {
        "a.csv": table([heading, "text"], [7, "Fever"]),
        "a.jsonl": json_lines({heading: 7, "text": "Fever"}),
    }
    for name, content in files.items():
        (note,), rules = read(save(tmp_path, {name: content}))
        assert (name, note.group, rules) == (name, "7", {})


def test_a_merged_patient_cell_counts_for_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["patient", "text"], ["p1", "Fever"], [None, "Cough"], [None, "Rash"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "a.xlsx")
    notes, rules = read(tmp_path / "a.xlsx")
    assert ([note.group for note in notes], rules) == (["p1", "p1", None], {"NO_GROUP": 1})


def test_a_table_with_no_patient_column_is_reported(tmp_path):
    assert read(save(tmp_path, {"a.csv": table(["ward", "text"], [3, "Fever"])}))[1] == {
        "NO_GROUP": 1
    }


def test_a_patient_number_that_pandas_wrote_as_a_decimal_is_the_same_patient(tmp_path):
    rows = table(["patient id", "text"], ["601", "Fever"], ["601.0", "Cough"], ["6.01", "Rash"])
    notes, _ = read(save(tmp_path, {"a.csv": rows}))
    assert [note.group for note in notes] == ["601", "601", "6.01"]
