"""What the rest of a note, its case and its pool add."""

from dataclasses import replace

import numpy as np
import pytest

from cqaal.corpus.invented import invented_notes
from cqaal.taggers import NGRAM_MODEL, Dictionary, Example, lattice, load_tagger, train
from cqaal.taggers.decoding import Decoding
from cqaal.taggers.tags import tags_to_spans
from cqaal.taggers.tokenized import TokenizedNotes
from tests.support.taggers import marked


def decoded(texts, sure, doubt=0.5):
    """The entities, for a tagger that is sure of the first note's first `sure` tokens alone."""
    notes = TokenizedNotes(texts)
    emissions = np.tile(np.float32([doubt, 0, 0]), (len(notes), 1))
    emissions[0, 1] = emissions[1:sure, 2] = 9
    steps = lattice.forbid_illegal(np.zeros((4, 4), np.float32))
    tags = Decoding(0, 1, 4).best_tags(notes, emissions, steps)
    pairs = zip(texts, notes.by_note(tags), notes.by_note(notes.offsets), strict=True)
    return [[text[s.start : s.end] for s in tags_to_spans(t, o, ["x"])] for text, t, o in pairs]


def test_a_mention_and_its_abbreviation_are_found_throughout_their_own_note():
    texts = ["Zorn fever (ZF), so ZORN FEVER or ZF (mild), not zorn", "Zorn fever, ZF"]
    assert decoded(texts, 2) == [["Zorn fever", "ZF", "ZORN FEVER", "ZF"], []]
    assert decoded(texts, 2, doubt=5) == [["Zorn fever"], []]
    assert decoded(["头，头痛"], 1) == [["头"]]


@pytest.mark.parametrize(
    ("text", "belief", "expected"),
    [
        ("Zorn (", 2, ["Zorn"]),
        ("）Zorn fever", 2, ["Zorn fever"]),
        ("Zorn (Z) fever (ZF", 2, ["Zorn (Z) fever", "ZF"]),
        ("555) 0100", 4, ["555) 0100"]),
    ],
)
def test_only_a_sure_tagger_leaves_half_a_pair_of_brackets_in_an_entity(text, belief, expected):
    notes = TokenizedNotes(["Not this", text, "(nor this)"])
    emissions = np.tile(np.float32([0, belief - 0.1, belief]), (len(notes), 1))
    steps = lattice.forbid_illegal(np.zeros((4, 4), np.float32))
    tags = notes.by_note(Decoding(bracket_penalty=3).best_tags(notes, emissions, steps))
    spans = tags_to_spans(tags[1], notes.by_note(notes.offsets)[1], ["x"])
    assert [text[start:end] for start, end, _ in spans] == expected
    assert all([*tags[0], *tags[2]])


def test_curly_apostrophes_are_straight_ones():
    examples = [marked("Has [Crohn's disease|x] now"), marked("Has nothing now")]
    for tagger in (train(examples, NGRAM_MODEL), Dictionary(examples=examples)):
        assert tagger.tag(["Has Crohn’s disease now"]) == [examples[0].spans]


@pytest.mark.parametrize("terms", [{"ALL": "x", "asthma": "x"}, None])
def test_an_acronym_marks_no_ordinary_word(terms):
    dictionary = Dictionary(terms, [] if terms else [marked("[ALL|x] and [Asthma|x]")])
    assert dictionary.tag(["All all ALL ASTHMA"]) == [((8, 11, "x"), (12, 18, "x"))]


def test_clusters_from_the_pool_are_saved_and_outlast_a_warm_start(tmp_path):
    notes = invented_notes(400, "en")
    examples, texts = [Example(n.text, n.spans) for n in notes[:10]], [n.text for n in notes]
    tagger = train(examples, pool=texts[10:], epochs=8)
    tagger.save(tmp_path)
    loaded = load_tagger(tmp_path)
    assert loaded.tag(texts) == tagger.tag(texts) != replace(tagger, clusters=None).tag(texts)
    assert train(examples, start_from=loaded, epochs=1).clusters is loaded.clusters
