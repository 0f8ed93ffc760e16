"""Starting, finding and cancelling a background job."""

from collections.abc import Mapping
from pathlib import Path

from pydantic_core import to_jsonable_python

from cqaal.domain.activity import WorkerKind
from cqaal.domain.background import BackgroundJob, JobKind, JobState
from cqaal.errors import NotFoundError
from cqaal.services.context import ProjectContext
from cqaal.store.repository import Repository


def start_job(
    context: ProjectContext,
    actor: str,
    kind: JobKind,
    arguments: Mapping[str, object],
    *,
    folder: Path | None = None,
    typed: Mapping[str, str] | None = None,
) -> BackgroundJob:
    """`folder` holds the files that it is given. The arguments go to the kind's handler."""
    folder = folder or context.services.job_files.new_folder(context.project_id)
    job = BackgroundJob(
        kind=kind,
        actor=actor,
        created=context.now(),
        folder=folder.name,
        arguments=to_jsonable_python(arguments),
        typed=typed or {},
    )
    with context.writing() as repo:
        repo.add(job)
    context.enqueue(WorkerKind.JOBS)
    return job


def find_job(repo: Repository, key: int) -> BackgroundJob:
    if (job := repo.jobs.get(key)) is None:
        raise NotFoundError(f"this project has no job {key}")
    return job


def folder_of(context: ProjectContext, job: BackgroundJob) -> Path:
    return context.services.job_files.folder(context.project_id, job.folder)


def discard_job(context: ProjectContext, key: int) -> None:
    """Stop it, and delete its files. One that is changing the project runs to its end."""
    with context.writing() as repo:
        job = find_job(repo, key)
        if job.is_open and not job.can_be_cancelled:
            return
        was_running, job.state = job.state is JobState.RUNNING, JobState.CANCELLED
    if not was_running:  # or else its worker does, once it notices
        context.services.job_files.remove(context.project_id, job.folder)
