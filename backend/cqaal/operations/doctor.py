"""The usual faults of a set-up, each with its cure."""

import shutil
import stat
import tempfile
from collections.abc import Iterator
from datetime import timedelta

import httpx

from cqaal.domain.activity import WorkerKind
from cqaal.domain.project import Project
from cqaal.errors import CqaalError
from cqaal.labelstudio.client import LabelStudioClient
from cqaal.logs import describe
from cqaal.operations import label_studio_checks
from cqaal.operations.check_results import Finding, fault, ok, warning
from cqaal.reports.decisions import count_decisions, describe_decisions
from cqaal.services.context import ProjectContext, Services
from cqaal.services.pre_annotation import version_of
from cqaal.services.wiring import build_services, open_label_studio
from cqaal.settings import Settings

_GIB = 2**30
_TOO_LITTLE_DISK, _LITTLE_DISK = _GIB // 10, 2 * _GIB
_LONGEST_SILENCE = timedelta(minutes=2)  # of a worker, beyond two turns of its timer


def examine(settings: Settings, *, storage_only: bool = False) -> Iterator[Finding]:
    """What depends on a part with a fault is left out, so that the first fault is the cause."""
    yield from _check_home(settings)
    try:
        services = build_services(settings)
        projects = services.store.projects()
    except (CqaalError, OSError) as error:
        yield fault("storage", describe(error))
        return
    yield ok("database", f"in this release's format; projects connected: {len(projects)}")
    yield _check_queue(settings, services)
    if storage_only:
        return
    yield _check_server(settings)
    for project in projects:
        yield from _of_project(project, _guarded("model", _check_model(services, project)))
    try:
        label_studio = open_label_studio(settings)
        yield from label_studio_checks.check_server(label_studio.api, label_studio.backend)
    except CqaalError as error:
        yield fault("Label Studio", str(error))
        return
    if not projects:
        yield warning("projects", "none is connected; run `cqaal connect`")
    for project in projects:
        checks = _check_project(settings, services.context(project.id), label_studio)
        yield from _of_project(project, _guarded("Label Studio", checks))


def _of_project(project: Project, findings: Iterator[Finding]) -> Iterator[Finding]:
    for finding in findings:
        yield Finding(finding.verdict, f"project {project.id} {finding.subject}", finding.detail)


def _guarded(subject: str, checks: Iterator[Finding]) -> Iterator[Finding]:
    try:
        yield from checks
    except (CqaalError, OSError) as error:
        yield fault(subject, describe(error))


def _check_home(settings: Settings) -> Iterator[Finding]:
    home = settings.home
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=home, buffering=0) as probe:
            probe.write(b"probe")
    except OSError as error:
        cure = "make it writable for this account, or set CQAAL_HOME"
        yield fault("home", f"cannot write to {home} ({error.strerror}); {cure}")
        return
    if home.stat().st_mode & stat.S_IRWXO:
        yield warning("home", f"every account may enter {home}, which holds notes; chmod it to 700")
    else:
        yield ok("home", str(home))
    free = shutil.disk_usage(home).free
    amount = f"{free / _GIB:.1f} GiB free"
    if free < _LITTLE_DISK:
        alarm = fault if free < _TOO_LITTLE_DISK else warning
        yield alarm("disk", f"only {amount} under {home}; make room, or lower CQAAL_KEEP_MODELS")
    else:
        yield ok("disk", amount)


def _check_queue(settings: Settings, services: Services) -> Finding:
    try:
        waiting = sum(queue.pending_count() for queue in services.job_queue.queues.values())
    except Exception as error:  # Redis's and SQLite's failures have nothing in common
        cure = "check CQAAL_REDIS_URL" if settings.redis_url else "stop cqaal and delete queue.db"
        cause = f"it cannot be used ({describe(error)}), so changes wait for the timer"
        return fault("job queue", f"{cause}; {cure}")
    return ok("job queue", f"requests waiting: {waiting}")


def _check_server(settings: Settings) -> Finding:
    """Only a warning, since it may run on another machine."""
    try:
        httpx.get(f"{settings.local_url}/health", trust_env=False).raise_for_status()
    except httpx.HTTPError:
        return warning("server", f"none answers at {settings.local_url}; start `cqaal serve`")
    return ok("server", f"answers at {settings.local_url}")


def _check_project(
    settings: Settings, context: ProjectContext, label_studio: LabelStudioClient
) -> Iterator[Finding]:
    labels = [label.name for label in context.ls_project().overview.labels]
    with context.reading() as repo:
        project, members, to_decide = repo.project, repo.people(), count_decisions(repo)
    view_ids = {name: member.view_id for name, member in members.items()}
    yield from label_studio_checks.check_project(
        label_studio.api, label_studio.backend, project.id, view_ids
    )
    yield from _check_labels(context.services, project, labels)
    yield from _check_worker(settings, context)
    if to_decide:
        yield warning("decisions", f"{describe_decisions(to_decide)}; see `cqaal decide`")


def _check_model(services: Services, project: Project) -> Iterator[Finding]:
    version = version_of(services, project)
    try:
        tagger = services.models.load(project.id, version).shown_tagger
    except CqaalError as error:
        cure = "press Start Training in Label Studio's Settings > Model to make a new one"
        yield fault("model", f"{version} does not load ({error}); {cure}")
    else:
        yield ok("model", "none is trained yet" if tagger is None else f"{version} loads")


def _check_labels(services: Services, project: Project, labels: list[str]) -> Iterator[Finding]:
    try:
        version = version_of(services, project)
        tagger = services.models.load(project.id, version).shown_tagger
    except (CqaalError, OSError):  # `_check_model` has reported it
        return
    if tagger is None:
        return
    titles = {label.title for label in project.labels if label.name in labels}
    if lacking := [name for name in tagger.labels if name not in {*labels, *titles}]:
        cause = f"{version} marks {', '.join(lacking)}, which the label config does not offer"
        yield warning("labels", f"{cause}; add them there, or give its labels these as aliases")
    else:
        yield ok("labels", f"the label config has all those of {version}")


def _check_worker(settings: Settings, context: ProjectContext) -> Iterator[Finding]:
    with context.reading() as repo:
        activities = repo.activities()
    patience = _LONGEST_SILENCE + 2 * timedelta(seconds=settings.sync_seconds)
    last = activities.get(WorkerKind.QUEUES)
    if last is None or context.now() - last.updated > patience:
        when = f"since {last.updated:%Y-%m-%d %H:%M} UTC" if last else "yet"
        yield fault("worker", f"none has run {when}; start `cqaal serve` or `cqaal worker`")
    elif failed := [each for each in activities.values() if each.error]:
        for each in failed:
            yield fault("worker", f"its last {each.kind} run failed: {each.error}")
    else:
        yield ok("worker", f"last ran at {last.updated:%H:%M:%S} UTC")
