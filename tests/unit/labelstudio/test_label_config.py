from pathlib import Path

import pytest

from cqaal.domain.labels import Label
from cqaal.errors import InputError
from cqaal.labelstudio.label_config import (
    config_for_labels,
    parse_label_config,
    read_label_config,
    ready_config,
)


def test_the_config_at_the_top_of_the_repository_is_the_one_that_ships(pytestconfig):
    assert Path(pytestconfig.rootpath, "label_config.xml").read_text() == ready_config("clinical")
    names = [label.name for label in parse_label_config(ready_config("clinical")).labels]
    assert names == ["disease", "symptom", "exam", "treatment", "body"]


def test_names_aliases_and_several_controls_are_read():
    config = parse_label_config(
        """<View><Text name="title" value="$title"/>
        <Labels name="ents" toName="note"><Label value="Medication" alias="DRUG"/></Labels>
        <labels name="more" toname="note"><label value="Dose"/></labels>
        <Text name="note" value="$body"/></View>"""
    )
    assert (config.schema.text_name, config.data_key) == ("note", "body")
    assert config.labels == (Label("DRUG", "Medication"), Label("Dose", "Dose"))
    assert config.schema.label_controls == {"DRUG": "ents", "Dose": "more"}
    assert config.shown_keys.keys() == {"title", "body"}
    assert list(map(config.resolve, ["Medication", "DRUG", "medication", "dosage", []])) == [
        "DRUG",
        "DRUG",
        "DRUG",
        None,
        None,
    ]


def test_a_label_s_name_stays_text():
    names = ['a "b" <c> & d', "症状"]
    assert [label.name for label in parse_label_config(config_for_labels(names)).labels] == names


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_config_file_is_read_however_it_was_saved(tmp_path, encoding):
    xml = config_for_labels(["症状和体征", "疾病和诊断", "身体部位"])
    path = tmp_path / "config.xml"
    path.write_bytes(f'<?xml version="1.0" encoding="{encoding}"?>\r\n{xml}'.encode(encoding))
    assert read_label_config(str(path)) == xml


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('toName="text"', 'toName="other"', "needs a <Labels"),
        ("<Label ", "<Other ", "holds no <Label"),
        ('"$text"', '"$text" valueType="url"', "the note itself"),
        ("$text", "$cqaal_rank", "the queues use that key"),
        ("<View>", '<!DOCTYPE x [<!ENTITY a "b">]><View>', "not valid XML"),
    ],
)
def test_an_unusable_config_says_why(old, new, cause):
    with pytest.raises(InputError, match=cause):
        parse_label_config(ready_config("clinical").replace(old, new))
