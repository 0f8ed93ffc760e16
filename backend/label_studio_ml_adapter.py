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
_HEADERS = ("Authorization", "X-Cqaal-Webhook", "X-Cqaal-Project")
_SECONDS = {"/setup": 3, "/predict": 100, "/webhook": 10}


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

    def predict(self, tasks: list[Json], context: Json | None = None, **ignored: Any) -> list[Json]:
        body = {"project": self.project_id, "label_config": self.label_config, "tasks": tasks}
        return list(_call("/predict", body | {"params": {"context": context}})["results"])

    def fit(self, event: str, data: Json, **ignored: Any) -> Json:
        """Only says that something changed: cqaal reads the labels from Label Studio itself."""
        return _call("/webhook", {"action": event, "project": self.project_id})


def _call(route: str, body: Any) -> Json:
    url = (os.environ.get("CQAAL_URL") or _DEFAULT_URL).rstrip("/") + route
    with requests.Session() as session:
        session.trust_env = False  # notes go through no proxy
        if has_request_context():
            given = filter(request.headers.get, _HEADERS)
            session.headers.update({name: request.headers[name] for name in given})
        if secret := os.environ.get("CQAAL_SECRET"):
            session.auth = requests.auth.HTTPBasicAuth(b"cqaal", secret.encode())
        try:
            response = session.post(url, json=body, timeout=_SECONDS[route], allow_redirects=False)
            reply: Json = response.json()
        except requests.RequestException:
            raise CqaalError("no cqaal answers at CQAAL_URL", 502) from None
    if not response.ok:
        raise CqaalError(f"cqaal says: {reply.get('error')}", response.status_code)
    return reply


def _pass_on() -> Any:
    """In place of the tool's own handling, which mixes up projects, saves each webhook's notes
    to the disk, and makes up a version, so that Label Studio would predict at every visit.
    """
    if request.method != "POST":
        return None
    if request.path not in _SECONDS:
        return jsonify(error="cqaal has no such route"), 404
    try:
        return jsonify(_call(request.path, request.get_json(silent=True)))
    except CqaalError as error:
        return jsonify(error=str(error)), error.status


api._server.before_request(_pass_on)
