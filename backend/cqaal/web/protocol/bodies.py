"""Reading the protocol's request bodies. An error names the field, and never quotes it."""

import re
from typing import NamedTuple

from flask import request

from cqaal.errors import InputError
from cqaal.labelstudio.label_config import LabelConfig, parse_label_config
from cqaal.labelstudio.results import Json

# A webhook that has a payload can carry 5,000 whole tasks.
MOST_BYTES = 256 * 2**20


class ProjectKey(NamedTuple):
    id: int
    created: int | None = None


def json_body() -> Json:
    request.max_content_length = MOST_BYTES
    try:
        body = request.get_json(force=True, silent=True)
    except RecursionError:
        body = None
    if not isinstance(body, dict):
        raise InputError("the body must be a JSON object")
    return body


def project_key(field: object) -> ProjectKey:
    """Protocol calls send "<id>.<creation time>", and webhooks the id or the whole project."""
    value = field.get("id") if isinstance(field, dict) else field
    match = re.fullmatch(r"([0-9]{1,9})(?:\.([0-9]{1,12}))?", str(value))
    if match is None:
        raise InputError("the field `project` is missing, or names no project")
    return ProjectKey(int(match[1]), int(match[2]) if match[2] else None)


def label_config(body: Json, field: str) -> LabelConfig:
    if not isinstance(body.get(field), str):
        raise InputError(f"the field `{field}` must hold the project's label config")
    return parse_label_config(body[field])


def tasks(body: Json) -> list[Json]:
    listed = body.get("tasks")
    if not isinstance(listed, list) or not all(isinstance(task, dict) for task in listed):
        raise InputError("the field `tasks` must be a list of tasks")
    return listed


def drawn_result(body: Json) -> object:
    """In interactive mode, the regions that the annotator has just drawn."""
    params = body.get("params")
    context = params.get("context") if isinstance(params, dict) else None
    return context.get("result") if isinstance(context, dict) else None
