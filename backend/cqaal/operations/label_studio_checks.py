"""Finding what is set up wrongly in Label Studio, without changing anything there."""

from collections.abc import Collection, Iterator, Mapping

import httpx

from cqaal.labelstudio.api import Api, RefusedError
from cqaal.labelstudio.attachment import Backend, refused_host
from cqaal.labelstudio.results import Json
from cqaal.labelstudio.views import is_intact
from cqaal.operations.check_results import Finding, fault, ok, warning
from cqaal.settings import PROJECT_HEADER, PROTOCOL_USER

_TESTED_RELEASE = "1.23"
# The setting that lets Label Studio call a local address, by the route that it guards.
_LOCAL_ADDRESS_SETTINGS = {
    "api/ml/": "ML_BLOCK_LOCAL_IP=false",
    "api/webhooks/": "SSRF_PROTECTION_ENABLED=false",
}


def check_server(api: Api, backend: Backend) -> Iterator[Finding]:
    """Raises `LabelStudioError` where the address, the token or the edition is wrong."""
    yield ok("token", f"accepted at {api.url}, for {api.user()}")
    api.require_community()
    release = str(api.get("api/version").get("release"))
    if release.startswith(f"{_TESTED_RELEASE}."):
        yield ok("Label Studio", f"release {release}")
    else:
        yield warning("Label Studio", f"release {release}; cqaal is tested with {_TESTED_RELEASE}")
    refusals = {route: _refusal(api, route, backend.url) for route in _LOCAL_ADDRESS_SETTINGS}
    needed = [
        _LOCAL_ADDRESS_SETTINGS[route]
        for route, error in refusals.items()
        if error and error.status == httpx.codes.FORBIDDEN
    ]
    if (error := refusals["api/webhooks/"]) and (cause := refused_host(error, backend)):
        yield fault("backend address", cause)
    if needed:
        cure = f"restart it with {' and '.join(needed)}"
        yield fault("local addresses", f"Label Studio refuses to call {backend.url}; {cure}")
    else:
        yield ok("local addresses", f"Label Studio may call {backend.url}")


def check_project(
    api: Api, backend: Backend, project_id: int, view_ids: Mapping[str, int | None]
) -> Iterator[Finding]:
    reconnect = f"run `cqaal connect --project {project_id}`"
    project = api.get(f"api/projects/{project_id}/")
    # Asked for this list, Label Studio calls each backend's /health and /setup.
    models = api.get("api/ml/", project=project_id)
    yield _check_backend(models, backend, reconnect)
    titles = [model["title"] for model in models if backend.is_model(model)]
    yield _check_predictions(project, titles, reconnect)
    yield _check_webhook(api.get("api/webhooks/", project=project_id), backend, reconnect)
    views = {view["id"]: view for view in api.get("api/dm/views/", project=project_id)}
    yield from _check_views(views, view_ids)
    yield _check_team(view_ids, {user["email"].lower() for user in api.get("api/users/")})


def _refusal(api: Api, route: str, url: str) -> RefusedError | None:
    """Label Studio checks the address before it misses the project, so this makes nothing."""
    try:
        api.post(route, {"url": url})
    except RefusedError as error:
        return error
    return None


def _check_backend(known: list[Json], backend: Backend, reconnect: str) -> Finding:
    ours = [each for each in known if backend.is_model(each)]
    if len(known) > len(ours):
        cause = "another model is connected, and Label Studio asks only one"
        return fault("backend", f"{cause}; remove it under Settings > Model, then {reconnect}")
    if not ours:
        return fault("backend", f"Label Studio does not know it; {reconnect}")
    if ours[0]["url"].rstrip("/") != backend.url:
        cause = f"Label Studio calls {ours[0]['url']}, not {backend.url}"
        return fault("backend", f"{cause}; correct CQAAL_BACKEND_URL, or {reconnect}")
    if ours[0]["state"] == "DI":
        cure = "start `cqaal serve`, or check CQAAL_BACKEND_URL"
        return fault("backend", f"Label Studio cannot reach {backend.url}; {cure}")
    if ours[0]["state"] != "CO":
        error = ours[0]["error_message"] or ""
        if error.startswith("401"):
            cause = f"Label Studio does not log in as {PROTOCOL_USER} with CQAAL_SECRET"
            return fault("backend", f"{cause}; {reconnect}")
        return fault("backend", f"/setup fails ({error}); see the log of `cqaal serve`")
    return ok("backend", f"connected at {backend.url}")


def _check_predictions(project: Json, titles: list[str], reconnect: str) -> Finding:
    if (
        project["model_version"] not in filter(None, titles)
        or not project["show_collab_predictions"]
    ):
        cause = "the project does not show this backend's predictions"
        return fault("pre-annotations", f"{cause}; {reconnect}")
    if project["evaluate_predictions_automatically"]:
        cause = "Label Studio asks for predictions whenever tasks are listed, which slows each sync"
        return warning("pre-annotations", f"{cause}; {reconnect}")
    return ok("pre-annotations", "shown to annotators")


def _check_webhook(known: list[Json], backend: Backend, reconnect: str) -> Finding:
    ours = [each for each in known if each["url"] == backend.webhook_url]
    active = [each for each in ours if each["is_active"]]
    signed = [each for each in active if backend.signs(each)]
    named = [each for each in signed if each["send_payload"] or PROJECT_HEADER in each["headers"]]
    if any(each["send_for_all_actions"] for each in named):
        return ok("webhook", f"sent to {backend.webhook_url}")
    if signed:
        cause = "it leaves out some events" if named else "it does not name the project"
    elif active:
        cause = "it does not carry CQAAL_WEBHOOK_SECRET"
    else:
        cause = "it is switched off" if ours else f"none is sent to {backend.webhook_url}"
    return fault("webhook", f"{cause}, so changes wait for the timer; {reconnect}")


def _check_views(views: Mapping[int, Json], view_ids: Mapping[str, int | None]) -> list[Finding]:
    faults = []
    for annotator, view_id in view_ids.items():
        if view_id is None or view_id not in views:
            cure = "a running worker makes a new one, whose link `cqaal status` prints"
            faults.append(fault("queues", f"{annotator} has no view; {cure}"))
        elif not is_intact(views[view_id], annotator):
            cause = f"the view of {annotator} was changed, so its link may serve other notes"
            faults.append(fault("queues", f"{cause}; a running worker mends it"))
    return faults or [ok("queues", "every annotator's view is intact")]


def _check_team(names: Collection[str], users: Collection[str]) -> Finding:
    if not names:
        return warning("team", "it has nobody, so no notes are given out; add annotators")
    if strangers := [name for name in names if name not in users]:
        cure = "have them sign up, or take them out of the team"
        return fault("team", f"Label Studio has no user {', '.join(strangers)}; {cure}")
    return ok("team", f"annotators: {len(names)}")
