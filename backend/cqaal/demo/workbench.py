"""An annotator's queue, worked through the same calls that Label Studio's editor makes."""

from dataclasses import dataclass

import httpx

from cqaal.corpus import Findings, Spans
from cqaal.corpus.formats.regions import write_results
from cqaal.corpus.schema import Schema
from cqaal.labelstudio.api import Api, RefusedError
from cqaal.labelstudio.label_config import parse_label_config
from cqaal.labelstudio.results import REGION_ID, Json, read_visible


@dataclass(frozen=True, slots=True)
class OpenTask:
    id: int
    text: str
    shown: Spans
    prediction_id: int | None


class Workbench:
    def __init__(self, api: Api, project_id: int, view_id: int) -> None:
        self._api = api
        self._project_id = project_id
        self._view = api.get(f"api/dm/views/{view_id}/")["data"]
        self._config = parse_label_config(api.get(f"api/projects/{project_id}/")["label_config"])

    @property
    def schema(self) -> Schema:
        return self._config.schema

    def next_task(self) -> OpenTask | None:
        query = {
            "filters": self._view["filters"],
            "ordering": self._view["ordering"],
            "selectedItems": {"all": True, "excluded": []},
        }
        try:
            task = self._api.post("api/dm/actions", query, id="next_task", project=self._project_id)
        except RefusedError as error:
            if error.status == httpx.codes.NOT_FOUND:
                return None
            raise
        text = task["data"][self._config.data_key]
        shown: Json = next(iter(task["predictions"]), {})
        spans = read_visible(shown.get("result"), text, self._config).spans
        return OpenTask(task["id"], text, spans, shown.get("id"))

    def submit(
        self, task: OpenTask, answer: Spans | Findings, seconds: float, *, skip: bool = False
    ) -> int:
        """Returns the annotation's id."""
        annotation = {
            "result": self.result(task, answer),
            "lead_time": seconds,
            "was_cancelled": skip,
            "parent_prediction": task.prediction_id,
        }
        return int(self._api.post(f"api/tasks/{task.id}/annotations/", annotation)["id"])

    def result(self, task: OpenTask, answer: Spans | Findings) -> list[Json]:
        findings = answer if isinstance(answer, Findings) else Findings(answer)
        return write_results(findings, task.text, self.schema, REGION_ID)
