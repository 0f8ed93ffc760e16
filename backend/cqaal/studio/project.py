"""One Label Studio project, as `campaign.workspace.Workspace`."""

import html
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from cqaal.campaign.records import Hint
from cqaal.campaign.workspace import Overview, Placement, TaskState
from cqaal.errors import InputError, NotFoundError, StudioError
from cqaal.studio import attachment, views
from cqaal.studio.api import Api, RefusedError
from cqaal.studio.label_config import parse_label_config
from cqaal.studio.results import Json, prediction
from cqaal.studio.tasks import TASK_FIELDS, new_task, read_task, task_data

_PAGE = 1000
_IDS_IN_A_QUERY = 200


class StudioProject:
    def __init__(
        self, api: Api, project_id: int, backend: attachment.Backend, email_of: Callable[[int], str]
    ) -> None:
        self._api = api
        self._id = project_id
        self._backend = backend
        self._email_of = email_of
        try:
            response = api.request("GET", f"api/projects/{project_id}/")
            project = response.json()
            self._config = parse_label_config(project["label_config"] or "<View/>")
        except RefusedError as error:
            if error.status == httpx.codes.NOT_FOUND:
                raise NotFoundError(f"Label Studio has no project {project_id}") from None
            raise
        except InputError as error:
            raise InputError(f"project {project_id}: {error}") from None
        date = response.headers.get("date")
        self.overview = Overview(
            title=project["title"] or "",
            created=datetime.fromisoformat(project["created_at"]),
            read=parsedate_to_datetime(date) if date else datetime.now(UTC),
            labels=self._config.labels,
            guidelines=_plain(project["expert_instruction"] or ""),
            tasks=project["task_number"],
            annotations=project["total_annotations_number"] + project["skipped_annotations_number"],
        )

    def changed_tasks(self, since: datetime | None) -> Iterator[list[TaskState]]:
        filters = []
        if since is not None:
            moment = since.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")  # no other form works
            filters.append(_filter("updated_at", "greater_or_equal", "Datetime", moment))
        for page in self._pages(TASK_FIELDS, filters):
            yield [read_task(task, self._config, self._email_of) for task in page]

    def task_ids(self) -> set[int]:
        return {task["id"] for page in self._pages("id", []) for task in page}

    def drafted(self, task_ids: Collection[int]) -> set[int]:
        tasks = self._selected("id,draft_exists", task_ids)
        return {task["id"] for task in tasks if task["draft_exists"]}

    def create_tasks(self, placements: Sequence[Placement]) -> list[int]:
        tasks = [new_task(placement, self._config) for placement in placements]
        reply = self._api.post(f"api/projects/{self._id}/import", tasks, return_task_ids="true")
        if len(reply.get("task_ids", ())) != len(tasks):
            raise StudioError("Label Studio did not confirm the new tasks")
        return list(reply["task_ids"])

    def place(self, task_id: int, placement: Placement) -> None:
        self._api.patch(f"api/tasks/{task_id}/", {"data": task_data(placement, self._config)})

    def push_hints(self, version: str, hints: Mapping[int, tuple[str, Hint]]) -> None:
        missing = []
        for task in self._selected("id,predictions", hints):
            if all(known["model_version"] != version for known in task["predictions"]):
                text, hint = hints[task["id"]]
                missing.append(
                    {"task": task["id"], **prediction(hint, text, self._config, version)}
                )
        if missing:
            self._api.post(f"api/projects/{self._id}/import/predictions", missing)

    def repair_views(self, view_ids: Mapping[str, int | None]) -> dict[str, int]:
        return views.repair_views(self._api, self._id, view_ids)

    def attach_backend(self) -> None:
        attachment.attach(self._api, self._id, self._backend)

    def set_guidelines(self, text: str) -> None:
        markup = "<br>".join(html.escape(line) for line in text.splitlines())
        self._api.patch(f"api/projects/{self._id}/", {"expert_instruction": markup})

    def _pages(self, include: str, filters: list[Json]) -> Iterator[list[Json]]:
        """Page by id: numbered pages would skip a task whenever an earlier one was deleted."""
        last = 0
        while True:
            items = [*filters, _filter("id", "greater", "Number", last)]
            page = self._list(include, {"filters": {"conjunction": "and", "items": items}})
            if page["tasks"]:
                yield page["tasks"]
                last = page["tasks"][-1]["id"]
            if not page["tasks"] or len(page["tasks"]) >= page["total"]:
                return

    def _selected(self, include: str, task_ids: Collection[int]) -> Iterator[Json]:
        ids = sorted(task_ids)
        for start in range(0, len(ids), _IDS_IN_A_QUERY):
            chosen = {"all": False, "included": ids[start : start + _IDS_IN_A_QUERY]}
            yield from self._list(include, {"selectedItems": chosen})["tasks"]

    def _list(self, include: str, query: Json) -> Json:
        page: Json = self._api.get(
            "api/tasks/",
            project=self._id,
            page_size=_PAGE,
            fields="all",
            include=include,
            resolve_uri="false",  # or a storage address inside a note would be rewritten
            query=json.dumps({**query, "ordering": ["tasks:id"]}, separators=(",", ":")),
        )
        return page


def _filter(column: str, operator: str, kind: str, value: object) -> Json:
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": kind, "value": value}


def _plain(markup: str) -> str:
    lines = re.sub(r"(?i)<br\s*/?>|</(p|li|h\d|div)>", "\n", markup)
    return html.unescape(re.sub(r"<[^>]*>", "", lines)).strip()
