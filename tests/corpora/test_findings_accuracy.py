import pytest

from benchmarks.findings import absent, codes, completed, f1, notes_in
from cqaal.corpus.facts import Kind
from cqaal.corpus.formats import read_corpus, write_corpus
from cqaal.findings.components import Components
from cqaal.findings.context import Context
from cqaal.findings.relations import RelationModel


@pytest.mark.parametrize(("language", "floor"), [("english", 78), ("spanish", 90)])
def test_negation_is_learned_beyond_the_rules(data, language, floor):
    by_rules, learned = absent(data, language)
    assert learned.value >= max(floor, by_rules.value)


def test_codes_beat_the_nearest_mention(data):
    assert codes(data)[0].value > 75.9


def test_relations_are_learned(data):
    notes, scored = notes_in(data / "chia/train.jsonl"), notes_in(data / "chia/dev.jsonl")
    components = Components(relations=RelationModel.fit([(Context(n.text), n) for n in notes]))
    assert f1(scored, completed(components, scored), Kind.RELATION).value >= 82


@pytest.mark.parametrize("format", ["brat", "label-studio"])
def test_chia_keeps_every_entity_part_and_relation(data, format, tmp_path):
    notes = [note for part in ("train", "dev") for note in read_corpus(data / f"chia/{part}.jsonl")]
    write_corpus(notes, format, tmp_path / "out")
    write_corpus(read_corpus(tmp_path / "out"), "jsonl", tmp_path / "back.jsonl")
    back = {note.id: note.answer for note in read_corpus(tmp_path / "back.jsonl")}
    assert back == {note.id: note.answer for note in notes}
    assert sum(len(answer.entities) for answer in back.values()) == 27_245 + 4_033
    assert sum(len(answer.relations) for answer in back.values()) == 9_225 + 1_350
