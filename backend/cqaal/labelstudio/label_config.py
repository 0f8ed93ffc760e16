"""What a project's label config says about its text, its labels and its other controls."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, tostring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from cqaal.corpus.formats.sources import open_file
from cqaal.corpus.schema import Schema
from cqaal.domain.labels import CHINESE_NAMES, Label
from cqaal.errors import InputError
from cqaal.labelstudio.controls import attribute, listed_in, read_schema, tags

IN_CHINESE = "-zh"
READY_CONFIGS = tuple(
    name + end for name in ("clinical", "findings", "deidentification") for end in ("", IN_CHINESE)
)
ASSIGNEE_KEY = "cqaal_assignee"
RANK_KEY = "cqaal_rank"
BEFORE_KEY, AFTER_KEY = "cqaal_before", "cqaal_after"
_CHINESE_WORDS = {
    f"Queue of ${ASSIGNEE_KEY}": f"队列属于 ${ASSIGNEE_KEY}",
    "Assertion": "状态",
    "Code": "编码",
    "Type a code, then press Enter": "输入编码后按回车",
    "Flag for review": "标记待复核",
}


@dataclass(frozen=True, slots=True)
class LabelConfig:
    data_key: str
    labels: tuple[Label, ...]
    schema: Schema
    shown_keys: Mapping[str, str]  # each with its tag; Label Studio refuses a task that lacks one

    @property
    def shows_context(self) -> bool:
        return BEFORE_KEY in self.shown_keys

    @property
    def shows_queue_name(self) -> bool:
        return ASSIGNEE_KEY in self.shown_keys

    def resolve(self, name: object) -> str | None:
        """The label with this alias or value. Label Studio stores either, depending on who drew."""
        if not isinstance(name, str):
            return None
        if name in self.schema.label_controls:
            return name
        exact = [label.name for label in self.labels if label.title == name]
        # A model that was trained elsewhere may spell a label in another case.
        alike = [
            label.name
            for label in self.labels
            if name.casefold() in (label.name.casefold(), label.title.casefold())
        ]
        return next(iter(exact or alike), None)


@lru_cache(maxsize=64)
def parse_label_config(xml: str) -> LabelConfig:
    """Read the first <Text> that has <Labels>, with every <Labels> over it."""
    try:
        root: Element = fromstring(xml.strip("\ufeff \t\r\n"))
    except (ParseError, DefusedXmlException) as error:
        raise InputError(f"the label config is not valid XML: {error}") from None
    for text in tags(root, "text"):
        name = text.get("name", "")
        controls = [each for each in tags(root, "labels") if name in listed_in(each, "toname")]
        if name and controls:
            return _describe(root, text, controls)
    raise InputError(
        'the label config needs a <Labels toName="…"> whose toName is the name of a <Text>'
    )


def ready_config(name: str) -> str:
    """One of `READY_CONFIGS`."""
    file = files("cqaal.labelstudio") / "label_configs" / f"{name.removesuffix(IN_CHINESE)}.xml"
    xml = file.read_text(encoding="utf-8")
    return _in_chinese(xml) if name.endswith(IN_CHINESE) else xml


def read_label_config(name_or_path: str) -> str:
    """One of `READY_CONFIGS`, or the checked content of a file."""
    if name_or_path in READY_CONFIGS:
        return ready_config(name_or_path)
    with open_file(Path(name_or_path)) as source:
        # The declaration names the file's encoding, which the text no longer has.
        xml = re.sub(r"^\s*<\?xml[^>]*>", "", source.read()).strip()
    try:
        parse_label_config(xml)
    except InputError as error:
        raise InputError(f"{name_or_path}: {error}") from None
    return xml


def config_for_labels(names: Iterable[str], like: str = "clinical") -> str:
    """A ready config, with these labels in place of its own."""
    root: Element = fromstring(ready_config(like))
    (control,) = tags(root, "labels")
    control[:] = [Element("Label", value=name) for name in names]
    return tostring(root, encoding="unicode")


def _in_chinese(xml: str) -> str:
    """The English names stay as aliases, so that files and models are the same in both."""
    root: Element = fromstring(xml)
    for element in root.iter():
        if (name := element.get("value", "")) in CHINESE_NAMES:
            element.attrib |= {"value": CHINESE_NAMES[name], "alias": name}
        if names := element.get("whenLabelValue"):
            both = (f"{each},{CHINESE_NAMES[each]}" for each in names.split(","))
            element.set("whenLabelValue", ",".join(both))
        element.attrib = {key: _CHINESE_WORDS.get(words, words) for key, words in element.items()}
    return tostring(root, encoding="unicode")


def _describe(root: Element, text: Element, controls: list[Element]) -> LabelConfig:
    source = text.get("value", "")
    if not source.startswith("$") or attribute(text, "valuetype").lower() == "url":
        raise InputError('the label config\'s <Text> must hold the note itself, as value="$text"')
    if re.search(r"[$.\[{]", source[1:]):
        raise InputError(
            f"the label config's <Text> cannot read {source}: "
            'the note must be one whole field of the task, as in value="$text"'
        )
    if source[1:] in (ASSIGNEE_KEY, RANK_KEY):
        raise InputError(f"the label config's <Text> cannot read {source}: the queues use that key")
    labels: dict[str, Label] = {}
    offered_by: dict[str, str] = {}
    for control in controls:
        for tag in tags(control, "label"):
            if title := tag.get("value"):
                name = tag.get("alias") or title
                labels.setdefault(name, Label(name, title))
                offered_by.setdefault(name, control.get("name", ""))
    if not labels:
        raise InputError('the label config\'s <Labels> holds no <Label value="…">')
    shown_keys = {
        key: element.tag.lower()
        for element in root.iter()
        for key in re.findall(r"\$(\w+)", element.get("value", ""))
    }
    schema = read_schema(root, text.get("name", ""), tuple(labels.values()), offered_by)
    return LabelConfig(source[1:], tuple(labels.values()), schema, shown_keys)
