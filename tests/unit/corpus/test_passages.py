import json
import random
from dataclasses import replace

import pytest

from cqaal.corpus import Document, Entity, Findings, Holdout, Relation, Span
from cqaal.corpus.cutting import Cutter
from cqaal.corpus.formats import Rule, read_corpus, write_corpus
from cqaal.corpus.invented import invented_notes
from cqaal.corpus.passages import gaps, labelled_parts, passage_of, put_together, range_of
from cqaal.corpus.sentences import sentences
from cqaal.errors import InputError
from tests.support.long_notes import PASTED, hidden, long_notes


@pytest.mark.parametrize(
    "parts",
    [
        ["Seen by Dr. Ruiz at St. Mary's for a cough.", "Gave 2.5 mg at noon.", "She slept."],
        ["PLAN:\nRest", "- Fluids", "- Review"],
        ["He was brought in by his daughter and was then started on\nLasix the same day."],
        ["患者发热三天。", "无咳嗽；", "查体正常。"],
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_sentences_end_where_a_reader_would_end_them(parts, line_end):
    parts = [part.replace("\n", line_end) for part in parts]
    text = f" {(line_end if parts[0].startswith('PLAN') else ' ').join(parts)}{line_end}"
    assert [text[start:end] for start, end, _ in sentences(text)] == parts


def test_any_text_is_cut_with_nothing_lost_and_no_entity_divided():
    rng = random.Random(0)
    words = [
        "word",
        "Word.",
        "fever.",
        "Then",
        "\n",
        "\r\n\r\n",
        "Plan:",
        "热。",
        "😀",
        "\ufeff",
        "3.",
    ]
    for _ in range(100):
        text = "".join(rng.choice(words) + rng.choice(["", " "]) for _ in range(300))
        starts = [at for at in range(0, len(text) - 30, 40) if not text[at].isspace()]
        spans = tuple(Span(at, at + len(text[at : at + 25].rstrip()), "x") for at in starts)
        note = Document("n", text, spans)
        passages = Cutter(rng.randint(1, 40)).cut(note)
        assert all(each.text == text[slice(*range_of(each))] for each in passages)
        assert not "".join(text[a:b] for a, b in gaps(text, map(range_of, passages))).strip()
        assert put_together(replace(note, spans=None, passages=tuple(passages))).spans == spans


def test_a_relation_keeps_its_sentences_together_and_its_details():
    text = (
        "Started aspirin today. The dose was raised to 75 mg daily. "
        + "Nothing else changed. " * 40
    )
    drug, dose = Entity(8, 15, "drug", attributes={"assertion": "present"}), Entity(46, 51, "dose")
    answer = Findings.of([drug, dose], [Relation(drug.mention, dose.mention, "has-dose")])
    first, *rest = Cutter(2).cut(Document("n", text).with_answer(answer))
    assert first.answer == answer
    assert len(rest) == 40


def test_pasted_text_is_cut_alike_wherever_it_stands():
    notes = [
        replace(n, text=n.text.replace(f"\n\n{PASTED}", f" {PASTED}"))
        for n in hidden(long_notes(5))
    ]
    assert {Cutter.for_notes(notes).cut(note)[-1].text for note in notes} == {PASTED}


def test_short_dense_and_held_out_notes_stay_whole():
    dense = [
        Document(str(n), "热咳。" * 300, tuple(Span(at, at + 1, "x") for at in range(0, 900, 3)))
        for n in range(3)
    ]
    held_out = [replace(note, role=Holdout.EVALUATION) for note in hidden(long_notes(3))]
    for notes in (invented_notes(20, "en"), dense, held_out):
        assert Cutter.for_notes(notes).cut_all(notes) == notes
    assert Cutter.for_notes(hidden(dense)).size > Cutter.for_notes(held_out).size


@pytest.fixture
def partial():
    note = long_notes(1)[0]
    first, second, third, *_ = (each for each in Cutter(30).cut(note) if each.spans)
    by_two = replace(
        second, spans=None, annotations={"ana": second.spans, "bo": ()}, seconds={"ana": 9}
    )
    return replace(
        note,
        spans=None,
        passages=(first, by_two, replace(third, spans=None, annotations={"bo": third.spans})),
    )


@pytest.mark.parametrize("merged", [False, True])
def test_a_note_labelled_in_part_comes_back_as_it_was_and_never_as_an_answer(
    tmp_path, partial, merged
):
    if merged:
        guessed = (
            e if e.spans else replace(e, untrusted=next(iter(e.annotations.values())))
            for e in partial.passages
        )
        partial = replace(partial, passages=tuple(guessed))
    write_corpus([partial], "jsonl", tmp_path / "n.jsonl")
    line = json.loads((tmp_path / "n.jsonl").read_text(encoding="utf-8"))
    assert line["labelled"] == [[*range_of(each)] for each in partial.passages if each.marked]
    assert {tuple(span) for span in line["spans"]} <= set(long_notes(1)[0].spans)
    assert line.get("unsettled", False) is merged
    (read,) = read_corpus(tmp_path / "n.jsonl")
    assert (read, read.is_labelled) == (partial, False)


@pytest.mark.parametrize("format", ["conll", "brat", "label-studio"])
def test_a_format_with_no_ranges_gets_the_passages_alone(tmp_path, partial, format):
    path = tmp_path / {"conll": "n.conll", "brat": "n.zip", "label-studio": "n.json"}[format]
    assert write_corpus([partial], format, path).counts[Rule.PASSAGES] == 1
    read = sorted(read_corpus(path), key=range_of)
    assert [(e.parent, e.offset, e.text.split()) for e in read] == [
        (partial.id, e.offset, e.text.split()) for e in partial.passages
    ]


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ([[6, 9]], "0-5 is in no labelled range"),
        ([[0, 7], [6, 9]], "overlap"),
        ([[0, 99]], "outside"),
        ([0, 5], "must be .start, end"),
        ([[None, 5]], "whole numbers"),
    ],
)
def test_ranges_that_do_not_fit_are_refused(tmp_path, ranges, message):
    line = {"text": "fever and cough", "spans": [[0, 5, "x"]], "labelled": ranges}
    (tmp_path / "n.jsonl").write_text(json.dumps(line))
    with pytest.raises(InputError, match=message):
        read_corpus(tmp_path / "n.jsonl")


@pytest.mark.parametrize("ranges", [[["0", "5"]], [[0.0, 5.0]]])
def test_ranges_are_read_however_their_numbers_are_written(tmp_path, ranges):
    line = {"text": "fever and cough", "spans": [[0, 5, "x"]], "labelled": ranges}
    (tmp_path / "n.jsonl").write_text(json.dumps(line))
    (note,) = read_corpus(tmp_path / "n.jsonl")
    assert (note.spans, [each.text for each in note.passages]) == (None, ["fever"])


def test_a_users_own_keys_of_those_names_are_kept(tmp_path):
    own = {"labelled": True, "parent": "Mother", "labelled_by": "Ana"}
    (tmp_path / "n.jsonl").write_text(json.dumps({"text": "fever", "spans": [], **own}))
    (note,) = read_corpus(tmp_path / "n.jsonl")
    assert (note.spans, note.parent, note.extra) == ((), None, own)


def test_a_reused_passage_is_learned_once():
    notes = [
        replace(n, spans=None, passages=(passage_of(n, len(n.text) - len(PASTED), len(n.text)),))
        for n in long_notes(3)
    ]
    assert [each.text for each in labelled_parts(notes)] == [PASTED]
