"""What we write, we read back; and what we cannot read, we refuse in a line a record."""

import io
import json
import re
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cqaal.corpus import Document, Entity, Findings, Holdout, Relation, Span
from cqaal.corpus.formats import WRITE_FORMATS, download_suffix, read_corpus, write_corpus
from cqaal.corpus.spans import trimmed, without_overlaps
from cqaal.errors import InputError
from tests.support.corpus_files import labelled_samples, read, save, table, workbook, zipped

AWKWARD = [
    *'\r\n\t #"\\,;{[\0\x1c\x85\xa0\u2028\ufeff头痛é🤒O',
    "\r\n",
    "\\n",
    "-DOCSTART-",
    "# id = ",
]
texts = st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8"), max_size=15).map("".join)
names = st.text(st.sampled_from('aA1-./\\%: "头~\n'), min_size=1, max_size=4).filter(str.strip)
labels = st.sampled_from(["symptom", "B-x", "O", "症状", "care-unit"])


@st.composite
def spans_in(draw, text):
    edges = st.integers(0, len(text))
    drawn = draw(st.lists(st.builds(Span, edges, edges, labels), max_size=6))
    return tuple(sorted({span for span in drawn if text[span.start : span.end].strip()}))


@st.composite
def corpora(draw):
    ids = draw(st.lists(names, min_size=1, max_size=3, unique_by=str.casefold))
    return [
        Document(
            id, text := draw(texts), draw(st.none() | spans_in(text)), group=draw(st.none() | names)
        )
        for id in ids
    ]


def with_holdable_text(note, format):
    unfit = {
        "pubtator": r"[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]",
        "bioc": r"[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]",
    }
    return replace(note, text=re.sub(unfit[format], " ", note.text)) if format in unfit else note


def holdable(note, format):
    """The note without the spans that a format is documented to change."""
    note = with_holdable_text(note, format)
    spans = note.spans and tuple(s for s in note.spans if note.text[s.start : s.end].strip())
    if spans and format in ("conll", "brat", "hugging-face", "spacy"):
        spans = tuple(span for span in spans if trimmed(span, note.text) == span)
    if spans is None or format in ("conll", "hugging-face"):
        return replace(note, spans=spans and without_overlaps(spans))
    return note.with_answer(Findings.of((Entity(*span) for span in spans), detailed=False))


def round_trip(notes, format):
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(notes, format, Path(folder, "out"))
        return read(Path(folder, "out"))[0]


@pytest.mark.parametrize("format", WRITE_FORMATS)
@given(notes=corpora())
def test_any_text_and_spans_survive(format, notes):
    notes = [holdable(note, format) for note in notes]
    back = round_trip(notes, format)
    if format == "ccks":  # its file names must end in a patient's number
        assert sorted(repr((n.text, n.spans)) for n in back) == sorted(
            repr((n.text, n.spans)) for n in notes
        )
    elif format == "brat":
        assert {n.id: (n.text, n.spans) for n in back} == {n.id: (n.text, n.spans) for n in notes}
    else:
        assert back == notes


@st.composite
def findings_in(draw, words):
    """Over a text of so many one-letter words."""
    pieces = st.lists(st.integers(0, words - 1), min_size=1, max_size=3, unique=True)
    values = st.sampled_from(["absent", "家族史"])
    entities = {}
    for starts in draw(st.lists(pieces, min_size=1, max_size=5)):
        entity = Entity(
            *(0, 0, draw(labels)),
            attributes=draw(st.dictionaries(st.sampled_from(["assertion", "状态"]), values)),
            codes=tuple(draw(st.sets(st.sampled_from(["ICD10:I10", "MESH:D006973"])))),
        ).at((2 * start, 2 * start + 1) for start in starts)
        entities[entity.mention] = entity
    ends = st.sampled_from(sorted(entities))
    relations = draw(st.sets(st.builds(Relation, ends, ends, st.sampled_from(["dose", "剂量"]))))
    return Findings.of(entities.values(), (r for r in relations if r.source != r.target))


@pytest.mark.parametrize("format", ["jsonl", "parquet", "brat", "label-studio", "bioc"])
@given(findings=findings_in(6))
def test_any_parts_attributes_codes_and_relations_survive(format, findings):
    (back,) = round_trip([Document("a", "a b 头 🤒 e f").with_answer(findings)], format)
    assert back.answer == findings


@pytest.mark.parametrize("format", WRITE_FORMATS)
def test_a_role_and_a_models_name_survive(format):
    spans = (Span(0, 4, "disease"),)
    held_out = Document("n-1", "Gout again", spans, group="p001", role=Holdout.EVALUATION)
    guessed = Document("n-2", "Gout here", untrusted=spans, predicted_by="v1", group="p002")
    assert round_trip([held_out, guessed], format) == [held_out, guessed]


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_our_own_formats_keep_every_field(format):
    note = Document(
        "n1",
        "患者头痛三天",
        spans=(),
        annotations={"ana@example.org": (Span(2, 4, "symptom"),), "bo@example.org": ()},
        seconds={"ana@example.org": 12.5},
        group="p001",
        eligible=(),
        extra={"ward": {"floor": [3, None]}},
    )
    assert round_trip([note], format) == [note]


