"""A `label-studio-ml` backend that passes its work on to a running `cqaal serve`.

It imports nothing of cqaal, since that tool's pins keep the two in separate environments.
`CQAAL_URL` names the server. The caller's own credentials are passed on, unless `CQAAL_SECRET` is
set: then whoever can reach this backend may use it.
"""

import os
from typing import Any

import requests
from flask import has_request_context, jsonify, request
from label_studio_ml import api
from label_studio_ml.model import LabelStudioMLBase

Json = dict[str, Any]

_DEFAULT_URL = "http://127.0.0.1:9090"
_CREDENTIALS = ("Authorization", "X-Cqaal-Webhook")
_SECONDS = {"setup": 3, "predict": 100, "webhook": 10}
_IS_RELEASE_1 = not hasattr(LabelStudioMLBase, "setup")


class CqaalError(Exception):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class CqaalModel(LabelStudioMLBase):  # type: ignore[misc]
    def __init__(
        self, project_id: str | None = None, label_config: str | None = None, **ignored: Any
    ) -> None:
        self.project_id = project_id
        super().__init__(project_id=project_id, label_config=label_config)

    def setup(self) -> None:
        """Release 2 calls this for every request, and answers /setup with the stored version."""
        if has_request_context() and request.path == "/setup":
            self.set("model_version", self.published_version())

    def published_version(self) -> str:
        reply = _call("setup", {"project": self.project_id, "schema": self.label_config})
        return str(reply["model_version"])

    def predict(self, tasks: list[Json], context: Json | None = None, **ignored: Any) -> list[Json]:
        body = {
            "project": self.project_id,
            "label_config": self.label_config,
            "tasks": tasks,
            "params": {"context": context},
        }
        return list(_call("predict", body)["results"])

    def fit(self, event: str, data: Json, **ignored: Any) -> Json:
        """Only says that something changed: cqaal reads the labels from Label Studio itself."""
        return _call("webhook", {"action": event, "project": {"id": self.project_id}})


def _call(route: str, body: Json) -> Json:
    url = os.environ.get("CQAAL_URL") or _DEFAULT_URL
    with requests.Session() as session:
        session.trust_env = False  # notes go through no proxy
        if secret := os.environ.get("CQAAL_SECRET"):
            session.auth = requests.auth.HTTPBasicAuth(b"cqaal", secret.encode())
        elif has_request_context():
            given = {
                name: request.headers[name] for name in _CREDENTIALS if name in request.headers
            }
            session.headers.update(given)
        try:
            response = session.post(
                f"{url.rstrip('/')}/{route}",
                json=body,
                timeout=_SECONDS[route],
                allow_redirects=False,
            )
            reply: Json = response.json()
        except requests.RequestException:
            raise CqaalError("no cqaal answers at CQAAL_URL", 502) from None
    if not response.ok:
        raise CqaalError(f"cqaal says: {reply.get('error')}", response.status_code)
    return reply


def _pass_webhook_on() -> Any:
    """The tool looks for the project in the payload, and cqaal's webhook has it in a header.

    Release 1 would also save each payload, note text included, to the disk.
    """
    if (request.method, request.path) != ("POST", "/webhook"):
        return None
    body = _body()
    model = CqaalModel(_project(body) or request.headers.get("X-Cqaal-Project"))
    return jsonify(model.fit(body.get("action", ""), body))


def _answer_as_release_2() -> Any:
    """Keep release 1's own handling out of the way.

    It makes up the model's version, so that Label Studio would predict again at every visit. It
    also mixes up projects.
    """
    if request.method != "POST":
        return None
    body = _body()
    model = CqaalModel(_project(body))
    model.label_config = body.get("schema") or body.get("label_config")
    if request.path == "/setup":
        return jsonify(model_version=model.published_version())
    if request.path == "/predict":
        context = (body.get("params") or {}).get("context")
        return jsonify(results=model.predict(body.get("tasks", []), context))
    return jsonify(error="cqaal has no such route"), 404


def _pass_error_on(error: CqaalError) -> Any:
    return jsonify(error=str(error)), error.status


def _body() -> Json:
    body = request.get_json(silent=True)
    return body if isinstance(body, dict) else {}


def _project(body: Json) -> Any:
    project = body.get("project")
    return project.get("id") if isinstance(project, dict) else project


api._server.register_error_handler(CqaalError, _pass_error_on)
api._server.before_request(_pass_webhook_on)
if _IS_RELEASE_1:
    api._server.before_request(_answer_as_release_2)
