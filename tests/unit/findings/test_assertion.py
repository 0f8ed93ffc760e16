import re

import pytest

from cqaal.corpus import Findings, Span
from cqaal.corpus.schema import Control, Schema
from cqaal.findings.assertion import ASSERTION, with_assertions
from cqaal.findings.components import Components
from tests.support.findings import entity, example


def statuses(marked, control=ASSERTION):
    """Of the entities in [brackets]."""
    text = re.sub(r"[][]", "", marked)
    places = enumerate(re.finditer(r"\[.*?]", marked))
    spans = tuple(Span(m.start() - 2 * n, m.end() - 2 * n - 2, "problem") for n, m in places)
    found = with_assertions(text, Findings(spans), Schema((control,)))
    return " ".join(each.attributes.get(control.name, "-") for each in found.entities)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Denies [chest pain], [fever] or [cough]. Has [nausea].", "absent absent absent present"),
        ("No [fever] but [cough] at night", "absent present"),
        ("DENIES [chest pain],\r\n[fever]\r\nCough: [dry]", "absent absent present"),
        ("[Pneumonia] cannot be ruled out; [stroke] was ruled out.", "possible absent"),
        ("Mother had [asthma]. History of [gout].", "family past"),
        ("No change in [pain]. A 3 day history of [cough].", "present present"),
        ("Has [non-Hodgkin lymphoma] and [anaemia]", "present present"),
        ("Niega [fiebre] ni [tos], pero refiere [disnea].", "absent absent present"),
        ("Sospecha de [neumonía]. Su madre tuvo [asma].", "possible family"),
        ("否认[高血压]、[糖尿病]，有[头痛]。", "absent absent present"),
        ("无明显诱因出现[无力]、[咳嗽]，不除外[肺炎]。", "present present possible"),
        ("母亲患[哮喘]。既往有[痛风]。", "family past"),
    ],
)
def test_cues_give_the_assertion_before_any_label(text, expected):
    assert statuses(text) == expected


@pytest.mark.parametrize(
    ("name", "choices", "expected"),
    [
        ("Status", ["Affirmed", "Negated"], "Negated Affirmed"),
        ("状态", ["存在", "否定"], "否定 存在"),
        ("flags", ["negated"], "negated -"),
        ("result", ["positive", "negative"], "- -"),
    ],
)
def test_the_rules_answer_in_a_config_s_own_words(name, choices, expected):
    control = Control(name, choices={choice: choice for choice in choices})
    assert statuses("No [fever]. Has [cough].", control) == expected


def test_labels_teach_a_local_cue_and_the_other_rules_still_hold():
    notes = [
        example(text, entity(text, word, assertion=status))
        for word in ("fever", "cough", "rash", "nausea")
        for text, status in ((f"Nil {word}.", "absent"), (f"Has {word}.", "present"))
    ]
    texts = ["Nil chills.", "Has chills.", "Mother had chills."]
    given = [Findings((entity(text, "chills").span,)) for text in texts]
    found = Components.fit(notes, [ASSERTION]).complete(texts, given)
    learned = [each.findings.entities[0].attributes["assertion"] for each in found]
    assert learned == ["absent", "present", "family"]
