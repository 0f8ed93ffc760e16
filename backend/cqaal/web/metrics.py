"""`/metrics` for Prometheus. All figures come from the store, so every process gives the same."""

import hmac
import logging
import shutil
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path

from flask import Flask, Response, g, request
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from cqaal.errors import StorageError
from cqaal.services.context import Services
from cqaal.settings import Settings
from cqaal.store.database import Database
from cqaal.store.repository import Repository
from cqaal.store.request_tables import (
    RequestKind,
    RequestTotal,
    RequestTotals,
    add_requests,
    read_requests,
)

log = logging.getLogger(__name__)

_SAVE_SECONDS = 10.0
# Label Studio waits 1 s for /health and /webhook, 3 s for /setup and 100 s for /predict.
_BUCKETS = ("0.01", "0.05", "0.1", "0.2", "0.5", "1.0", "3.0", "10.0", "100.0", "+Inf")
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
    database = Database(settings.database_address)
    meter = _RequestMeter(database)
    # First, so that requests which another hook refuses are timed too.
    app.before_request_funcs.setdefault(None, []).insert(0, meter.start)
    app.after_request(meter.finish)

    @app.get("/metrics")
    def metrics() -> Response:
        token = request.authorization and request.authorization.token
        if not hmac.compare_digest((token or "").encode(), secret):
            challenge = {"WWW-Authenticate": "Bearer"}
            return Response("send CQAAL_METRICS_SECRET as a bearer token\n", 401, challenge)
        report = generate_latest(_Collector(settings.home, services.store, database))
        return Response(report, content_type=CONTENT_TYPE_PLAIN_0_0_4)


class _RequestMeter:
    """Counts in memory and saves from a timer, so that no request waits for the database."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._unsaved: dict[RequestKind, RequestTotal] = {}

    def start(self) -> None:
        g.request_started = time.perf_counter()

    def finish(self, response: Response) -> Response:
        seconds = time.perf_counter() - g.request_started
        # The rule, not the path: a path may hold a note's id, and there is no end to paths.
        route = request.url_rule.rule if request.url_rule else "other"
        bucket = next(bound for bound in _BUCKETS if seconds <= float(bound))
        self._count({RequestKind(route, response.status_code, bucket): RequestTotal(1, seconds)})
        return response

    def _count(self, totals: RequestTotals) -> None:
        with self._lock:
            if not self._unsaved:
                timer = threading.Timer(_SAVE_SECONDS, self._save)
                timer.daemon = True
                timer.start()
            for kind, more in totals.items():
                requests, seconds = self._unsaved.get(kind, RequestTotal())
                self._unsaved[kind] = RequestTotal(requests + more.requests, seconds + more.seconds)

    def _save(self) -> None:
        with self._lock:
            totals, self._unsaved = self._unsaved, {}
        try:
            add_requests(self._database, totals)
        except StorageError as error:
            log.warning("request counts are kept for later: %s", error)
            self._count(totals)


class _Collector:
    def __init__(self, home: Path, store: Database, database: Database) -> None:
        self._home = home
        self._store = store
        self._database = database

    def collect(self) -> Iterator[Metric]:
        samples: list[Sample] = [("disk_free_bytes", (), shutil.disk_usage(self._home).free)]
        try:
            yield _histogram(read_requests(self._database))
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


def _histogram(totals: RequestTotals) -> Metric:
    series: dict[tuple[str, str], dict[str, RequestTotal]] = defaultdict(dict)
    for kind, total in totals.items():
        series[kind.route, str(kind.status)][kind.bucket] = total
    family = HistogramMetricFamily(
        "cqaal_request_seconds", "Time to answer a request", labels=("route", "status")
    )
    for labels, buckets in sorted(series.items()):
        counts = accumulate(buckets.get(bound, RequestTotal()).requests for bound in _BUCKETS)
        seconds = sum(total.seconds for total in buckets.values())
        family.add_metric(labels, list(zip(_BUCKETS, counts, strict=True)), seconds)
    return family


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
    if project.published and (model := repo.versions.get(project.published)):
        yield "model_timestamp_seconds", (number,), model.created.timestamp()
        yield "model_training_seconds", (number,), model.seconds
