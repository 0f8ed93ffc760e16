"""JSON as people save it, and the exports of Label Studio and doccano."""

import json

import pytest

from cqaal.corpus.formats import read_corpus
from cqaal.errors import InputError
from tests.support.corpus_files import annotation, json_lines, read, region, save, table

A, B = '{"id": "a", "text": "cough"}', '{"id": "b", "text": "fever"}'
COUGH = region(4, 9, "symptom", "cough")


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\r{B}",
        f"\n{A}\r\n  \r\n{B}\r\n\r\n",
        f"\ufeff{A}\n\ufeff{B}\n",
        f"[\n{A},\n{B},\n]",
        json.dumps(json.loads(f"[{A}, {B}]"), indent=2),
        '{"ID": "a", "Text": "cough"}{"id": "b", "TEXT": "fever", "spans": NaN}',
    ],
)
def test_json_is_read_however_it_is_laid_out(content, tmp_path):
    notes = read_corpus(save(tmp_path, {"notes.dat": content}))
    assert [(note.id, note.text) for note in notes] == [("a", "cough"), ("b", "fever")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f'{A}\n{{"text": "cou', "line 2: not valid JSON"),
        (f"[{A},\n{B}", "line 2: the JSON array is cut short"),
        (f'{A}\n{{"text": "a", "text": "b"}}', "line 2: the key 'text' is there twice"),
        (f'{A}\n{{"text": "\\ud83e"}}', "line 2: .*half of a character"),
        (f'[{A}, "fever"]', "line 1, item 2: each record must be a JSON object"),
        ("{'text': 'cough'}", "line 1: not valid JSON"),
        ("[]", "holds no notes"),
        ("", "holds no notes"),
    ],
)
def test_broken_json_is_refused_with_its_place(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_corpus(save(tmp_path, {"a.json": content}))


def test_a_value_may_straddle_any_number_of_reads(tmp_path):
    records = [{"id": n, "text": "é\n" * 9_000 * n, "spans": [], "ok": True} for n in range(1, 6)]
    notes = read_corpus(save(tmp_path, {"a.json": json.dumps(records)}))
    assert [note.text for note in notes] == [record["text"] for record in records]


def test_the_text_key_can_be_named(tmp_path):
    file = save(tmp_path, {"a.jsonl": json_lines({"text": "title", "Befund": "cough"})})
    (note,), _ = read(file, text_column="befund")
    assert (note.text, note.extra) == ("cough", {"original text": "title"})


@pytest.fixture
def export(tmp_path):
    def read_task(*annotations, data=None, **keys):
        task = {"id": 8, "data": data or {"text": "Dry cough"}, "annotations": annotations, **keys}
        (note,), rules = read(save(tmp_path, {"export.json": json.dumps([task])}))
        return note, rules

    return read_task


def test_ground_truth_is_trusted_and_other_annotations_keep_their_author(export):
    note, rules = export(
        annotation(COUGH, completed_by=1, ground_truth=True),
        annotation(COUGH, completed_by={"id": 2, "email": "ana@example.org"}, lead_time=12.5),
        annotation(completed_by=3, created_username="Bo Li bo@example.org, 3", lead_time=-1),
        annotation(COUGH, completed_by=4, updated_at="2026-01-02"),
        annotation(completed_by=4, updated_at="2026-01-01"),
        annotation(COUGH, completed_by=5, was_cancelled=True),
    )
    cough = ((4, 9, "symptom"),)
    assert (note.id, note.spans, note.seconds) == ("8", cough, {"ana@example.org": 12.5})
    assert note.annotations == {"ana@example.org": cough, "bo@example.org": (), "4": cough}
    assert rules == {"SKIPPED": 1, "SUPERSEDED": 1}


@pytest.mark.parametrize(
    "keys", [{"model_version": "v1"}, {"model_version": "cqaal-file", "id": 3}]
)
def test_predictions_in_an_export_are_not_answers(export, keys):
    note, rules = export(predictions=[annotation(COUGH, **keys)])
    assert (note.is_labelled, rules) == (False, {"PREDICTION": 1})


def test_an_old_export_in_utf16_units_is_repaired_with_a_warning(export):
    drawn, predicted = region(3, 8, "symptom", "fever"), region(14, 20, "date", "Monday")
    note, rules = export(annotation(drawn, predicted), data={"text": "🤒 fever since Monday"})
    assert (note.spans, rules) == (((2, 7, "symptom"), (14, 20, "date")), {"UTF16_OFFSETS": 1})


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("chest  pain", "chest pain"),
        ("chest\r\npain", "chest\\n\\npain"),
        ("🤒hest  pain!", "🤒hest pain"),
    ],
)
def test_stored_text_that_differs_in_white_space_moves_nothing(export, text, stored):
    note, rules = export(annotation(region(0, 11, "symptom", stored)), data={"text": text})
    assert (note.text, note.spans, rules) == (text, ((0, 11, "symptom"),), {})


