"""The rules that hold whatever the format."""

import json
import tracemalloc

import pytest

from cqaal.corpus.formats import ReadOptions, Summary, iter_corpus, limits, read_corpus
from cqaal.errors import InputError
from tests.support.corpus_files import json_lines, read, save, workbook, zipped

TEXT = "left chest pain"


@pytest.fixture
def corpus(tmp_path):
    return lambda *records, name="a.jsonl": save(tmp_path, {name: json_lines(*records)})


@pytest.mark.parametrize(
    ("spans", "kept", "rule"),
    [
        ([[0, 4, "a"], [0, 4, "a"]], [(0, 4, "a")], "REPEATED_SPAN"),
        ([[4, 5, "a"]], [], "BLANK_SPAN"),
        ([[0, 4, "Body"], [5, 10, "BODY "]], [(0, 4, "Body"), (5, 10, "Body")], "LABEL_CASE"),
    ],
)
def test_each_odd_span_has_a_rule_and_a_count(corpus, spans, kept, rule):
    (note,), rules = read(corpus({"text": TEXT, "spans": spans}))
    assert (list(note.spans), rules) == (kept, {rule: 1})


@pytest.mark.parametrize(("other", "longer"), [((5, 10, "b"), 0), ((3, 15, "b"), 1)])
def test_overlaps_are_all_entities_and_the_longer_is_the_span(corpus, other, longer):
    spans = [(0, 11, "a"), other]
    (note,), rules = read(corpus({"text": f"{TEXT}.", "spans": spans}))
    assert [entity.span for entity in note.answer.entities] == spans
    assert (note.spans, rules) == ((spans[longer],), {})


def test_a_project_takes_its_own_labels_by_any_alias_or_case(corpus):
    file = corpus({"text": TEXT, "spans": [[0, 4, "side"], [5, 10, "BODY"], [11, 15, "Pain"]]})
    (note,), rules = read(file, labels={"body": "body", "SYM": "SYM", "Pain": "SYM"})
    assert note.spans == ((5, 10, "body"), (11, 15, "SYM"))
    assert rules == {"UNKNOWN_LABEL": 1, "LABEL_CASE": 1}


def test_a_file_with_none_of_the_projects_labels_is_refused(corpus):
    with pytest.raises(InputError, match=r"none of its labels \('side'\).*\('body'\)"):
        read(corpus({"text": TEXT, "spans": [[0, 4, "side"]]}), labels={"body": "body"})


@pytest.mark.parametrize(
    ("text", "stored", "span", "rule"),
    [
        ("🤒 fever since Monday", [3, 8, "x", "fever"], (2, 7), "UTF16_OFFSETS"),
        ("Dx:\r\nasthma", [4, 10, "x", "asthma"], (5, 11), "LINE_END_OFFSETS"),
        ("Dx:\nasthma", [5, 11, "x", "asthma"], (4, 10), "LINE_END_OFFSETS"),
        ("患者头痛", [6, 12, "x", "头痛"], (2, 4), "BYTE_OFFSETS"),
        ("患者头痛", [2, 3, "x", "头痛"], (2, 4), "END_OFFSETS"),
    ],
)
def test_offsets_counted_another_way_are_moved_onto_their_text(corpus, text, stored, span, rule):
    (note,), rules = read(corpus({"text": text, "spans": [stored]}))
    assert (note.text, note.spans, rules) == (text, ((*span, "x"),), {rule: 1})


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": TEXT, "spans": [[11, 16, "a"]]}, "11-16 is outside its note of 15 characters"),
        ({"text": TEXT, "annotations": {"ana": [[-1, 4, "a"]]}}, "-1-4 is outside its note"),
        ({"text": TEXT, "spans": [[4, 4, "a"]]}, "does not end after its start"),
        ({"text": TEXT, "spans": [[0, 4, "a", "pain"]]}, "does not cover the text stored"),
        ({"text": TEXT, "spans": [[0, 4.5, "a"]]}, "must be whole numbers"),
        ({"text": TEXT, "spans": [[0, 4, " "]]}, "has no label"),
        ({"text": TEXT, "spans": [0, 4, "a"]}, r"must be \[start, end, label\]"),
        ({"text": TEXT, "seconds": {"ana": -1}}, "not negative"),
        ({"text": TEXT, "eligible": "ana"}, "must be a list"),
        ({"text": None}, "must be a string"),
        ({"remark": TEXT}, "--text-column"),
    ],
)
def test_a_bad_record_is_refused_by_line_and_never_quoted(corpus, record, message):
    with pytest.raises(InputError, match=rf"a\.jsonl, line 2: .*{message}") as refusal:
        read_corpus(corpus({"text": "fine"}, record))
    assert "pain" not in str(refusal.value)


