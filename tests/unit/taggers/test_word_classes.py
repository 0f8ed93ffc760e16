import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from cqaal.corpus.invented import invented_notes
from cqaal.corpus.tokens import count_tokens
from cqaal.taggers import NGRAM_MODEL, load_tagger, train, word_classes
from cqaal.taggers.tokenized import TokenFeature, TokenizedNotes
from cqaal.taggers.word_classes import WordClasses
from tests.support.taggers import marked

LISTS = tomllib.loads(Path(word_classes.__file__).with_suffix(".toml").read_text("utf-8"))


def found(feature, *texts):
    """Each word that has the feature, with the name of the class."""
    notes = TokenizedNotes(texts)
    WordClasses.suited_to(notes).mark(notes)
    names = dict(enumerate(LISTS))
    pairs = zip(notes.words(), notes.features[:, feature].tolist(), strict=True)
    return [(word, names.get(number, "other")) for word, number in pairs if number]


def test_each_entry_is_one_token_and_in_one_class():
    for key in ("words", "endings"):
        entries = [entry for own in LISTS.values() for entry in own.get(key, "").split()]
        assert [entry for entry in entries if count_tokens(entry) != 1] == []
        assert [entry for entry in entries if entries.count(entry) > 1] == []


@pytest.mark.parametrize(
    ("word", "name"),
    [
        ("OTITIS", "condition"),
        ("neuropathies", "condition"),
        ("lipomas", "condition"),
        ("miocardiopatía", "condition"),
        ("lesiones", "disorder"),
        ("atenolol", "drug"),
        ("nephrectomy", "procedure"),
        ("April", "month"),
        ("mujeres", "sex"),
        ("Avda", "street"),
    ],
)
def test_a_word_is_known_by_its_list_or_its_ending(word, name):
    assert found(TokenFeature.CLASS, f"{word} diagnosis unlisted") == [(word, name)]


def test_a_head_reaches_three_words_back_within_its_phrase():
    texts = "odd", "disease", "new odd Zorn-Blau disease", "odd, with Zorn fever", "odd\nrash"
    assert found(TokenFeature.HEAD, *texts) == [
        *((word, "disorder") for word in ("odd", "Zorn", "-", "Blau")),
        ("Zorn", "condition"),
    ]


def test_an_abbreviation_has_its_long_forms_class_in_its_own_note_and_case():
    note = "AS was as bad. Aortic stenosis (AS), creatine kinase (CK), night ward (NW)."
    assert found(TokenFeature.MEANING, note, "AS or CK") == [
        ("AS", "condition"),
        ("AS", "condition"),
        ("CK", "molecule"),
        ("NW", "other"),
    ]


def test_chinese_notes_get_no_classes():
    assert WordClasses.suited_to(TokenizedNotes([n.text for n in invented_notes(50, "zh")])) is None


def test_a_tagger_finds_new_words_of_a_class_and_keeps_its_own_lists(tmp_path, monkeypatch):
    kinds = {
        "problem": "gastritis anemia melanoma fibrosis myalgia asthma",
        "drug": "atenolol ramipril losartan heparin aspirin insulin",
    }
    examples = [marked(f"Noted [{w}|{k}] today.") for k, own in kinds.items() for w in own.split()]
    examples += [marked(f"Noted {w} today.") for w in ("nothing", "progress", "visitors", "sleep")]
    tagger = train(examples, NGRAM_MODEL)
    tagger.save(tmp_path)
    monkeypatch.delattr(word_classes, "_built_in")
    unseen = [marked("Noted [neuropathy|problem] today."), marked("Noted [rituximab|drug] today.")]
    texts, loaded = [each.text for each in unseen], load_tagger(tmp_path)

    assert loaded.tag(texts) == [each.spans for each in unseen]
    assert replace(loaded, classes=None).tag(texts) != loaded.tag(texts)
    assert train(examples, NGRAM_MODEL, start_from=loaded).classes is loaded.classes
