"""Registering this backend and its webhook with a Label Studio project."""

from dataclasses import dataclass, field

import httpx

from cqaal.errors import LabelStudioError
from cqaal.labelstudio.api import Api, RefusedError
from cqaal.labelstudio.results import Json
from cqaal.messages import phrase
from cqaal.settings import PROJECT_HEADER, PROTOCOL_USER, WEBHOOK_HEADER

_TITLE = "cqaal"
_WEBHOOK_PATH = "/webhook"


@dataclass(frozen=True, slots=True)
class Backend:
    """How Label Studio reaches us."""

    url: str
    secret: str = field(repr=False)
    webhook_secret: str = field(repr=False)

    @property
    def webhook_url(self) -> str:
        return f"{self.url}{_WEBHOOK_PATH}"

    def is_model(self, model: Json) -> bool:
        """Whether this ML backend is at our address, or has our login at a former one."""
        return bool(
            model["url"].rstrip("/") == self.url or model["basic_auth_user"] == PROTOCOL_USER
        )

    def signs(self, webhook: Json) -> bool:
        return bool((webhook["headers"] or {}).get(WEBHOOK_HEADER) == self.webhook_secret)


def attach(api: Api, project_id: int, backend: Backend) -> None:
    """Make each part right, whichever were there before: a refused attempt leaves some behind."""
    models = api.get("api/ml/", project=project_id)
    if models and not backend.is_model(models[0]):
        raise LabelStudioError(
            f"project {project_id} has another model connected, and Label Studio asks only one; "
            "remove it under Settings > Model"
        )
    model = models[0] if models else None
    try:
        title = _register_model(api, project_id, backend, model)
        _show_predictions(api, project_id, title)
        _register_webhook(api, project_id, backend, model["url"] if model else backend.url)
    except RefusedError as error:
        if error.status == httpx.codes.FORBIDDEN:
            raise LabelStudioError(
                f"Label Studio refuses to call the local address {backend.url}; start it with "
                "ML_BLOCK_LOCAL_IP=false and SSRF_PROTECTION_ENABLED=false"
            ) from None
        if "health check failed" in str(error):
            raise LabelStudioError(
                f"Label Studio cannot reach the backend at {backend.url}; start `cqaal serve`, "
                "or set CQAAL_BACKEND_URL"
            ) from None
        if cause := refused_host(error, backend):
            raise LabelStudioError(cause) from None
        raise


def refused_host(error: RefusedError, backend: Backend) -> str | None:
    """The cause and the cure, if the error is that a webhook cannot have the backend's host."""
    if "Enter a valid URL" not in str(error):
        return None
    return phrase(
        "Label Studio sends webhooks only to localhost, an IP address, or a name with a dot and "
        f"no underscore, and so not to {backend.url}; set CQAAL_BACKEND_URL to such an address"
    )


def _register_model(api: Api, project_id: int, backend: Backend, model: Json | None) -> str:
    """Returns its title, which a user may have chosen."""
    title: str = (model and model["title"]) or _TITLE
    wanted = {
        "project": project_id,
        "url": backend.url,
        "title": title,
        "auth_method": "BASIC_AUTH",
        "basic_auth_user": PROTOCOL_USER,
        "basic_auth_pass": backend.secret,
    }
    if model:
        api.patch(f"api/ml/{model['id']}", wanted)
    else:
        api.post("api/ml/", wanted)
    return title


def _show_predictions(api: Api, project_id: int, title: str) -> None:
    # Under any other model version, Label Studio shows stored predictions and never asks us.
    shown = {
        "model_version": title,
        "show_collab_predictions": True,
        "evaluate_predictions_automatically": False,  # or each sync would predict what it reads
    }
    api.patch(f"api/projects/{project_id}/", shown)


def _register_webhook(api: Api, project_id: int, backend: Backend, former_url: str) -> None:
    headers = {WEBHOOK_HEADER: backend.webhook_secret, PROJECT_HEADER: str(project_id)}
    wanted = {
        "url": backend.webhook_url,
        "headers": headers,
        "is_active": True,
        "send_for_all_actions": True,
        # A payload holds note text, and Label Studio builds it while the annotator waits.
        "send_payload": False,
    }
    ours = _own_webhook(api.get("api/webhooks/", project=project_id), backend, former_url)
    if ours:  # a PATCH replaces all the headers, and clears the actions unless they are sent
        kept = {"headers": (ours["headers"] or {}) | headers, "actions": ours["actions"]}
        api.patch(f"api/webhooks/{ours['id']}/", wanted | kept)
    else:
        api.post("api/webhooks/", {"project": project_id, **wanted})


def _own_webhook(webhooks: list[Json], backend: Backend, former_url: str) -> Json | None:
    """Our header alone proves nothing, since a user's webhook may be a copy of ours."""
    former = former_url.rstrip("/") + _WEBHOOK_PATH
    candidates = [
        *(each for each in webhooks if each["url"] == backend.webhook_url),
        *(each for each in webhooks if each["url"] == former),
        *(each for each in webhooks if each["url"].endswith(_WEBHOOK_PATH) and backend.signs(each)),
    ]
    return next(iter(candidates), None)