def test_unlabelled_and_empty_answers_stay_apart(corpus):
    notes = read_corpus(
        corpus({"text": "a"}, {"text": "b", "spans": []}, {"text": "c", "annotations": []})
    )
    assert [note.spans for note in notes] == [None, (), None]


def test_spans_under_a_misspelt_key_are_refused_unless_the_format_is_named(corpus):
    path = corpus({"text": TEXT, "spams": [[0, 4, "a"]]})
    with pytest.raises(InputError, match="'spams' holds annotations"):
        read(path)
    (note,), rules = read(path, format="jsonl")
    assert (note.is_labelled, rules) == (False, {"STRAY_SPANS": 1})


def test_duplicate_ids_lose_no_note(corpus):
    first, second = {"id": 7, "text": "cough"}, {"id": "7", "text": "fever"}
    notes, rules = read(corpus(first, second, first, {"id": "7~2", "text": "rash"}))
    assert [(n.id, n.text) for n in notes] == [("7", "cough"), ("7~2", "fever"), ("7~2~2", "rash")]
    assert rules == {"REPEATED_NOTE": 1, "DUPLICATE_ID": 2}


def test_a_note_without_an_id_gets_the_same_one_from_any_file(corpus, tmp_path):
    cough, fever = {"text": "cough"}, {"text": "fever"}
    ids = [note.id for note in read_corpus(corpus(cough, cough, cough | {"group": "p2"}))]
    others = [note.id for note in read_corpus(save(tmp_path, {"b.csv": "text\nfever\ncough"}))]
    assert len({*ids, others[0]}) == 4
    assert others == [read_corpus(corpus(fever))[0].id, ids[0]]


def test_people_who_differ_only_in_case_are_one(corpus):
    record = {"text": "a", "annotations": {"Ana": []}, "seconds": {"ana": 2}, "eligible": ["ANA"]}
    (note,) = read_corpus(corpus(record))
    assert (*note.annotations, *note.seconds, *note.eligible) == ("Ana",) * 3


def test_a_warning_gives_the_rule_the_count_and_the_place_in_an_upload(corpus):
    summary, options = Summary(), ReadOptions(labels={"a": "a"}, name="ward 3.jsonl")
    record = {"text": TEXT, "spans": [[0, 4, "a"], [5, 10, "b"], [11, 15, "b"]]}
    read_corpus(corpus(record, name="upload"), options, summary)
    assert summary.warnings() == [
        "spans with an unknown label, left out: 2 ('b'; first at ward 3.jsonl, line 1)"
    ]


OVER_A_LIMIT = {
    "note": ("NOTE_CHARACTERS", {"a.jsonl": json_lines({"text": "x" * 101})}),
    "text file": ("NOTE_CHARACTERS", {"a.txt": "x" * 101}),
    "tokens": ("NOTE_CHARACTERS", {"a.conll": "x O\n" * 101}),
    "record": ("LINE_CHARACTERS", {"a.json": '[{"text": "' + "x" * 200}),
    "line": ("LINE_CHARACTERS", {"a.csv": "text\n" + "x" * 101}),
    "id": ("NAME_CHARACTERS", {"a.jsonl": json_lines({"id": "x" * 101, "text": "a"})}),
    "nesting": ("NESTING", {"a.jsonl": '{"text": "a", "b": ' + "[" * 101 + "]" * 101 + "}"}),
    "endless nesting": ("NESTING", {"a.json": "[" * 100_000}),
    "workbook": ("UNPACKED_BYTES", {"a.xlsx": workbook(notes=[["text"], ["a"]])}),
    "zip": ("UNPACKED_BYTES", {"a.zip": zipped({"a.txt": "x" * 101})}),
    "zipped files": ("ZIPPED_FILES", {"a.zip": zipped({f"{n}.txt": "" for n in range(101)})}),
}


@pytest.mark.parametrize(("limit", "files"), OVER_A_LIMIT.values(), ids=OVER_A_LIMIT)
def test_what_is_over_a_limit_is_refused(limit, files, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(InputError, match="is over the limit of 100 "):
        read_corpus(save(tmp_path, files))


def test_a_zip_bomb_is_refused_before_it_is_unpacked(tmp_path):
    bomb = zipped({"xl/workbook.xml": b" " * (limits.LINE_CHARACTERS + 1)})
    with pytest.raises(InputError, match="compression is over the limit"):
        read_corpus(save(tmp_path, {"a.xlsx": bomb}))


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv"])
def test_reading_holds_far_less_than_the_file(name, tmp_path):
    records = [{"text": f"{number} " + "cough " * 5_000} for number in range(800)]
    content = {
        "a.jsonl": json_lines(*records),
        "a.json": json.dumps(records),
        "a.csv": "text\n" + "\n".join(record["text"] for record in records),
    }[name]
    file = save(tmp_path, {name: content})
    tracemalloc.start()
    count = sum(1 for _ in iter_corpus(file))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 800
    assert peak < len(content) / 4
