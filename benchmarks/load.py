"""Simulated annotators work in a real Label Studio while a fit runs. Does any call time out?

python -m benchmarks.load [--studio-database postgresql://user:password@127.0.0.1:5432/empty]

Give Label Studio a PostgreSQL database, best behind a pooler: on SQLite its own writes take turns.
It then runs as two processes, since one cannot serve five submissions a second.
"""

import re
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from statistics import fmean

import psutil
import typer
from sqlalchemy import make_url

from benchmarks.live import always_fitting, long_notes
from cqaal.corpus import Spans
from cqaal.demo.processes import LocalServer, free_port, wait_for
from cqaal.demo.servers import local_backend, local_label_studio, new_admin, sign_up
from cqaal.demo.workbench import Workbench
from cqaal.errors import LabelStudioError
from cqaal.labelstudio.api import Api
from cqaal.labelstudio.label_config import ready_config
from cqaal.planning.team import Annotator, Team
from cqaal.reports.status import Status, read_status
from cqaal.services import setup
from cqaal.services.context import ProjectContext
from cqaal.services.importing import import_notes
from cqaal.services.wiring import build_services, remember_label_studio
from cqaal.settings import Settings

_SECONDS_A_TASK = 10
_TRUSTED, _POOL = 500, 2000
_FAILED_CALL = re.compile(r"timed out|ConnectionError", re.IGNORECASE)


def main(annotators: int = 50, seconds: int = 90, studio_database: str | None = None) -> None:
    notes = long_notes(_TRUSTED + _POOL)
    with ExitStack() as stack:
        folder, admin = Path(stack.enter_context(tempfile.TemporaryDirectory())), new_admin()
        env = _database_settings(studio_database) if studio_database else None
        label_studio = stack.enter_context(
            local_label_studio(folder / "studio", free_port(), admin, env)
        )
        studios = [label_studio]
        if env:
            second = local_label_studio(folder / "studio", free_port(), admin, env)
            studios.append(stack.enter_context(second))
        settings = Settings.model_construct(home=folder / "cqaal", port=free_port())
        remember_label_studio(settings, label_studio.url, admin.token)
        services = build_services(settings)
        backend = stack.enter_context(local_backend(settings.home, settings.port))
        project_id = services.label_studio().create_project("Load", ready_config("clinical"))
        context = setup.connect(services, project_id, "benchmark")
        pool = [replace(note, spans=None) for note in notes[_TRUSTED:]]
        import_notes(context, "benchmark", [*notes[:_TRUSTED], *pool])
        logins = [
            sign_up(label_studio.url, f"{number}@example.org") for number in range(annotators)
        ]
        team = Team(tuple(Annotator(login.email, hourly_rate=60) for login in logins))
        setup.set_team(context, "benchmark", team)
        status = _settled(context)
        views = {each.name: each.member.view_id or 0 for each in status.people if each.member}
        benches = [
            Workbench(Api(server.url, login.token), project_id, views[login.email])
            for login, server in zip(logins, cycle(studios))
        ]
        answers = {note.text: note.spans or () for note in notes}
        with always_fitting(context) as is_fitting, ThreadPoolExecutor(annotators) as threads:
            start, before = time.monotonic(), _cpu_seconds(*studios, backend)
            shifts = [
                threads.submit(
                    _work, bench, answers, start + _SECONDS_A_TASK * n / annotators, seconds
                )
                for n, bench in enumerate(benches)
            ]
            events = sum((shift.result() for shift in shifts), Counter[str]())
            elapsed, used = time.monotonic() - start, _cpu_seconds(*studios, backend)
        wait_for(lambda: _recorded(read_status(context)) >= events["submitted"], "the sync")
        failures = _FAILED_CALL.findall(label_studio.log.read_text(errors="replace"))
    print(f"{annotators} annotators for {elapsed:.0f} s; a fit ran {fmean(is_fitting):.0%} of it.")
    print(f"Submissions a second, all recorded: {events['submitted'] / elapsed:.2f}")
    print(f"Failed or timed-out calls in Label Studio's log: {len(failures)}")
    for mishap in ("served with no prediction", "found the queue empty", "refused by Label Studio"):
        print(f"{mishap.capitalize()}: {events[mishap]}")
    for part, total in used.items():
        print(f"Cores used by {part}: {(total - before[part]) / elapsed:.2f}")


def _cpu_seconds(*servers: LocalServer) -> dict[str, float]:
    """So far, for each server with its child processes."""
    seconds: defaultdict[str, float] = defaultdict(float)
    for server in servers:
        assert server.process
        root = psutil.Process(server.process.pid)
        for process in (root, *root.children(recursive=True)):
            seconds[server.name] += sum(process.cpu_times()[:2])
    return seconds


def _work(
    bench: Workbench, answers: Mapping[str, Spans], start: float, seconds: int
) -> Counter[str]:
    events = Counter[str]()
    for offset in range(0, seconds, _SECONDS_A_TASK):
        time.sleep(max(start + offset - time.monotonic(), 0))
        try:
            if task := bench.next_task():
                events["served with no prediction"] += task.prediction_id is None
                bench.submit(task, answers[task.text], _SECONDS_A_TASK)
            events["submitted" if task else "found the queue empty"] += 1
        except LabelStudioError:
            events["refused by Label Studio"] += 1
    return events


def _settled(context: ProjectContext) -> Status:
    def caught_up() -> Status | None:
        status = read_status(context)
        return status if status.is_caught_up and status.project.attached else None

    return wait_for(caught_up, "the first queues", 900)


def _recorded(status: Status) -> int:
    return sum(person.tally.submitted for person in status.people)


def _database_settings(address: str) -> dict[str, str]:
    url = make_url(address)
    parts = {"NAME": url.database, "USER": url.username, "PASSWORD": url.password}
    parts |= {"HOST": url.host, "PORT": str(url.port or 5432)}
    return {"DJANGO_DB": "default"} | {f"POSTGRE_{k}": v or "" for k, v in parts.items()}


if __name__ == "__main__":
    typer.run(main)
