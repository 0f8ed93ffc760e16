import pytest

from cqaal.labelstudio.context_fields import surroundings, with_context
from cqaal.labelstudio.label_config import READY_CONFIGS, parse_label_config, ready_config

LABELS = '<Labels name="label" toName="t"><Label value="x"/></Labels>'


@pytest.mark.parametrize("name", READY_CONFIGS)
def test_the_ready_configs_show_context_already(name):
    assert with_context(ready_config(name)) == ready_config(name)


@pytest.mark.parametrize(
    "text",
    ['<Text name="t" value="$text"/>', "<Text title='a > b' value='$text'\n name='t'></Text>"],
)
def test_context_goes_around_the_labelled_text_and_changes_nothing_else(text):
    before = f'<View><!-- <Text name="t"/> --><Text name="title" value="$title"/>{LABELS}'
    changed = with_context(f"{before}{text}</View>")
    assert changed.startswith(f'{before}<Header value="$cqaal_before"')
    assert f'\n{text}\n<Header value="$cqaal_after"' in changed
    assert parse_label_config(changed).shows_context


def test_a_passage_far_into_a_section_still_shows_its_heading():
    text = "Family history:\n" + "Nothing of note. " * 50 + "Diabetes. " + "More words. " * 50
    before, after = surroundings(text, text.index("Diabetes"), text.index(" More"))
    assert before.startswith("Family history:\n… ")
    assert before.endswith("of note.")
    assert after.startswith("More words.")
    assert after.endswith(" …")
    assert surroundings("Diabetes.", 0, 9) == ("", "")