def test_a_selection_is_trimmed_and_its_offsets_outrank_its_stored_text(export):
    note, rules = export(annotation(region(3, 9, "symptom", "something else")))
    assert (note.spans, rules) == (((4, 9, "symptom"),), {"STORED_TEXT": 1, "TRIMMED": 1})


def test_the_text_is_the_one_that_the_spans_are_on(export):
    marked = annotation(COUGH, region(0, 1, "symptom"))
    marked["result"][0]["to_name"] = "history"
    marked["result"].append({"type": "choices", "value": {"choices": ["Flag for review"]}})
    note, rules = export(marked, data={"text": "A title", "history": "Dry cough"})
    assert (note.text, note.spans) == ("Dry cough", ((4, 9, "symptom"),))
    assert rules == {"OTHER_TEXT": 1, "NOT_A_SPAN": 1}


def test_the_only_text_of_a_task_needs_no_naming_but_an_assignee_is_none(export):
    assert export(data={"Befund": "Dry cough", "assignee": "bo"})[0].text == "Dry cough"
    with pytest.raises(InputError, match="--text-column"):
        export(data={"assignee": "bo"})


def test_labels_on_anything_but_plain_text_are_refused(export):
    with pytest.raises(InputError, match="hypertextlabels"):
        export({"result": [{"type": "hypertextlabels", "value": {"start": "/p[1]"}}]})


ROWS = [
    {"id": 1, "text": "Dry cough", "label": [COUGH], "annotator": 2, "annotation_id": 7},
    {"id": 1, "text": "Dry cough", "annotator": 3, "annotation_id": 6, "lead_time": 4},
    {"id": 2, "text": "Fever", "annotator": None, "annotation_id": None},
]
COLUMNS = ["id", "text", "label", "annotator", "annotation_id", "lead_time"]
CELLS = [[json.dumps(v) if isinstance(v := r.get(c), list) else v for c in COLUMNS] for r in ROWS]


@pytest.mark.parametrize("files", [{"a.json": json.dumps(ROWS)}, {"a.csv": table(COLUMNS, *CELLS)}])
def test_the_rows_of_a_flat_export_are_gathered_by_task(files, tmp_path):
    first, second = read_corpus(save(tmp_path, files))
    assert first.annotations == {"2": ((4, 9, "symptom"),), "3": ()}
    assert (first.spans, first.seconds, first.extra) == (None, {"3": 4.0}, {})
    assert (second.text, second.is_labelled) == ("Fever", False)


def test_flat_rows_that_share_only_an_id_stay_apart(tmp_path):
    rows = [ROWS[0], ROWS[1] | {"text": "Fever"}]
    notes, rules = read(save(tmp_path, {"a.json": json.dumps(rows)}))
    assert [(note.text, *note.annotations) for note in notes] == [
        ("Dry cough", "2"),
        ("Fever", "3"),
    ]
    assert rules == {"DUPLICATE_ID": 1}


def test_doccano_exports_of_every_age_are_read(tmp_path):
    span = {"label": "symptom", "start_offset": 4, "end_offset": 9}
    lines = json_lines(
        {"id": 1, "data": "Dry cough", "label": [[4, 9, "symptom"]]},
        {"id": 2, "text": "Dry cough", "entities": [span], "relations": [{}], "Comments": []},
        {"id": 3, "text": "Dry cough", "annotations": [span | {"user": 5}]},
        {"id": 4, "text": "Dry cough", "label": []},
        {"id": 5, "text": "Dry cough", "label": ["urgent"]},
    )
    notes, rules = read(save(tmp_path, {"all.jsonl": lines}))
    cough = ((4, 9, "symptom"),)
    assert [note.spans for note in notes] == [cough, cough, None, None, None]
    assert (notes[2].annotations, notes[4].extra) == ({"5": cough}, {"label": ["urgent"]})
    assert rules == {"NOT_A_SPAN": 1, "UNOPENED": 1}
