"""One Label Studio project."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import chain

import httpx

from cqaal.domain.notes import Note
from cqaal.domain.pre_annotation import PreAnnotation
from cqaal.errors import InputError, LabelStudioError, NotFoundError
from cqaal.labelstudio import attachment, views
from cqaal.labelstudio.api import Api, RefusedError, TaskRefusedError
from cqaal.labelstudio.context_fields import with_context, with_queue_name
from cqaal.labelstudio.guidelines import read_guidelines, with_guidelines
from cqaal.labelstudio.label_config import parse_label_config
from cqaal.labelstudio.results import Json, prediction
from cqaal.labelstudio.state import ProjectState, TaskSpec, TaskState
from cqaal.labelstudio.tasks import TASK_FIELDS, new_task, queue_keys, read_task

_PAGE = 1000
_IDS_IN_A_QUERY = 200


class LabelStudioProject:
    """One Label Studio project."""

    def __init__(self, api: Api, project_id: int, backend: attachment.Backend) -> None:
        self._api = api
        self._id = project_id
        self._backend = backend
        try:
            response = api.request("GET", f"api/projects/{project_id}/")
            project = response.json()
            self._xml: str = project["label_config"] or "<View/>"
            self._config = parse_label_config(self._xml)
        except RefusedError as error:
            if error.status == httpx.codes.NOT_FOUND:
                raise NotFoundError(f"Label Studio has no project {project_id}") from None
            raise
        except InputError as error:
            raise InputError(f"project {project_id}: {error}") from None
        self._instructions: str = project["expert_instruction"] or ""
        date = response.headers.get("date")
        self.overview = ProjectState(
            title=project["title"] or "",
            created=datetime.fromisoformat(project["created_at"]),
            read=parsedate_to_datetime(date) if date else datetime.now(UTC),
            labels=self._config.labels,
            schema=self._config.schema,
            shows_context=self._config.shows_context,
            shows_queue_name=self._config.shows_queue_name,
            text_key=self._config.data_key,
            guidelines=read_guidelines(self._instructions),
            tasks=project["task_number"],
            annotations=project["total_annotations_number"] + project["skipped_annotations_number"],
        )

    def changed_tasks(self, since: datetime | None) -> Iterator[list[TaskState]]:
        filters = [] if since is None else [_changed("greater_or_equal", since)]
        for page in self._pages(TASK_FIELDS, filters):
            yield [read_task(task, self._config) for task in page]

    def tasks_with(self, task_ids: Collection[int]) -> Iterator[list[TaskState]]:
        for page in self._selections(TASK_FIELDS, task_ids):
            yield [read_task(task, self._config) for task in page]

    def unchanged_since(self, moment: datetime) -> tuple[int, datetime | None]:
        """How many tasks last changed before that moment, and when the last of them did."""
        query = {"filters": _all_of([_changed("less", moment)]), "ordering": ["-tasks:updated_at"]}
        page = self._list("id,updated_at", query, size=1)
        times = (datetime.fromisoformat(task["updated_at"]) for task in page["tasks"])
        return page["total"], next(times, None)

    def task_times(self) -> dict[int, datetime]:
        """By id, when each last changed."""
        tasks = chain.from_iterable(self._pages("id,updated_at", []))
        return {task["id"]: datetime.fromisoformat(task["updated_at"]) for task in tasks}

    def drafted(self, task_ids: Collection[int]) -> set[int]:
        """Those of the tasks on which somebody has saved a draft."""
        tasks = self._selected("id,draft_exists", task_ids)
        return {task["id"] for task in tasks if task["draft_exists"]}

    def opened(self, task_ids: Collection[int]) -> set[int]:
        """Those that have a prediction, for which Label Studio asks when it first shows a task."""
        tasks = self._selected("id,predictions", task_ids)
        return {task["id"] for task in tasks if task["predictions"]}

    def create_tasks(self, wanted: Sequence[tuple[Note, TaskSpec]]) -> list[int]:
        tasks = [new_task(note, spec, self._config) for note, spec in wanted]
        try:
            reply = self._api.post(f"api/projects/{self._id}/import", tasks, return_task_ids="true")
        except RefusedError as error:
            if error.status == httpx.codes.BAD_REQUEST:
                raise TaskRefusedError("Label Studio refuses the tasks' fields") from None
            raise
        if len(reply.get("task_ids", ())) != len(tasks):
            raise LabelStudioError("Label Studio did not confirm the new tasks")
        return list(reply["task_ids"])

    def place(self, task_id: int, created: datetime | None, spec: TaskSpec) -> bool:
        """Change only the queues' own keys. False if the task that was `created` then is gone."""
        task = self._task(task_id, created)
        if task is not None:  # a PATCH replaces all of the data, so the rest is sent back as it is
            data = task["data"] | queue_keys(spec)
            self._api.patch(f"api/tasks/{task_id}/", {"data": data})
        return task is not None

    def delete_task(self, task_id: int, created: datetime | None) -> None:
        if self._task(task_id, created):
            self._api.request("DELETE", f"api/tasks/{task_id}/")

    def push_predictions(
        self, version: str, pre_annotations: Mapping[int, tuple[str, PreAnnotation]]
    ) -> None:
        """Store a prediction, on each task that lacks one of this version."""
        missing = []
        for task in self._selected("id,predictions", pre_annotations):
            if all(known["model_version"] != version for known in task["predictions"]):
                text, pre_annotation = pre_annotations[task["id"]]
                missing.append(
                    {"task": task["id"], **prediction(pre_annotation, text, self._config, version)}
                )
        if missing:
            self._api.post(f"api/projects/{self._id}/import/predictions", missing)

    def repair_views(self, view_ids: Mapping[str, int | None]) -> dict[str, int]:
        """Give each annotator a working queue, under its old id wherever that still exists."""
        return views.repair_views(self._api, self._id, view_ids)

    def attach_backend(self) -> None:
        """Make Label Studio ask us for predictions and tell us of changes."""
        attachment.attach(self._api, self._id, self._backend)

    def show_context(self) -> None:
        if not self._config.shows_context:
            self._api.patch(f"api/projects/{self._id}/", {"label_config": with_context(self._xml)})

    def show_queue_name(self) -> None:
        if not self._config.shows_queue_name:
            self._api.patch(
                f"api/projects/{self._id}/", {"label_config": with_queue_name(self._xml)}
            )

    def set_guidelines(self, text: str) -> None:
        instructions = with_guidelines(self._instructions, text)
        self._api.patch(f"api/projects/{self._id}/", {"expert_instruction": instructions})

    def _task(self, task_id: int, created: datetime | None) -> Json | None:
        """Unless it is gone, or a restore has given its id to another."""
        for task in self._selected("id,data,created_at", [task_id]):
            if created in (None, datetime.fromisoformat(task["created_at"])):
                return task
        return None

    def _pages(self, include: str, filters: list[Json]) -> Iterator[list[Json]]:
        """Page by id: numbered pages would skip a task whenever an earlier one was deleted."""
        last = 0
        while True:
            items = [*filters, _filter("id", "greater", "Number", last)]
            page = self._list(include, {"filters": _all_of(items)})
            if page["tasks"]:
                yield page["tasks"]
                last = page["tasks"][-1]["id"]
            if not page["tasks"] or len(page["tasks"]) >= page["total"]:
                return

    def _selected(self, include: str, task_ids: Collection[int]) -> Iterator[Json]:
        return chain.from_iterable(self._selections(include, task_ids))

    def _selections(self, include: str, task_ids: Collection[int]) -> Iterator[list[Json]]:
        ids = sorted(task_ids)
        for start in range(0, len(ids), _IDS_IN_A_QUERY):
            chosen = {"all": False, "included": ids[start : start + _IDS_IN_A_QUERY]}
            yield self._list(include, {"selectedItems": chosen})["tasks"]

    def _list(self, include: str, query: Json, size: int = _PAGE) -> Json:
        page: Json = self._api.get(
            "api/tasks/",
            project=self._id,
            page_size=size,
            fields="all",
            include=include,
            resolve_uri="false",  # or a storage address inside a note would be rewritten
            query=json.dumps({"ordering": ["tasks:id"], **query}, separators=(",", ":")),
        )
        return page


def _filter(column: str, operator: str, kind: str, value: object) -> Json:
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": kind, "value": value}


def _changed(operator: str, moment: datetime) -> Json:
    written = moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")  # no other form works
    return _filter("updated_at", operator, "Datetime", written)


def _all_of(filters: list[Json]) -> Json:
    return {"conjunction": "and", "items": filters}
