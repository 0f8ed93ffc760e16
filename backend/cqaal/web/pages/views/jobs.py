"""Watching a background job, and fetching the files that it has made."""

from flask import Blueprint, abort, flash, redirect, send_file
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _

from cqaal.domain.background import DOWNLOADS, BackgroundJob, JobKind, JobState
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.services.background.jobs import discard_job, find_job, folder_of
from cqaal.web.pages.causes import cause
from cqaal.web.pages.context import IN_PROJECT, actor, context, done, link, project, render
from cqaal.web.pages.job_words import ABOUT, outcome_of

views = Blueprint("jobs", __name__, url_prefix=f"{IN_PROJECT}/jobs/<key:key>")


@views.app_template_filter()
def job_title(job: BackgroundJob) -> object:
    return ABOUT[job.kind].title


@views.app_template_filter()
def files_left(job: BackgroundJob) -> list[str]:
    """Erasing a note deletes them early."""
    return [e for e in job.result.get("files", ()) if (folder_of(context(), job) / e).is_file()]


@views.get("")
def one(key: int) -> ResponseReturnValue:
    job, jobs = context().read(lambda repo: (find_job(repo, key), repo.jobs.all()))
    about = ABOUT[job.kind]
    if job.is_open or (job.kind in DOWNLOADS and job.state is not JobState.CANCELLED):
        ahead = [each for each in jobs if each.is_open and each.key < key]
        return render("job", job=job, ahead=ahead, back=about.view)
    if job.state is JobState.DONE and job.kind is JobKind.PREVIEW:
        return redirect(link("imports.preview", key=key))
    if job.state is JobState.DONE and (message := outcome_of(job)):
        return done(message, about.view)
    if job.state is JobState.FAILED and not about.has_form:
        flash(cause(job.error), "bad")
    is_shown = about.has_form and job.state is not JobState.CANCELLED
    return redirect(link(about.view, job=key if is_shown else None))


@views.get("/progress")
def progress(key: int) -> ResponseReturnValue:
    job = context().read(lambda repo: find_job(repo, key))
    return {"state": job.state, "done": job.done, "total": job.total}


@views.get("/files/<name>")
def file(key: int, name: str) -> ResponseReturnValue:
    job = context().read(lambda repo: find_job(repo, key))
    if name not in job.result.get("files", ()):
        abort(404)
    if name not in files_left(job):
        raise RefusalError(Obstacle.FILE_GONE)
    if actor() != job.actor:  # whose export is in the log already
        with context().writing() as repo:
            context().audit(repo, actor(), "download", file=name)
    path, title = folder_of(context(), job) / name, f"project-{project().id}-{name}"
    return send_file(path, as_attachment=True, download_name=title)


@views.post("/discard")
def discard(key: int) -> ResponseReturnValue:
    job = context().read(lambda repo: find_job(repo, key))
    discard_job(context(), key)
    if job.is_open and not job.can_be_cancelled:
        return redirect(link("jobs.one", key=key), 303)
    return done(_("It is discarded."), ABOUT[job.kind].view)
