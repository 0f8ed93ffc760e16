"""`split` and `forecast`, and the other commands on notes that are labelled in part."""

import json
from dataclasses import replace

import pytest

from cqaal import taggers
from cqaal.corpus.cutting import Cutter
from cqaal.corpus.formats import write_corpus
from tests.support.commands import cqaal
from tests.support.long_notes import PASTED, hidden, long_notes

NOTES = long_notes(40)
TEAM = """budget = 120
currency = "EUR"
[[annotator]]
name = "ana"
hourly_rate = 60
[[annotator]]
name = "bo"
hourly_rate = 70
[[annotator]]
name = "senior"
hourly_rate = 150
reviewer = true
"""


@pytest.fixture
def saved(tmp_path):
    (tmp_path / "team.toml").write_text(TEAM)

    def save(notes):
        write_corpus(notes, "jsonl", tmp_path / "notes.jsonl")
        return tmp_path / "notes.jsonl"

    return save


def lines(result):
    return [json.loads(line) for line in result.stdout_bytes.splitlines()]


def in_part(note):
    first, *_, last = Cutter(30).cut(note)
    by_ana = (replace(each, spans=None, annotations={"ana": each.spans}) for each in (first, last))
    return replace(note, spans=None, passages=tuple(by_ana))


def test_split_moves_labels_with_their_passages_which_plan_takes_as_notes(saved, tmp_path):
    result = cqaal("split", saved([NOTES[0], *hidden(NOTES[1:4])]))
    passages = lines(result)
    moved = [
        (each["offset"] + start, each["offset"] + end, label)
        for each in passages
        for start, end, label in each.get("spans", ())
    ]
    assert moved == [*NOTES[0].spans]
    assert {(each["parent"], each["group"]) for each in passages} == {
        (n.id, n.group) for n in NOTES[:4]
    }
    (tmp_path / "cut.jsonl").write_bytes(result.stdout_bytes)
    jobs = lines(
        cqaal("plan", tmp_path / "cut.jsonl", "--team", tmp_path / "team.toml", "--spend", 99)
    )
    texts = {each["id"]: each["text"] for each in passages}
    assert {job["annotator"] for job in jobs} == {"ana", "bo"}
    assert PASTED not in {texts[job["id"]] for job in jobs if job["purpose"] == "label"}


def test_train_learns_only_the_labelled_ranges(saved, tmp_path, monkeypatch):
    learned, train = [], taggers.train

    def quick(examples, _model, **options):
        learned.extend(examples)
        return train(examples, taggers.NGRAM_MODEL)

    monkeypatch.setattr(taggers, "train", quick)
    notes = list(map(in_part, NOTES[:3]))
    cqaal("train", saved(notes), "--out", tmp_path / "model")
    assert sorted(e.text for e in learned) == sorted({e.text for n in notes for e in n.passages})
    (line, *_) = lines(cqaal("tag", saved(notes), "--model", tmp_path / "model"))
    assert "labelled" not in line


def test_merge_keeps_the_ranges(saved):
    notes = list(map(in_part, NOTES[:3]))
    for note, line in zip(notes, lines(cqaal("merge", saved(notes))), strict=True):
        assert (line["spans"], line["unsettled"]) == (line["annotations"]["ana"], True)
        assert len(line["labelled"]) == len(note.passages)


def test_a_forecast_accounts_for_all_the_money_and_gives_the_reviewer_no_tasks(saved, tmp_path):
    arguments = "forecast", saved(hidden(long_notes(200))), "--team", tmp_path / "team.toml"
    (cut,), (whole,) = (
        lines(cqaal(*arguments, "--json", *more)) for more in ((), ["--no-passages"])
    )
    for found in (cut, whole):
        assert found["cost"] + found["gold"]["cost"] + found["review"]["cost"] == pytest.approx(120)
        assert min(found["gold"]["notes"], found["review"]["cost"]) > 0
        assert [each["name"] for each in found["annotators"]] == ["ana", "bo"]
        assert found["annotators"][0]["cost"] == pytest.approx(60 * found["annotators"][0]["hours"])
        assert found["f1"] is None
    assert whole["passages"] is None
    assert cut["passages"] > cut["notes"] > whole["notes"]
    assert "120.00 EUR buys about" in cqaal(*arguments).stdout


def test_more_money_than_the_pool_costs_buys_it_all_and_labels_give_an_f1(saved, tmp_path):
    corpus = saved([*NOTES[:12], *hidden(NOTES[12:])])
    options = "--team", tmp_path / "team.toml", "--budget", 5000, "--gold-notes", 0, "--json"
    (found,) = lines(cqaal("forecast", corpus, *options))
    assert found["notes"] == found["pool"] == 28
    assert found["cost"] < 500
    f1 = found["f1"]
    assert f1["low"] < f1["then"] < f1["high"] <= 100
    assert f1["then"] > f1["now"]
