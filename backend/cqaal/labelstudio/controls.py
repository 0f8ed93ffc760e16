"""A label config's controls beyond its labels. The editor ignores the case of tags and keys."""

from collections.abc import Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element

from cqaal.corpus.formats.regions import FLAG_CONTROL
from cqaal.corpus.schema import PATH_STEP, Control, Schema
from cqaal.domain.labels import Label

_NO_ANSWER = ("labels", "filter")


def tags(root: Element, name: str) -> list[Element]:
    return [element for element in root.iter() if element.tag.lower() == name]


def attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.lower() == name), "")


def listed_in(element: Element, name: str) -> list[str]:
    return [word.strip() for word in attribute(element, name).split(",") if word.strip()]


def read_schema(
    root: Element, text_name: str, labels: Sequence[Label], offered_by: Mapping[str, str]
) -> Schema:
    parents = {child: parent for parent in root.iter() for child in parent}
    controls = []
    for element in root.iter():
        name, tag = element.get("name", ""), element.tag.lower()
        per_region = attribute(element, "perregion").lower() == "true"
        is_flag = name == FLAG_CONTROL and not per_region
        if name and attribute(element, "toname") and tag not in _NO_ANSWER and not is_flag:
            multiple = attribute(element, "choice") == "multiple" or tag == "taxonomy"
            shown_for = _shown_for(element, parents, labels, offered_by)
            choices = dict(_choices(element, "", ""))
            controls.append(Control(name, tag, per_region, choices, multiple, shown_for))
    # The editor has no alias for a relation, and passes over one.
    relations = {
        each.get("alias") or title: title
        for each in tags(root, "relation")
        if (title := each.get("value"))
    }
    return Schema(tuple(controls), relations, offered_by, text_name)


def _choices(element: Element, names: str, titles: str) -> Iterator[tuple[str, str]]:
    """Each one's stored name and its title. Those inside another are paths."""
    for child in element:
        if child.tag.lower() == "choice" and (title := child.get("value")):
            name = names + (child.get("alias") or title)
            yield name, titles + title
            yield from _choices(child, name + PATH_STEP, titles + title + PATH_STEP)
        else:
            yield from _choices(child, names, titles)


def _shown_for(
    element: Element | None,
    parents: Mapping[Element, Element],
    labels: Sequence[Label],
    offered_by: Mapping[str, str],
) -> tuple[str, ...] | None:
    """The labels that it, and each view around it, is limited to."""
    shown = list(labels)
    while element is not None:
        if values := listed_in(element, "whenlabelvalue"):
            shown = [label for label in shown if {label.name, label.title} & set(values)]
        if (control := attribute(element, "whentagname")) in offered_by.values():
            shown = [label for label in shown if offered_by[label.name] == control]
        element = parents.get(element)
    return None if len(shown) == len(labels) else tuple(label.name for label in shown)
