"""An annotator's own page. Its address is all that she needs, and it never changes."""

from flask import Blueprint
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _

from cqaal.errors import NotFoundError
from cqaal.reports.queue import own_queue
from cqaal.web.pages.context import context, render, services
from cqaal.web.pages.guard import public

views = Blueprint("queue", __name__)


@views.get("/queue/<key:project_id>/<token>")
@public
def index(token: str) -> ResponseReturnValue:
    try:
        queue = own_queue(context(), token)
    except NotFoundError:
        return render(
            "failure", 404, message=_("This link no longer works. Ask your manager for yours.")
        )
    view_id = queue.member.view_id
    address = view_id and services().label_studio().queue_link(queue.project.id, view_id)
    return render("queue", queue=queue, address=address, frame=None, account=None)
