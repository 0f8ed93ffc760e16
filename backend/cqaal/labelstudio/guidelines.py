"""Our plain-text guidelines, inside a project's instructions, which are HTML."""

import html
import re

_OURS = re.compile(r'<div class="cqaal">((?:[^<]|<br\s*/?>)*)</div>')
_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)


def read_guidelines(instructions: str) -> str:
    found = _OURS.search(instructions)
    ours = found[1] if found else instructions if _is_plain(instructions) else ""
    return html.unescape(_LINE_BREAK.sub("\n", ours)).strip()


def with_guidelines(instructions: str, text: str) -> str:
    """Plain text cannot hold a link, a table or an image, so it goes beside such instructions."""
    markup = "<br>".join(html.escape(line) for line in text.splitlines())
    if _is_plain(instructions):
        return markup
    ours = f'<div class="cqaal">{markup}</div>' if markup else ""
    replaced, count = _OURS.subn(lambda _: ours, instructions, count=1)
    return replaced if count else instructions + ours


def _is_plain(markup: str) -> bool:
    return "<" not in _LINE_BREAK.sub("", markup)
