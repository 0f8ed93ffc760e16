import pytest

from cqaal.corpus import Findings
from cqaal.corpus.terms import Term
from cqaal.findings.components import Components
from cqaal.findings.terminology import Terminology
from tests.support.findings import entity, example

TERMS = Terminology.of(
    [
        Term("Atrial fibrillation", "problem", "I48"),
        Term("type 2 diabetes", "problem", "E11"),
        Term("hyperthyroidism", "", "E05"),
        Term("left knee pain", "problem", "M25.562"),
        Term("cold", "", "J00"),
        Term("cold", "", "T69"),
        Term("高血压", "problem", "I10"),
        Term("iron", "drug", "B03A"),
    ]
)


def codes(text, words, notes=(), label="problem", terms=TERMS):
    given = Findings((entity(text, words, label).span,))
    (found,) = Components.fit(notes, terminology=terms).complete([text], [given])
    return found.findings.entities[0].codes


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("ＡＴＲＩＡＬ\r\n fibrillation", ("I48",)),
        ("atrial fibrilation", ("I48",)),
        ("高血压病", ("I10",)),
        ("hyperthyroidism", ("E05",)),
        ("pneumonia", ()),
        ("cold", ()),  # ambiguous
        ("iron", ()),  # a drug's
        ("type 1 diabetes", ()),
        ("type I diabetes", ()),
        ("type II diabetes", ("E11",)),
        ("hypothyroidism", ()),
        ("right knee pain", ()),
    ],
)
def test_a_mention_gets_the_code_of_a_term_that_is_alike_and_means_the_same(words, expected):
    assert codes(words, words) == expected


def test_an_abbreviation_is_coded_as_its_note_defines_it():
    assert codes("Known atrial fibrillation (AF).", "AF") == ("I48",)
    assert codes("Known AF.", "AF") == ()


def test_a_near_match_leans_to_the_code_that_its_own_note_names():
    terms = [Term("cardiac arrhythmia", "", "I49"), Term("sinus arrhythmia", "", "I49.8")]
    components = Components.fit([], terminology=Terminology.of(terms))
    texts = ["An arrhythmia.", "An arrhythmia. It is a cardiac arrhythmia."]
    vague = entity(texts[0], "arrhythmia").span
    given = [Findings((vague,)), Findings((vague, entity(texts[1], "cardiac arrhythmia").span))]
    found = components.complete(texts, given)
    assert [each.findings.entities[0].codes for each in found] == [("I49.8",), ("I49",)]


def test_a_near_match_leans_to_a_code_that_annotators_use():
    terms = [Term("cardiac arrhythmia", "", "I49"), Term("sinus arrhythmia", "", "I49.8")]
    note = example("Irregular beats", entity("Irregular beats", "beats", "problem", "I49"))
    assert codes("arrhythmia", "arrhythmia", [], terms=Terminology.of(terms)) == ("I49.8",)
    assert codes("arrhythmia", "arrhythmia", [note], terms=Terminology.of(terms)) == ("I49",)


@pytest.mark.parametrize(("shown", "expected"), [(2, ("E27.8",)), (3, ("N28.1",))])
def test_words_that_three_codes_use_for_each_other_are_synonyms(shown, expected, tmp_path):
    kinds = ["stone", "failure", "injury"][:shown]
    terms = [Term(f"{word} {kind}", "", kind) for kind in kinds for word in ("renal", "kidney")]
    terms += [Term("kidney cysts", "", "N28.1"), Term("adrenal cysts", "", "E27.8")]
    Terminology.of(terms).save(tmp_path)
    assert codes("renal cysts", "renal cysts", terms=Terminology.load(tmp_path)) == expected


def test_what_annotators_chose_comes_before_the_terminology():
    text = "A cold, with atrial fibrillation and atrial flutter."
    chosen = (
        entity(text, "cold", "problem", "J00"),
        entity(text, "atrial fibrillation", "problem", "I48.0"),
    )
    notes = [example(text, *chosen, entity(text, "atrial flutter"))]
    found = [
        codes(words, words, notes) for words in ("Cold", "atrial fibrillation", "atrial flutter")
    ]
    assert found == [("J00",), ("I48.0",), ()]


def test_only_whole_terms_with_a_label_are_pre_marked():
    found = TERMS.labels_in(["Irons; atrial FIBRILLATION, a cold", "有高血压"])
    assert found == {"atrial fibrillation": "problem", "高 血 压": "problem"}
