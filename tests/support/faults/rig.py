"""A project on real servers, each of which a test may stop."""

import os
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import httpx
import psutil
import pytest

from cqaal.corpus import Document
from cqaal.corpus.invented import invented_notes
from cqaal.demo.processes import LocalServer, free_port, wait_for
from cqaal.domain.activity import WorkerKind
from cqaal.planning.team import Annotator, Team
from cqaal.services import setup
from cqaal.services.context import ProjectContext
from cqaal.services.importing import ImportChoices, import_notes
from cqaal.services.queues import repair_views
from cqaal.services.wiring import build_services
from cqaal.settings import Settings
from tests.support.faults.relay import Relay
from tests.support.label_studio import RunningStudio
from tests.support.services import Postgres, Redis

PATIENCE_SECONDS = 600
TRUSTED, HELD_OUT = 12, 10
AWKWARD_ENDINGS = ("", "\r\n", " 🤒 ", "<b>&amp;</b>", "𠮷\t")


class Program:
    """A `cqaal` command. Its log comes through a pipe, which a full disk cannot stop."""

    def __init__(self, arguments, env, log):
        self._command = [sys.executable, "-m", "cqaal", *arguments]
        self._env = os.environ | env
        self._log = log
        self.process = None

    def start(self):
        if self.process is None or self.process.poll() is not None:
            self.process = psutil.Popen(self._command, env=self._env, stderr=subprocess.PIPE)
            threading.Thread(target=self._keep, args=[self.process.stderr], daemon=True).start()

    def processes(self):
        """One for each kind of work."""
        with suppress(psutil.Error):
            return [p for p in self.process.children() if "spawn_main" in " ".join(p.cmdline())]
        return []

    def kill(self):
        if self.process is not None and self.process.poll() is None:
            kill(self.process, *self.process.children())
            self.process.wait()

    def _keep(self, stream):
        with stream, self._log.open("ab", buffering=0) as log:
            for line in stream:
                log.write(line)


def kill(*processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@dataclass
class StoppableStudio:
    server: LocalServer
    client: RunningStudio
    postgres: Postgres
    database: str


@dataclass
class Rig:
    studio: StoppableStudio
    redis: Redis | None
    settings: Settings
    server: Program
    workers: list[Program]
    to_studio: Relay
    to_backend: Relay
    log: Path
    context: ProjectContext
    notes: list[Document]
    team: dict  # each annotator's terms, by their login
    seen: dict = field(default_factory=dict)  # every answer that Label Studio was found to hold

    def heal(self):
        """Start whatever is stopped."""
        self.studio.postgres.start()
        if self.redis:
            self.redis.start()
        for program in (self.server, *self.workers):
            program.start()
        if self.studio.server.process.poll() is not None:
            self.studio.server.start()
        wait_for(self._server_answers, "the server")

    def kill_kind(self, kind):
        """In every worker. Training is the lane that runs at the lower priority."""
        for worker in self.workers:
            with suppress(psutil.Error):
                kill(
                    *sorted(
                        worker.processes(),
                        key=psutil.Process.nice,
                        reverse=kind is WorkerKind.TRAINING,
                    )[:1]
                )

    def _server_answers(self):
        assert self.server.process.poll() is None, self.log.read_text()[-2000:]
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.settings.local_url}/health", trust_env=False).is_success


@contextmanager
def running_rig(studio, home, *, shared, notes, seed):
    """`shared` is PostgreSQL, Redis and two workers, and otherwise it is SQLite and one."""
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        port, log = free_port(), home / "cqaal.log"
        redis = stack.enter_context(Redis()) if shared else None
        to_studio = stack.enter_context(Relay(studio.client.url))
        to_backend = stack.enter_context(Relay(f"http://127.0.0.1:{port}"))
        env = {
            **studio.client.env,
            "CQAAL_HOME": str(home),
            "CQAAL_PORT": str(port),
            "CQAAL_BACKEND_URL": to_backend.url,
            "CQAAL_DATABASE_URL": studio.postgres.new_database() if shared else "",
            "CQAAL_REDIS_URL": redis.url if shared else "",
            "CQAAL_LOG_FORMAT": "json",
        }
        for name, value in env.items():
            patch.setenv(name, value)
        settings, relayed = Settings(), {"LABEL_STUDIO_URL": to_studio.url}
        server = Program(["serve", "--no-worker"], relayed, log)
        workers = [Program(["worker"], relayed, log) for _ in range(2 if shared else 1)]
        for program in (server, *workers):
            stack.callback(program.kill)
        context = _begin_project(settings, studio.client, notes, seed)
        rig = Rig(studio, redis, settings, server, workers, to_studio, to_backend, log, *context)
        rig.heal()
        setup.attach_backend(rig.context)
        yield rig


def _begin_project(settings, studio, count, seed):
    context = setup.connect(build_services(settings), studio.new_project(), "test")
    distinct = {note.text: note for note in invented_notes(TRUSTED + HELD_OUT + count, "zh", seed)}
    notes = [
        replace(note, text=note.text + AWKWARD_ENDINGS[number % len(AWKWARD_ENDINGS)], group=None)
        for number, note in enumerate(distinct.values())
    ]
    held_out, trusted, pool = (
        notes[:HELD_OUT],
        notes[HELD_OUT:][:TRUSTED],
        notes[HELD_OUT:][TRUSTED:],
    )
    import_notes(context, "test", held_out, ImportChoices(evaluation=True))
    import_notes(context, "test", [*trusted, *(replace(note, spans=None) for note in pool)])
    prices = {"ana": {"per_task": 1.0}, "bo": {"per_task": 1.25}, "cai": {"hourly_rate": 120}}
    logins = {name: studio.new_user(name) for name in prices}
    team = {login: Annotator(login.email, **prices[name]) for name, login in logins.items()}
    setup.set_team(context, "test", Team(tuple(team.values())))
    setup.set_options(context, "test", queue_length=4)
    repair_views(context, context.ls_project())
    return context, notes, team
