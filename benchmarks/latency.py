"""How fast the protocol routes answer while a fit runs, beside the same server at rest.

python -m benchmarks.latency
"""

import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import httpx
import numpy as np
import typer

from benchmarks.live import always_fitting, long_notes, project_without_a_studio
from cqaal.demo.processes import free_port, wait_for
from cqaal.demo.servers import local_backend
from cqaal.labelstudio.label_config import ready_config
from cqaal.reports.status import read_status
from cqaal.services.importing import import_notes
from cqaal.services.wiring import build_services
from cqaal.settings import PROTOCOL_USER, Settings

_LEARNED_NOTES = 900
_PAUSE_SECONDS = 0.05


def main(tasks: int = 600) -> None:
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings.model_construct(home=Path(folder))
        context = project_without_a_studio(build_services(settings))
        import_notes(context, "benchmark", long_notes(_LEARNED_NOTES))
        # Notes that nobody has queued, so that each one needs the model.
        texts = [note.text for note in long_notes(tasks, seed=1)]
        with local_backend(settings.home, free_port()) as server:
            wait_for(lambda: read_status(context).published, "the first fit", 900)
            login = PROTOCOL_USER, settings.reveal("secret")
            client = httpx.Client(base_url=server.url, auth=login, timeout=60, trust_env=False)
            first = _serve(client, texts[:1])["/predict"][0]
            at_rest = _serve(client, texts[: tasks // 3])
            with always_fitting(context) as is_fitting:
                wait_for(lambda: any(is_fitting), "a fit to start")
                is_fitting.clear()
                fitting = _serve(client, texts)
    print(f"The first /predict after the start, which loads the model: {first:.0f} ms")
    print(f"A fit was running {fmean(is_fitting):.0%} of the time, over {tasks} tasks.")
    print("| Route | At rest: median | p99 | Fitting: median | p99 | Slowest |")
    print("|---|---|---|---|---|---|")
    for route, times in fitting.items():
        figures = *np.percentile(at_rest[route], [50, 99]), *np.percentile(times, [50, 99, 100])
        print(f"| `{route}` | {' | '.join(f'{figure:.1f}' for figure in figures)} |")


def _serve(client: httpx.Client, texts: Sequence[str]) -> dict[str, list[float]]:
    """Make Label Studio's four calls for each task, and time them in milliseconds."""
    config, times = ready_config("clinical"), defaultdict(list)
    for text in texts:
        bodies = {
            "/health": None,
            "/setup": {"project": "1", "schema": config},
            "/predict": {
                "project": "1",
                "label_config": config,
                "tasks": [{"data": {"text": text}}],
            },
            "/webhook": {"project": {"id": 1}, "action": "ANNOTATION_CREATED"},
        }
        for route, body in bodies.items():
            start = time.perf_counter()
            client.request("POST" if body else "GET", route, json=body).raise_for_status()
            times[route].append(1000 * (time.perf_counter() - start))
        time.sleep(_PAUSE_SECONDS)
    return times


if __name__ == "__main__":
    typer.run(main)
