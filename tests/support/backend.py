"""A real `cqaal serve`, and the command line that goes with it."""

import json
import os
import subprocess
import sys

import pytest

from cqaal.corpus.formats import write_corpus
from cqaal.demo.processes import free_port, wait_for
from cqaal.demo.servers import local_backend
from cqaal.demo.workbench import Workbench
from cqaal.reports.status import read_status
from cqaal.services.wiring import build_services
from cqaal.settings import Settings

SECRET = "invented-secret"


class RunningBackend:
    """Not yet started: use `with backend.server:`, or the `backend` fixture."""

    def __init__(self, folder, label_studio, env=None):
        self.folder, self.label_studio = folder, label_studio
        home, port = folder / "home", free_port()
        self.env = {
            "CQAAL_HOME": str(home),
            "CQAAL_PORT": str(port),
            "CQAAL_SECRET": SECRET,
            **label_studio.env,
            **(env or {}),
        }
        self.server = local_backend(home, port, self.env)
        self.url = self.server.url
        self.settings = Settings(
            **{
                name.removeprefix("CQAAL_").lower() if name.startswith("CQAAL_") else name: value
                for name, value in self.env.items()
            }
        )
        self.services = build_services(self.settings)

    def run(self, *arguments, check=True, **env):
        result = subprocess.run(
            [sys.executable, "-m", "cqaal", *map(str, arguments)],
            env=os.environ | self.env | env,
            capture_output=True,
            encoding="utf-8",
        )
        assert not check or result.returncode == 0, result.stderr
        return result

    def team_file(self, *logins, terms="hourly_rate = 60"):
        path = self.folder / "team.toml"
        entries = (f'[[annotator]]\nname = "{login.email}"\n{terms}\n' for login in logins)
        path.write_text("\n".join(entries))
        return path

    def connect(self, project_id, *logins, **terms):
        """Returns each annotator's link."""
        team = self.team_file(*logins, **terms)
        lines = self.run("connect", "--project", project_id, "--team", team).stdout.splitlines()
        return dict(line.split() for line in lines)

    def import_notes(self, project_id, notes, *flags):
        write_corpus(notes, "jsonl", self.folder / "notes.jsonl")
        return self.run("import", self.folder / "notes.jsonl", "--project", project_id, *flags)

    def export(self, project_id):
        lines = self.run("export", "--project", project_id).stdout.split("\n")
        return [json.loads(line) for line in lines if line]

    def status(self, project_id):
        return read_status(self.services.context(project_id))

    def caught_up(self, project_id, also=lambda status: True):
        """The status once the worker has caught up, and `also` holds."""

        def caught_up():
            self.server.check_running()
            status = self.status(project_id)
            return status if status.is_caught_up and also(status) else None

        try:
            return wait_for(caught_up, "the worker", seconds=240)
        except Exception:
            print(self.status(project_id), self.server.log.read_text(), sep="\n")
            raise

    def workbench(self, project_id, login):
        with self.services.context(project_id).reading() as repo:
            view_id = repo.members()[login.email].view_id
        return Workbench(self.label_studio.api_of(login), project_id, view_id)


@pytest.fixture
def backend(tmp_path, label_studio, storage_env):
    running = RunningBackend(tmp_path, label_studio, storage_env)
    with running.server:
        yield running
