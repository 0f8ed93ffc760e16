"""How the time and memory of a round grow with the pool.

python -m benchmarks.scale
"""

import multiprocessing
import resource
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from benchmarks.live import long_notes, project_without_a_studio
from cqaal.planning.jobs import PlanningInput, Policy
from cqaal.planning.round import plan_round
from cqaal.planning.team import Team
from cqaal.reports.status import read_status
from cqaal.services.assignment import assign_work
from cqaal.services.importing import import_notes
from cqaal.services.shortlist import score_pool
from cqaal.services.training import retrain
from cqaal.services.wiring import build_services
from cqaal.settings import Settings
from cqaal.taggers import use_every_core

_SIZES = (10_000, 100_000)
_ANNOTATORS = 50
_TRUSTED = 100


def main() -> None:
    results = []
    for size in _SIZES:  # each in a new process, for its own peak of memory
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            results.append(pool.submit(_measure, size).result())
    print(f"| | {_SIZES[0]:,} notes | {_SIZES[1]:,} notes | Ratio |\n|---|---|---|---|")
    for name, small in results[0].items():
        large = results[1][name]
        print(f"| {name} | {small:.2f} | {large:.2f} | {large / small:.1f} |")


def _measure(size: int) -> dict[str, float]:
    use_every_core()
    figures: dict[str, float] = {}

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        figures[f"{name}, seconds"] = time.perf_counter() - start

    trusted = long_notes(_TRUSTED, seed=1)
    pool = [replace(note, spans=None) for note in long_notes(size)]
    figures["Characters in a note"] = sum(len(note.text) for note in pool) / size
    with tempfile.TemporaryDirectory() as folder:
        services = build_services(Settings.model_construct(home=Path(folder)))
        context = project_without_a_studio(services, _ANNOTATORS)
        import_notes(context, "benchmark", trusted)
        retrain(context)
        with timed("Live: import"):
            import_notes(context, "benchmark", pool)
        with timed("Live: score the pool"):
            score_pool(context)
        with timed("Live: fill 50 queues"):
            assign_work(context, {})
        figures["Database, MiB"] = Path(folder, "cqaal.db").stat().st_size / 2**20
        status = read_status(context)
        learner = services.models.load(1, status.project.published or "").learner
    team = Team(
        tuple(replace(p.member.annotator(), capacity=10) for p in status.people if p.member)
    )
    with timed("Offline: plan over the whole pool"):
        plan = plan_round(PlanningInput([*trusted, *pool]), team, Policy(), learner=learner)
    figures["Jobs, live"] = sum(person.queued for person in status.people)
    figures["Jobs, offline"] = len(plan.jobs)
    figures["Peak memory, GiB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return figures


if __name__ == "__main__":
    main()
