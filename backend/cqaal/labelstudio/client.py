"""A Label Studio server."""

from datetime import datetime
from itertools import count

from cqaal.labelstudio.api import Api
from cqaal.labelstudio.attachment import Backend
from cqaal.labelstudio.label_config import parse_label_config
from cqaal.labelstudio.project import LabelStudioProject
from cqaal.labelstudio.state import LabelStudioUser


class LabelStudioClient:
    def __init__(self, api: Api, backend: Backend, public_url: str | None = None) -> None:
        self.api = api
        self.backend = backend
        self._public_url = public_url or api.url

    def projects(self) -> dict[int, str]:
        """Titles by id."""
        titles: dict[int, str] = {}
        for number in count(1):
            page = self.api.get("api/projects/", page=number, page_size=100, include="id,title")
            titles |= {project["id"]: project["title"] or "" for project in page["results"]}
            if not page["next"]:
                break
        return titles

    def accounts(self) -> list[LabelStudioUser]:
        return [
            LabelStudioUser(
                user["id"], user["email"].lower(), datetime.fromisoformat(user["date_joined"])
            )
            for user in self.api.get("api/users/")
        ]

    def invitation_link(self) -> str:
        return f"{self._public_url}/user/signup/?token={self.api.get('api/invite')['token']}"

    def create_project(self, title: str, label_config: str) -> int:
        parse_label_config(label_config)  # before anything is made
        self.api.require_community()
        return int(
            self.api.post("api/projects/", {"title": title, "label_config": label_config})["id"]
        )

    def open(self, project_id: int) -> LabelStudioProject:
        self.api.require_community()
        return LabelStudioProject(self.api, project_id, self.backend)

    def queue_link(self, project_id: int, view_id: int) -> str:
        return f"{self._public_url}/projects/{project_id}/data?tab={view_id}&labeling=1"
