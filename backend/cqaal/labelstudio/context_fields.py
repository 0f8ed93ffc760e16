"""Lines that cannot be labelled: the text around a passage, and the name of the queue."""

import re

from cqaal.corpus.sentences import heading_before
from cqaal.errors import InputError
from cqaal.labelstudio.label_config import AFTER_KEY, ASSIGNEE_KEY, BEFORE_KEY, parse_label_config

_REACH = 300  # characters on each side
# A tag with no name asks for no field, so the user's own tasks need not have these.
_TAG = '<Header value="${key}" size="5" style="{style}"/>'
_STYLE = "margin: 6px; font-size: 14px; font-weight: normal; white-space: pre-wrap; opacity: 0.6"
_ATTRIBUTES = r"""(?:[^>"']|"[^"]*"|'[^']*')"""


def surroundings(text: str, start: int, end: int) -> tuple[str, str]:
    """Some of what comes before this range, under its heading, and some of what follows."""
    first, last = max(start - _REACH, 0), end + _REACH
    before, after = text[first:start].rstrip(), text[end:last].lstrip()
    if first:
        before = "… " + re.sub(r"^\S{0,30}\s+", "", before)
        if (heading := heading_before(text, start)) and heading[0] < first:
            before = f"{text[slice(*heading)].strip()}\n{before}"
    if text[last:].strip():
        after = re.sub(r"\s+\S{0,30}$", "", after) + " …"
    return before, after


def with_context(xml: str) -> str:
    """The label config with a line on each side of its text, and otherwise as it was typed."""
    config = parse_label_config(xml)
    if config.shows_context:
        return xml
    name = re.escape(config.schema.text_name)
    text = re.compile(
        rf"""<!--.*?-->|(<Text\b(?={_ATTRIBUTES}*?\sname\s*=\s*["']{name}["'])"""
        rf"{_ATTRIBUTES}*?(?:/>|>.*?</Text>))",
        re.DOTALL | re.IGNORECASE,
    )
    before, after = (_TAG.format(key=key, style=_STYLE) for key in (BEFORE_KEY, AFTER_KEY))
    changed = text.sub(lambda tag: f"{before}\n{tag[1]}\n{after}" if tag[1] else tag[0], xml)
    if not parse_label_config(changed).shows_context:
        raise InputError("the label config's <Text> could not be found, to put lines around it")
    return changed


def with_queue_name(xml: str) -> str:
    """The label config with a first line that says whose queue the task is in."""
    opening = re.compile(rf"(?:<!--.*?-->|[^<]|<\?.*?>)*<View\b{_ATTRIBUTES}*>", re.DOTALL | re.I)
    tag = f'<Header value="→ ${ASSIGNEE_KEY}" size="5" style="margin: 6px"/>'
    return opening.sub(lambda start: f"{start[0]}\n  {tag}", xml, count=1)
