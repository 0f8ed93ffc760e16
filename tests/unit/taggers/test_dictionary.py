import numpy as np
import pytest

from cqaal.corpus import Span
from cqaal.errors import InputError
from cqaal.taggers import Dictionary, Example, Prediction, suggest
from tests.support.taggers import marked


def mentions(dictionary, text):
    return [(text[start:end], label) for start, end, label in dictionary.tag([text])[0]]


def predicted(*found):
    spans = tuple(Span(*span) for *span, _ in found)
    return Prediction(spans, tuple(sure for *_, sure in found), np.empty((0, 2)), np.empty((0, 1)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("🤒 Pain in Spain", [("Pain", "symptom")]),
        ("CHEST  pain", [("CHEST  pain", "complaint")]),
        ("chest\r\npain", [("pain", "symptom")]),
        ("查ＣＴ，头痛头痛", [("ＣＴ", "exam"), ("头痛", "symptom"), ("头痛", "symptom")]),
        ("İß na\u0301usea", [("na\u0301usea", "symptom")]),
        ("", []),
    ],
)
def test_terms_match_whole_tokens_in_any_case_width_or_spacing(text, expected):
    terms = dict.fromkeys(["pain", "头痛", "náusea", " "], "symptom")

    assert mentions(Dictionary(terms | {"chest pain": "complaint", "CT": "exam"}), text) == expected


def test_an_empty_dictionary_finds_nothing():
    assert Dictionary().tag(["fever"]) == [()]


def test_it_learns_the_mentions_that_are_mostly_marked():
    notes = ["[cough|symptom] and a [cold|disease]", "cold hands", "cold feet, [cough|symptom]"]

    dictionary = Dictionary(examples=map(marked, notes))

    assert mentions(dictionary, "cold, cough") == [("cough", "symptom")]


def test_a_word_is_not_blamed_for_the_longer_terms_that_hold_it():
    notes = ["[pain|symptom]", "[chest pain|symptom]", "[back pain|symptom]"]

    assert mentions(Dictionary(examples=map(marked, notes)), "pain") == [("pain", "symptom")]


def test_light_examples_and_those_from_before_a_label_do_not_outvote_it():
    weak = [Example("aspirin", (), weight=0.2), Example("aspirin", (), labels=frozenset("x"))]

    dictionary = Dictionary(examples=[marked("[aspirin|drug]"), *weak, *weak])

    assert mentions(dictionary, "aspirin") == [("aspirin", "drug")]


def test_the_users_label_wins_over_a_learned_one():
    dictionary = Dictionary({"asthma": "disease"}, [marked("[asthma|symptom]")])

    assert mentions(dictionary, "asthma") == [("asthma", "disease")]


def test_it_survives_saving(tmp_path):
    dictionary = Dictionary({"头痛": "症状"}, [marked("[chest pain|symptom]")])
    dictionary.save(tmp_path)

    assert Dictionary.load(tmp_path).matches("头痛 chest pain") == dictionary.matches(
        "头痛 chest pain"
    )
    assert len(dictionary.matches("头痛 chest pain")) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"format": 99}', "upgrade"), ('{"format": 1}', "damaged"), ("[", "damaged")],
)
def test_a_file_that_it_cannot_read_is_refused(tmp_path, content, cause):
    (tmp_path / "dictionary.json").write_text(content)

    with pytest.raises(InputError, match=cause):
        Dictionary.load(tmp_path)


def test_before_the_first_fit_all_terms_are_suggested():
    dictionary = Dictionary({"fever": "symptom"}, [marked("[cough|symptom]")])

    spans, confidences = suggest("fever, cough", None, dictionary)

    assert spans == ((0, 5, "symptom"), (7, 12, "symptom"))
    assert confidences == (0.9, 0.75)


def test_the_users_terms_fill_the_taggers_gaps_and_replace_its_doubts():
    dictionary = Dictionary(dict.fromkeys(["fever", "rash", "cough", "pain"], "symptom"))
    prediction = predicted((7, 11, "drug", 0.4), (13, 18, "drug", 0.99), (20, 30, "symptom", 0.5))

    spans, confidences = suggest("fever, rash, cough, chest pain", prediction, dictionary)

    assert spans == ((0, 5, "symptom"), (7, 11, "symptom"), (13, 18, "drug"), (20, 30, "symptom"))
    assert confidences == (0.9, 0.9, 0.99, 0.5)
