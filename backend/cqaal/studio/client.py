"""A Label Studio server, as `campaign.workspace.Studio`."""

from itertools import count

from cqaal.studio.api import Api
from cqaal.studio.attachment import Backend
from cqaal.studio.label_config import parse_label_config
from cqaal.studio.project import StudioProject


class LabelStudio:
    def __init__(self, api: Api, backend: Backend, public_url: str | None = None) -> None:
        self.api = api
        self.backend = backend
        self._public_url = public_url or api.url
        self._emails: dict[int, str] = {}

    def projects(self) -> dict[int, str]:
        titles: dict[int, str] = {}
        for number in count(1):
            page = self.api.get("api/projects/", page=number, page_size=100, include="id,title")
            titles |= {project["id"]: project["title"] or "" for project in page["results"]}
            if not page["next"]:
                break
        return titles

    def users(self) -> list[str]:
        self._emails = {user["id"]: user["email"].lower() for user in self.api.get("api/users/")}
        return sorted(self._emails.values())

    def invitation_link(self) -> str:
        return f"{self._public_url}/user/signup/?token={self.api.get('api/invite')['token']}"

    def create_project(self, title: str, label_config: str) -> int:
        parse_label_config(label_config)  # before anything is made
        return int(
            self.api.post("api/projects/", {"title": title, "label_config": label_config})["id"]
        )

    def open(self, project_id: int) -> StudioProject:
        return StudioProject(self.api, project_id, self.backend, self._email_of)

    def queue_link(self, project_id: int, view_id: int) -> str:
        return f"{self._public_url}/projects/{project_id}/data?tab={view_id}&labeling=1"

    def _email_of(self, user_id: int) -> str:
        if user_id not in self._emails:
            self.users()
        return self._emails.setdefault(user_id, f"user-{user_id}")  # one who has since left
