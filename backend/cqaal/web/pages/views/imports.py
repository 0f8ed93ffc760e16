"""Set-up: sending a file of notes, seeing what it would do, importing it, and undoing that."""

from flask import Blueprint, abort, flash, redirect, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from flask_wtf.file import FileField
from pydantic import TypeAdapter

from cqaal.domain.background import BackgroundJob, JobKind, JobState
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.services.background.jobs import find_job, folder_of
from cqaal.services.background.run import PREVIEW
from cqaal.services.budget import usual_prices
from cqaal.services.importing import ImportChoices
from cqaal.services.importing.files import FileImport, Preview
from cqaal.services.importing.undoing import find_import
from cqaal.web.pages.background import as_typed, keep_upload, start
from cqaal.web.pages.context import IN_PROJECT, context, link, page_asked, render
from cqaal.web.pages.fields import Form, Needed
from cqaal.web.pages.guard import takes_uploads
from cqaal.web.pages.import_form import first_reading, import_form

views = Blueprint("imports", __name__, url_prefix=f"{IN_PROJECT}/setup/notes")

_previews, _choices = TypeAdapter(Preview), TypeAdapter(FileImport)


class UploadForm(Form):
    file = FileField(
        _l("File"),
        [Needed()],
        description=_l(
            "Excel, CSV, JSON Lines, Parquet, another annotation tool's export, or a zip of files."
        ),
    )


@views.route("", methods=["GET", "POST"])
@takes_uploads
def index() -> ResponseReturnValue:
    form = UploadForm()
    if form.validate_on_submit():
        folder, name = keep_upload(form.file)
        return start(
            JobKind.PREVIEW, folder, wanted=FileImport(first_reading(name), ImportChoices(name))
        )
    with context().reading() as repo:
        page, counts, jobs = (
            repo.reports.imports(page_asked()),
            repo.notes.counts(),
            repo.jobs.all(),
        )
    latest = {job.folder: job for job in jobs if job.kind in (JobKind.PREVIEW, JobKind.IMPORT)}
    pending = [job for job in latest.values() if job.is_open or _preview_of(job)]
    return render("setup/imports", form=form, page=page, counts=counts, pending=pending)


@views.route("/<key:key>", methods=["GET", "POST"])
def preview(key: int) -> ResponseReturnValue:
    job, jobs = context().read(lambda repo: (find_job(repo, key), repo.jobs.all()))
    if job.kind is not JobKind.PREVIEW:
        abort(404)
    latest = [each for each in jobs if each.folder == job.folder][-1]
    if latest is not job or job.state is not JobState.DONE:
        return redirect(link("jobs.one", key=latest.key), 303)
    if (seen := _preview_of(job)) is None:
        raise RefusalError(Obstacle.FILE_GONE)
    previewed = _choices.validate_python(job.arguments["wanted"])
    columns = filter(
        None, (previewed.reading.text_column, *previewed.reading.named_columns.values())
    )
    sent = request.form if request.method == "POST" else as_typed(job) or None
    form = import_form(seen, columns, formdata=sent)
    if form.validate_on_submit():
        wanted, folder = form.wanted(previewed.choices.name), folder_of(context(), job)
        if "import" in request.form and wanted == previewed and seen.is_ready(wanted.choices):
            return start(JobKind.IMPORT, folder, wanted=wanted)
        if "import" in request.form and wanted != previewed:
            flash(_("Your choices have changed. Check the preview, and then import."), "info")
        return start(JobKind.PREVIEW, folder, wanted=wanted)
    choices, prices = previewed.choices, context().read(usual_prices)
    return render("setup/preview", job=job, form=form, seen=seen, choices=choices, prices=prices)


@views.post("/imports/<key:key>/undo")
def undo(key: int) -> ResponseReturnValue:
    return start(JobKind.UNDO_IMPORT, key=context().read(lambda repo: find_import(repo, key).key))


def _preview_of(job: BackgroundJob) -> Preview | None:
    if job.kind is not JobKind.PREVIEW or job.state is not JobState.DONE:
        return None
    try:
        return _previews.validate_json((folder_of(context(), job) / PREVIEW).read_bytes())
    except FileNotFoundError:
        return None
