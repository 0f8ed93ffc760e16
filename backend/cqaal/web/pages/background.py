"""Handing a form to a background job, and showing the form again with what came of it."""

from pathlib import Path, PureWindowsPath

from flask import redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict
from wtforms import Field

from cqaal.domain.background import BackgroundJob, JobKind
from cqaal.services.background.jobs import start_job
from cqaal.services.background.run import UPLOAD
from cqaal.web.pages.causes import cause
from cqaal.web.pages.context import actor, context, link, number_asked, project, services


def start(kind: JobKind, folder: Path | None = None, /, **arguments: object) -> ResponseReturnValue:
    """The reader goes on to the job's own page."""
    typed = {name: value for name, value in request.form.items() if name != "csrf_token"}
    job = start_job(context(), actor(), kind, arguments, folder=folder, typed=typed)
    return redirect(link("jobs.one", key=job.key), 303)


def keep_upload(field: Field) -> tuple[Path, str]:
    """A new job's folder that holds the file, and the name to call that by."""
    sent = PureWindowsPath(field.data.filename).name
    name = "".join(filter(str.isprintable, sent)).encode()[-200:].decode(errors="ignore")
    name, folder = name.strip(". ") or "upload", services().job_files.new_folder(project().id)
    (folder / UPLOAD).mkdir()
    field.data.save(folder / UPLOAD / name)
    return folder, name


def ended_job(*kinds: JobKind) -> BackgroundJob | None:
    """The one of these kinds that has sent the reader back to this page."""
    key = number_asked("job") if request.method == "GET" else None
    job = context().read(lambda repo: repo.jobs.get(key)) if key else None
    return job if job and job.kind in kinds and not job.is_open else None


def as_typed(job: BackgroundJob | None) -> MultiDict[str, str] | None:
    return MultiDict(job.typed) if job else None


def blame(field: Field, job: BackgroundJob | None) -> None:
    if job and job.error:
        field.errors = [cause(job.error)]