CRLF = Document("n-1", "Dx:\r\nasthma\r\nRx:\r\nsalbutamol", (Span(5, 11, "a"), Span(18, 28, "b")))
NEIGHBOURS = Document("n-1", "头痛头晕", (Span(0, 2, "symptom"), Span(2, 4, "symptom")))
TWO_LINES = Document("n-1", "chest\r\npain", (Span(0, 11, "symptom"),))
MARK_FIRST = Document("n-1", "\ufeffAna", (Span(1, 4, "name"),))
EXACT = {"line ends": CRLF, "neighbours": NEIGHBOURS, "two lines": TWO_LINES, "mark": MARK_FIRST}


@pytest.mark.parametrize("format", WRITE_FORMATS)
@pytest.mark.parametrize("note", EXACT.values(), ids=EXACT)
def test_line_ends_and_neighbouring_entities_survive_a_download(format, note, tmp_path):
    stream = io.BytesIO()
    write_corpus([note], format, stream)
    (back,) = read_corpus(save(tmp_path, {f"x{download_suffix(format)}": stream.getvalue()}))
    assert (back.id, back.text, back.spans) == (
        note.id,
        with_holdable_text(note, format).text,
        note.spans,
    )


@pytest.mark.parametrize("note", [CRLF, NEIGHBOURS], ids=["line ends", "neighbours"])
def test_line_ends_and_neighbouring_entities_are_read_from_every_tool(note, tmp_path):
    for format, files in labelled_samples(note.text, note.spans).items():
        (back,), rules = read(save(tmp_path / format, files))
        rules.pop("NO_GROUP", None)
        assert (format, back.text, back.spans, rules) == (format, note.text, note.spans, {})


def test_line_ends_survive_the_formats_without_spans(tmp_path):
    files = {
        "a.txt": CRLF.text,
        "a.tsv": table(["id", "text"], [1, CRLF.text], delimiter="\t"),
        "a.xlsx": workbook(notes=[["text"], [CRLF.text.replace("\r", "_x000D_")]]),
    }
    save(tmp_path, files)
    assert [read_corpus(tmp_path / name)[0].text for name in files] == [CRLF.text] * 3


SAMPLES = labelled_samples("Náusea,\n头痛", [[0, 6, "symptom"], [8, 10, "symptom"]])
SAMPLES |= {
    "conll": {"a.conll": '# id = 1\n# text = "Dry cough"\nDry\tO\ncough\tB-x\n\n'},
    "zip": {"a.zip": zipped(SAMPLES["brat"])},
    "xlsx": {"a.xlsx": workbook(notes=[["id", "text"], [1, "Dry cough"]])},
}
JUNK = [
    b"",
    b"\n",
    b"\t",
    b'"',
    b"[",
    b"{",
    b"}",
    b",",
    b"-",
    b"9" * 30,
    b"\xff",
    b"\0",
    b"\\ud800",
]
edits = st.tuples(
    st.integers(0, 999), st.integers(0, 9), st.sampled_from(JUNK) | st.binary(max_size=3)
)


def assert_read_or_refused(files):
    with tempfile.TemporaryDirectory() as folder:
        try:
            notes, message = read_corpus(save(Path(folder), files)), None
        except InputError as error:
            notes, message = [], str(error)
    assert notes or all(line.startswith(folder) for line in message.splitlines())
    for note in notes:
        for spans in (note.spans or (), *note.annotations.values()):
            assert all(0 <= start < end <= len(note.text) for start, end, _ in spans)
    write_corpus(notes, "jsonl", io.BytesIO())


@pytest.mark.parametrize("files", SAMPLES.values(), ids=SAMPLES)
@given(changes=st.lists(edits, min_size=1, max_size=3))
def test_mangled_bytes_are_read_or_refused_in_one_line(files, changes):
    name, content = list(files.items())[-1]
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for place, length, junk in changes:
        start = len(content) * place // 1000
        content[start : start + length] = junk
    assert_read_or_refused(files | {name: bytes(content)})


def slots(value):
    """Every container and key in a JSON value."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    return [slot for key in keys for slot in [(value, key), *slots(value[key])]]


JSON_SAMPLES = [c for files in SAMPLES.values() for c in files.values() if c[:1] in ("[", "{")]
JSON_SAMPLES.append(
    '{"text": "a", "annotations": {"a": []}, "seconds": {"a": 1}, "eligible": ["a"]}'
)


@pytest.mark.parametrize(
    "wrong",
    [None, True, -1, 1.5, 10**400, "", "x", [], [[]], {}, [{}], {"": 1}],
    ids=lambda v: repr(v)[:9],
)
def test_a_json_value_of_any_wrong_type_is_read_or_refused_in_one_line(wrong):
    for sample in JSON_SAMPLES:
        for number in range(len(slots(json.loads(sample)))):
            container, key = slots(value := json.loads(sample))[number]
            container[key] = wrong
            assert_read_or_refused({"a.json": json.dumps(value)})
