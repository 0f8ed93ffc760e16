"""How long each page and each action takes, in a large project of invented records.

The application runs in this process on the real store. Label Studio is stood in for, so the
pages that ask it something take its time on top. An action is timed with the page that it leads
to, which for a background job is the one that shows its progress.
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import typer
from werkzeug.test import TestResponse

from benchmarks.large_project import fill, stand_in_for_label_studio
from cqaal.auth.accounts import Accounts
from cqaal.domain.accounts import Access
from cqaal.reports.review import review_case, review_list
from cqaal.reports.status import personal_links
from cqaal.services.context import ProjectContext
from cqaal.services.wiring import build_services
from cqaal.settings import Settings
from cqaal.web import create_app

_PASSWORD = "an invented password"
_RULES = {"strategy": "value", "objective": "model", "queue_length": 8, "abandon_after_hours": 72}


def paths(context: ProjectContext, person: str) -> list[str]:
    to_review = review_list(context, None, 1).page.rows[0]
    last = "page=1000000"
    tabs = "rules", "team", "notes", "forecast", "gold", "labels", "guidelines", "archive"
    pages = [
        "",
        *(f"/notes?{last}&state={state}" for state in ("", "waiting", "annotated", "settled")),
        *(f"/notes?{last}&words={words}" for words in ("cough", "nowhere", "头痛")),
        "/notes/1",
        "/assignments",
        f"/assignments?state=&{last}",
        f"/assignments?state=done&purpose=label&{last}",
        f"/assignments?state=&annotator={person}",
        "/assignments?state=&round=7",
        "/assignments?state=withdrawn",
        "/assignments/1",
        "/review",
        f"/review?{last}",
        "/review?kind=settled",
        f"/review/{to_review.key}",
        *("/decisions", "/team", "/models", "/models?all=1", "/export", f"/audit?{last}"),
        *(f"/setup/{tab}" for tab in tabs),
        f"/setup/team/member?name={person}",
        f"/setup/erase?note={to_review.id}",
    ]
    own = urlsplit(personal_links(context)[person]).path
    return ["/projects", "/accounts", own, *(f"/projects/1{page}" for page in pages)]


def actions(context: ProjectContext, people: list[str]) -> list[tuple[str, dict[str, Any]]]:
    settled, disputed, *_ = review_list(context, None, 1).page.rows
    moved, withdrawn, *_ = context.read(lambda repo: repo.assignments.open())
    other = next(name for name in reversed(people) if name != moved.annotator)
    waiting = context.read(lambda repo: repo.notes.counts().total) - 100
    answer = {"answer": '{"entities": []}', "stamp": review_case(context, settled.key).stamp}
    return [
        (f"review/{settled.key}", answer),
        (f"review/{disputed.key}/second-opinion", {}),
        (f"assignments/{moved.key}", {"annotator": other}),
        (f"notes/{waiting}", {"annotator": other}),
        (f"notes/{withdrawn.note_key}/withdraw", {}),
        (f"notes/{withdrawn.note_key}/release", {}),
        *((f"assignments/{name}", {"up_to": 1}) for name in ("approve", "reject")),
        *((f"assignments/{name}", {}) for name in ("pause", "resume")),
        ("setup/rules", _RULES | {"budget": 1e6}),
        (f"setup/team/member?name={other}", {"rate": 90, "basis": "hour"}),
        ("setup/team/remove", {"name": other}),
        ("setup/team", {"name": other, "rate": 60, "basis": "hour"}),
        ("setup/gold/split", {"share": 50}),
        ("setup/gold/price", {"count": 40, "first": people[0], "second": people[1]}),
        ("setup/notes", {"file": (BytesIO(b"text\n" + b"A note.\n" * 5_000_000), "40-MB.csv")}),
        ("setup/guidelines", {"text": "Mark every mention."}),
        ("setup/terms/remove", {}),
        ("decisions", {"choice": "keep"}),
        *(("decisions", {"choice": each, "key": 1}) for each in ("discard", "accept", "release")),
        ("models/retrain", {}),
        ("models/drafts/remove", {"source": "file:drafts.jsonl"}),
        ("export/findings", {"table": ".csv"}),
        ("team/hours", {}),
        *(("setup/archive", {"archived": answer}) for answer in ("yes", "no")),
    ]


def milliseconds(request: Callable[[], TestResponse]) -> float:
    started = time.perf_counter()
    if (reply := request()).status_code != 200 or "notice bad" in reply.text:
        raise SystemExit(f"{reply.request.path} was refused ({reply.status_code})")
    return 1000 * (time.perf_counter() - started)


def main(
    notes: int = 100_000,
    annotators: int = 50,
    labelled: Annotated[float, typer.Option(help="The share of the notes that is done.")] = 0.9,
    requests: Annotated[int, typer.Option(help="For each page, after a first one.")] = 10,
    home: Annotated[Path | None, typer.Option(help="Keep the project here, to use again.")] = None,
) -> None:
    people = [f"annotator{number}@example.org" for number in range(annotators)]
    label_studio = stand_in_for_label_studio(people)
    with tempfile.TemporaryDirectory() as scratch:
        # Never the database that the environment names.
        settings = Settings(home=home or Path(scratch), database_url=None, redis_url=None)
        services = replace(build_services(settings), label_studio=lambda: label_studio)
        if not services.store.projects():
            Accounts(services).add("maria", _PASSWORD, Access.MANAGER, "benchmark")
            fill(services, notes, people, labelled)
        client, context = create_app(settings, services).test_client(), services.context(1)
        with client.session_transaction() as session:
            session["login"] = Accounts(services).log_in("maria", _PASSWORD, "")

        print("| Page | First (ms) | Median | Slowest |\n|---|---|---|---|")
        for path in paths(context, people[0]):
            first, *rest = (milliseconds(partial(client.get, path)) for _ in range(requests + 1))
            figures = first, statistics.median(rest), max(rest)
            print(f"| `{path}` | {' | '.join(f'{figure:.0f}' for figure in figures)} |", flush=True)

        print("\n| Action | Once (ms) |\n|---|---|")
        token = {"csrf_token": client.get("/login/state").get_json()["token"]}
        for path, fields in actions(context, people):
            address, data = f"/projects/1/{path}", fields | token
            taken = milliseconds(partial(client.post, address, data=data, follow_redirects=True))
            print(f"| `{path}` {fields.get('choice', '')} | {taken:.0f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
