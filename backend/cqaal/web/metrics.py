"""`/metrics` for Prometheus: this process's request times, and the store's totals."""

import hmac
import os
import shutil
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from flask import Flask, Response, g, request
from prometheus_client import CollectorRegistry, Histogram, disable_created_metrics, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from cqaal.errors import StorageError
from cqaal.services.context import Services
from cqaal.settings import Settings
from cqaal.store.database import Database
from cqaal.store.repository import Repository

# Label Studio waits 1 s for /health and /webhook, 3 s for /setup and 100 s for /predict.
_BUCKETS = (0.01, 0.05, 0.1, 0.2, 0.5, 1, 3, 10, 100)
_GAUGES = {
    "database_up": ("1 if the database answers", ()),
    "disk_free_bytes": ("Free space under CQAAL_HOME", ()),
    "notes": ("Notes by state", ("project", "state")),
    "open_assignments": ("Jobs that are queued or proposed", ("project",)),
    "annotations": ("Annotations by outcome", ("project", "outcome")),
    "spent": ("Money owed for finished work", ("project",)),
    "round": ("The last round planned", ("project",)),
    "synced_timestamp_seconds": ("Up to when Label Studio has been read", ("project",)),
    "lane_timestamp_seconds": ("When a worker last reported", ("project", "lane")),
    "lane_failing": ("1 if the worker's last run failed", ("project", "lane")),
    "model_timestamp_seconds": ("When the published model was trained", ("project",)),
    "model_training_seconds": ("How long that took", ("project",)),
}

Sample = tuple[str, tuple[str, ...], float]  # a key of _GAUGES, its labels' values, its value


def install(app: Flask, settings: Settings, services: Services) -> None:
    """Time every request and add the route, if `CQAAL_METRICS_SECRET` is set."""
    if settings.metrics_secret is None:
        return
    secret = settings.metrics_secret.get_secret_value().encode()
    disable_created_metrics()  # type: ignore[no-untyped-call]
    registry = CollectorRegistry()
    registry.register(_time_requests(app))
    registry.register(_Totals(settings.home, services.store))

    @app.get("/metrics")
    def metrics() -> Response:
        token = request.authorization and request.authorization.token
        if not hmac.compare_digest((token or "").encode(), secret):
            challenge = {"WWW-Authenticate": "Bearer"}
            return Response("send CQAAL_METRICS_SECRET as a bearer token\n", 401, challenge)
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_PLAIN_0_0_4)


def _time_requests(app: Flask) -> Collector:
    labels, meaning = ("route", "status"), "Time to answer a request"
    seconds = Histogram("cqaal_request_seconds", meaning, labels, buckets=_BUCKETS, registry=None)

    def start() -> None:
        g.request_started = time.perf_counter()

    # First, so that requests which another hook refuses are timed too.
    app.before_request_funcs.setdefault(None, []).insert(0, start)

    @app.after_request
    def finish(response: Response) -> Response:
        # The rule, not the path: a path may hold a note's id, and there is no end to paths.
        route = request.url_rule.rule if request.url_rule else "other"
        seconds.labels(route, response.status_code).observe(time.perf_counter() - g.request_started)
        return response

    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # the library's sum over several processes
        return MultiProcessCollector(None)  # type: ignore[no-untyped-call]
    return seconds


class _Totals(Collector):
    def __init__(self, home: Path, store: Database) -> None:
        self._home = home
        self._store = store

    def collect(self) -> Iterator[Metric]:
        samples: list[Sample] = [("disk_free_bytes", (), shutil.disk_usage(self._home).free)]
        try:
            for project in self._store.projects():
                with self._store.reading(project.id) as repo:
                    samples += _project_samples(repo)
        except StorageError:
            samples.append(("database_up", (), 0))
        else:
            samples.append(("database_up", (), 1))
        gauges = {
            name: GaugeMetricFamily(f"cqaal_{name}", meaning, labels=labels)
            for name, (meaning, labels) in _GAUGES.items()
        }
        for name, label_values, value in samples:
            gauges[name].add_metric(label_values, value)
        yield from gauges.values()


def _project_samples(repo: Repository) -> Iterator[Sample]:
    """Totals alone: no names, since pay and pace are personal data."""
    project, number = repo.project, str(repo.project.id)
    tallies = repo.annotations.tallies().values()
    for state, count in asdict(repo.notes.counts()).items():
        yield "notes", (number, state), count
    yield "open_assignments", (number,), len(repo.assignments.open())
    yield "annotations", (number, "submitted"), sum(tally.submitted for tally in tallies)
    yield "annotations", (number, "skipped"), sum(tally.skipped for tally in tallies)
    yield "spent", (number,), sum(tally.amount for tally in tallies)
    yield "round", (number,), project.round
    if project.synced_to:
        yield "synced_timestamp_seconds", (number,), project.synced_to.timestamp()
    for kind, activity in repo.activities().items():
        yield "lane_timestamp_seconds", (number, kind), activity.updated.timestamp()
        yield "lane_failing", (number, kind), activity.error is not None
    if project.published and (model := repo.versions.named(project.published)):
        yield "model_timestamp_seconds", (number,), model.created.timestamp()
        yield "model_training_seconds", (number,), model.seconds
