import pytest

from cqaal.corpus import Findings
from cqaal.corpus.formats.regions import write_results
from cqaal.domain.pre_annotation import PreAnnotation
from cqaal.labelstudio.label_config import parse_label_config, ready_config
from cqaal.labelstudio.results import REGION_ID, prediction, read_findings
from tests.support.findings import EVERY_CONTROL, EVERY_PART, PAIN, TEXT, entity, relation

CONFIG = parse_label_config(EVERY_CONTROL)


def shown(made, config, text=TEXT):
    config = parse_label_config(config)
    return read_findings(prediction(made, text, config, "v1")["result"], text, config)


def test_the_schema_says_what_is_learned_and_for_which_labels():
    controls = [(c.name, c.is_learned, c.holds_codes, c.labels) for c in CONFIG.schema.controls]
    assert controls == [
        ("assertion", True, False, ("problem",)),
        ("icd10", True, True, None),
        ("remark", False, False, None),
        ("legibility", False, False, None),
    ]
    assert parse_label_config(ready_config("clinical")).schema.is_flat


def test_both_ready_configs_store_the_same_names():
    def names(config):
        schema = parse_label_config(ready_config(config)).schema
        controls = [(each.name, [*each.choices], each.labels) for each in schema.controls]
        return controls, [*schema.relations], schema.label_controls

    assert names("findings") == names("findings-zh")


def test_every_control_is_written_and_read():
    result = write_results(EVERY_PART, TEXT, CONFIG.schema, REGION_ID)
    assert [each["value"]["taxonomy"] for each in result if each["type"] == "taxonomy"] == [
        [["Signs", "R07"]]
    ]
    assert read_findings(result, TEXT, CONFIG) == EVERY_PART


def test_a_pre_annotation_has_the_rules_assertion_and_only_what_the_config_offers():
    coded = Findings.of([entity(TEXT, "chest pain", "Problem", "R07", "X9", severity="mild")])
    made = PreAnnotation(coded.spans, (0.9,), details=coded)
    expected = entity(TEXT, "chest pain", "problem", "R07", assertion="absent")
    assert shown(made, EVERY_CONTROL).entities == (expected,)
    flat = ready_config("clinical").replace("symptom", "problem")
    assert shown(made, flat) == Findings((PAIN.span,))


@pytest.mark.parametrize("labels", [[], ["剂量为"], None])
def test_a_relation_is_stored_by_its_name_even_if_it_was_drawn_without(labels):
    config, text = parse_label_config(ready_config("findings-zh")), "肝素5mg"
    ends = entity(text, "肝素", "drug"), entity(text, "5mg", "dose")
    findings = Findings.of(ends, [relation(*ends)])
    result = write_results(findings, text, config.schema, REGION_ID)
    result[-1]["labels"] = labels
    assert read_findings(result, text, config) == findings


@pytest.mark.parametrize(
    "value", [None, 7, {"choices": 7.5}, {"choices": [None, {}]}, {"text": [[]]}]
)
def test_a_malformed_detail_costs_no_entity(value):
    result = write_results(Findings((PAIN.span,)), TEXT, CONFIG.schema, "a")
    result += [{"id": "a", "from_name": "assertion", "type": "choices", "value": value}]
    result += [{"type": "relation", "from_id": ["a"], "to_id": "gone", "labels": value}]
    assert read_findings(result, TEXT, CONFIG).spans == (PAIN.span,)
