"""Registering this backend and its webhook with a Label Studio project."""

from dataclasses import dataclass, field

import httpx

from cqaal.errors import StudioError
from cqaal.settings import PROJECT_HEADER, PROTOCOL_USER, WEBHOOK_HEADER
from cqaal.studio.api import Api, RefusedError

BACKEND_TITLE = "cqaal"


@dataclass(frozen=True, slots=True)
class Backend:
    """How Label Studio reaches us."""

    url: str
    secret: str = field(repr=False)
    webhook_secret: str = field(repr=False)

    @property
    def webhook_url(self) -> str:
        return f"{self.url}/webhook"


def attach(api: Api, project_id: int, backend: Backend) -> None:
    """Make each part right, whichever were there before: a refused attempt leaves some behind."""
    try:
        _register_backend(api, project_id, backend)
        _register_webhook(api, project_id, backend)
    except RefusedError as error:
        if error.status == httpx.codes.FORBIDDEN:
            raise StudioError(
                f"Label Studio refuses to call the local address {backend.url}; start it with "
                "ML_BLOCK_LOCAL_IP=false and SSRF_PROTECTION_ENABLED=false"
            ) from None
        if "health check failed" in str(error):
            raise StudioError(
                f"Label Studio cannot reach the backend at {backend.url}; start `cqaal serve`, "
                "or set CQAAL_BACKEND_URL"
            ) from None
        raise
    # Under any other model version, Label Studio shows stored predictions and never asks us.
    shown = {
        "model_version": BACKEND_TITLE,
        "show_collab_predictions": True,
        "evaluate_predictions_automatically": False,  # or each sync would predict what it reads
    }
    api.patch(f"api/projects/{project_id}/", shown)


def _register_backend(api: Api, project_id: int, backend: Backend) -> None:
    wanted = {
        "project": project_id,
        "url": backend.url,
        "title": BACKEND_TITLE,
        "auth_method": "BASIC_AUTH",
        "basic_auth_user": PROTOCOL_USER,
        "basic_auth_pass": backend.secret,
    }
    for known in api.get("api/ml/", project=project_id):
        if known["title"] == BACKEND_TITLE or known["url"].rstrip("/") == backend.url:
            api.patch(f"api/ml/{known['id']}", wanted)
            return
        raise StudioError(
            f"project {project_id} has another model connected, and Label Studio asks only one; "
            "remove it under Settings > Model"
        )
    api.post("api/ml/", wanted)


def _register_webhook(api: Api, project_id: int, backend: Backend) -> None:
    wanted = {
        "url": backend.webhook_url,
        "headers": {WEBHOOK_HEADER: backend.webhook_secret, PROJECT_HEADER: str(project_id)},
        "is_active": True,
        "send_for_all_actions": True,
        # A payload holds note text, and Label Studio builds it while the annotator waits.
        "send_payload": False,
    }
    for known in api.get("api/webhooks/", project=project_id):
        if known["url"] == backend.webhook_url or WEBHOOK_HEADER in (known["headers"] or {}):
            api.patch(f"api/webhooks/{known['id']}/", wanted)
            return
    api.post("api/webhooks/", {"project": project_id, **wanted})
