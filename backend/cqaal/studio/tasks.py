"""Tasks to and from the JSON of Label Studio's API."""

import math
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from cqaal.campaign.workspace import Placement, Submission, TaskState
from cqaal.corpus.documents import Spans
from cqaal.studio.label_config import ASSIGNEE_KEY, RANK_KEY, LabelConfig
from cqaal.studio.results import Json, is_flagged, read_spans

# Label Studio applies one `include` to a task and to its annotations, so both are listed.
TASK_FIELDS = (
    "id,data,meta,annotations,predictions,"
    "result,completed_by,was_cancelled,ground_truth,lead_time,parent_prediction,created_at,updated_at"
)
_NOTE_KEY = "cqaal_note"
_RANK_DIGITS = 10  # PostgreSQL sorts ranks as text, so they are padded to one width


def task_text(task: object, config: LabelConfig) -> str | None:
    data = task.get("data") if isinstance(task, dict) else None
    text = data.get(config.data_key) if isinstance(data, dict) else None
    return text if isinstance(text, str) else None


def read_task(task: Json, config: LabelConfig, email_of: Callable[[int], str]) -> TaskState:
    text = task_text(task, config)
    data = dict(task["data"]) if isinstance(task["data"], dict) else {}
    data.pop(config.data_key, None)
    assignee, rank = data.pop(ASSIGNEE_KEY, ""), data.pop(RANK_KEY, None)
    is_placed = isinstance(rank, str) and len(rank) == _RANK_DIGITS and rank.isdecimal()
    note_key = task["meta"].get(_NOTE_KEY) if isinstance(task.get("meta"), dict) else None
    return TaskState(
        id=task["id"],
        text=text,
        note_key=note_key if type(note_key) is int and 0 < note_key < 2**31 else None,
        data=data,
        assignee=assignee if isinstance(assignee, str) else "",
        rank=min(int(rank), 2**31 - 1) if is_placed else None,
        answers=tuple(
            _read_answer(annotation, task, text, config, email_of)
            for annotation in task["annotations"]
            if text and annotation["completed_by"] and not _is_converted_prediction(annotation)
        ),
        submissions=sum(not annotation["was_cancelled"] for annotation in task["annotations"]),
        skips=sum(annotation["was_cancelled"] for annotation in task["annotations"]),
    )


def task_data(placement: Placement, config: LabelConfig) -> Json:
    """All of a task's data, since a PATCH replaces it whole."""
    rank = "" if placement.rank is None else f"{placement.rank:0{_RANK_DIGITS}}"
    return {
        **placement.data,
        config.data_key: placement.text,
        ASSIGNEE_KEY: placement.assignee,
        RANK_KEY: rank,
    }


def new_task(placement: Placement, config: LabelConfig) -> Json:
    """Of the note's other keys, only those that the label config shows leave our store."""
    shown = {key: placement.data.get(key, "") for key in config.shown_keys}
    data = task_data(replace(placement, data=shown), config)
    return {"data": data, "meta": {_NOTE_KEY: placement.note_key}}


def _is_converted_prediction(annotation: Json) -> bool:
    """Raw model output that a Data Manager action credited to whoever ran it."""
    return bool(annotation.get("parent_prediction")) and annotation.get("lead_time") is None


def _read_answer(
    annotation: Json, task: Json, text: str, config: LabelConfig, email_of: Callable[[int], str]
) -> Submission:
    skipped, seconds = annotation["was_cancelled"], annotation.get("lead_time")
    return Submission(
        id=annotation["id"],
        annotator=email_of(annotation["completed_by"]),
        skipped=skipped,
        # A skip still carries the pre-annotation, which nobody vouched for.
        spans=() if skipped else read_spans(annotation["result"], text, config),
        created=datetime.fromisoformat(annotation["created_at"]),
        updated=datetime.fromisoformat(annotation["updated_at"]),
        seconds=seconds if seconds is not None and 0 <= seconds < math.inf else None,
        shown=_shown(annotation, task, text, config),
        flagged=is_flagged(annotation["result"]),
        ground_truth=bool(annotation.get("ground_truth")),
    )


def _shown(annotation: Json, task: Json, text: str, config: LabelConfig) -> Spans | None:
    """The prediction that was on the screen. A resumed draft forgets it, so then the latest."""
    predictions = task.get("predictions", ())
    named = [p for p in predictions if p["id"] == annotation.get("parent_prediction")]
    earlier = [p for p in predictions if p["created_at"] <= annotation["created_at"]]
    shown = max(named or earlier, key=lambda prediction: prediction["id"], default=None)
    return None if shown is None else read_spans(shown["result"], text, config)
