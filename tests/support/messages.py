"""Every message that can reach a page, read from the source."""

import ast
import re
from itertools import count
from pathlib import Path

from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir

import cqaal
from cqaal.corpus.formats import Rule
from cqaal.domain.refusals import Obstacle

SOURCE = Path(cqaal.__file__).parent
# What only a command, Label Studio or a server's start ever hears from.
_NO_PAGE = (
    *("cli/", "demo/", "operations/", "web/protocol/", "web/server.py", "console.py"),
    *("batch/checkpoints.py", "corpus/invented/", "planning/team_file.py", "store/upgrade.py"),
    "deidentification/keys.py",
)
# The places of the arguments that end up in a message.
_PARTS = {"phrase": [0], "reject": [0], "exceeded": [1, 3], "as_name": [2], "Fields": [2]}
_NOT_OURS = ("ValidationError", "ValueError", "TypeError", "KeyError", "RuntimeError", "OSError")


def marked_messages():
    found = extract_from_dir(
        SOURCE,
        method_map=[("**.py", "python"), ("**.html", "jinja2")],
        options_map={"**.html": {"silent": "false"}},
        keywords={**DEFAULT_KEYWORDS, "_l": None},
    )
    return {message for _, _, message, *_ in found}


def causes():
    """The wording of each error and warning, with {0}, {1} and so on for what varies."""
    refusals = (re.sub(r"%\(\w+\)s", "{0}", each.value) for each in Obstacle)
    found = {"{0}: {1}", *refusals, *(rule.value for rule in Rule)}
    for path in SOURCE.rglob("*.py"):
        if not path.relative_to(SOURCE).as_posix().startswith(_NO_PAGE):
            found.update(causes_in(path.read_text(encoding="utf-8")))
    return found


def causes_in(source):
    for call in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)):
        name = getattr(call.func, "attr", getattr(call.func, "id", ""))
        is_error = name.endswith("Error") and name not in _NOT_OURS
        for position, argument in enumerate(call.args):
            wording = _wording(argument) if position in _PARTS.get(name, [0] * is_error) else ""
            if re.search(r"[a-z]{2}", re.sub(r"^'\w+'$", "", wording)):
                yield wording


def _wording(node):
    parts, numbers = node.values if isinstance(node, ast.JoinedStr) else [node], count()
    if len(parts) == 1 and not isinstance(getattr(parts[0], "value", None), str):
        return ""
    return "".join(
        p.value if isinstance(p, ast.Constant) else f"{{{next(numbers)}}}" for p in parts
    )
