"""Doing a project's waiting jobs, and clearing old ones away."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import ConfigDict, validate_call

from cqaal.domain.background import KEPT_FOR, BackgroundJob, JobKind, JobState
from cqaal.errors import CqaalError, NotFoundError
from cqaal.logs import describe
from cqaal.messages import phrase
from cqaal.services.background.jobs import find_job
from cqaal.services.background.run import CancelledError, Run
from cqaal.services.context import ProjectContext

log = logging.getLogger(__name__)


def run_jobs(context: ProjectContext) -> None:
    """Under the lock of its kind of worker, so a job that is still running has lost its own."""
    jobs = context.read(lambda repo: repo.jobs.all())
    for job in jobs:
        if job.state is JobState.RUNNING:
            _end(context, job, error=phrase("the server stopped while this ran; start it again"))
    _clear_old(context, jobs)
    with suppress(NotFoundError):  # a job has removed the project
        for job in jobs:
            if job.state is JobState.WAITING and _begin(context, job):
                _run(context, job)


def _begin(context: ProjectContext, job: BackgroundJob) -> bool:
    with context.writing() as repo:
        if is_waiting := (stored := find_job(repo, job.key)).state is JobState.WAITING:
            stored.state = JobState.RUNNING
    return is_waiting


def _run(context: ProjectContext, job: BackgroundJob) -> None:
    from cqaal.services.background.handlers import HANDLERS  # an idle worker stays small

    handler = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(HANDLERS[job.kind])
    try:
        result = handler(Run(context, job), **job.arguments)
    except Exception as error:
        if not isinstance(error, CqaalError | CancelledError):
            log.exception("a job failed", extra={"project": context.project_id, "kind": job.kind})
        _end(context, job, error=describe(error))
    else:
        _end(context, job, result or {})


def _end(
    context: ProjectContext,
    job: BackgroundJob,
    result: Mapping[str, Any] | None = None,
    error: str | None = None,
) -> None:
    with context.writing() as repo:
        job = find_job(repo, job.key)
        if job.state is not JobState.CANCELLED:
            job.state = JobState.DONE if error is None else JobState.FAILED
            job.result, job.error = result or {}, error
    if not (
        job.state is JobState.DONE and (job.result.get("files") or job.kind is JobKind.PREVIEW)
    ):
        context.services.job_files.remove(context.project_id, job.folder)


def _clear_old(context: ProjectContext, jobs: list[BackgroundJob]) -> None:
    long_ago, files = context.now() - KEPT_FOR, context.services.job_files
    old = {job.key: job.folder for job in jobs if job.created < long_ago and not job.is_open}
    in_use = {job.folder for job in jobs if job.key not in old}
    if old:
        with context.writing() as repo:
            repo.remove(job for job in repo.jobs.all() if job.key in old)
    for folder in {*old.values()} - in_use:
        files.remove(context.project_id, folder)
    files.remove_strays(context.project_id, in_use)
