"""A real Label Studio, shared by all the tests of a run."""

import os
import secrets
from dataclasses import dataclass
from functools import cached_property

import pytest

from cqaal.demo.processes import free_port
from cqaal.demo.servers import Login, local_label_studio, new_admin, sign_up
from cqaal.labelstudio.api import Api
from cqaal.labelstudio.label_config import ready_config

WITH_RENAME_LABELS = {"EXPERIMENTAL_FEATURES": "true"}


@dataclass
class RunningStudio:
    url: str
    admin: Login

    @cached_property
    def api(self):
        return self.api_of(self.admin)

    @property
    def env(self):
        return {"LABEL_STUDIO_URL": self.url, "LABEL_STUDIO_API_KEY": self.admin.token}

    def api_of(self, login):
        return Api(self.url, login.token)

    def new_user(self, name):
        return sign_up(self.url, f"{name}.{secrets.token_hex(3)}@example.org")

    def new_project(self, label_config=None, title="Invented notes"):
        project = {"title": title, "label_config": label_config or ready_config("clinical")}
        return self.api.post("api/projects/", project)["id"]

    def act(self, project_id, action, **form):
        """Run one of the Data Manager's actions on every task."""
        form = {"selectedItems": {"all": True, "excluded": []}, **form}
        return self.api.post("api/dm/actions", form, id=action, project=project_id)

    def rename_label(self, project_id, old, new):
        """Both steps that Label Studio asks for: its action, and the edit to the config."""
        names = {"old_label_name": old, "new_label_name": new}
        self.act(project_id, "rename_labels", control_tag="label", **names)
        self.edit_config(project_id, f'value="{old}"', f'value="{new}"')

    def edit_config(self, project_id, old, new):
        path = f"api/projects/{project_id}/"
        self.api.patch(path, {"label_config": self.api.get(path)["label_config"].replace(old, new)})

    def tasks(self, project_id):
        page = self.api.get("api/tasks/", project=project_id, fields="all", page_size=10_000)
        return sorted(page["tasks"], key=lambda task: task["id"])


@pytest.fixture(scope="session")
def label_studio(request, tmp_path_factory):
    """`TEST_STUDIO="URL EMAIL PASSWORD TOKEN"` reuses a throwaway one, to save its slow start."""
    on_servers = request.config.getoption("--servers")
    if (running := os.environ.get("TEST_STUDIO")) and not on_servers:
        url, *login = running.split()
        yield RunningStudio(url, Login(*login))
        return
    admin, folder = new_admin(), tmp_path_factory.mktemp("label-studio")
    env = request.getfixturevalue("postgres").studio_env() if on_servers else {}
    with local_label_studio(folder, free_port(), admin, env | WITH_RENAME_LABELS) as server:
        yield RunningStudio(server.url, admin)
