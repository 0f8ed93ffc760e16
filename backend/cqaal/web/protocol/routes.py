import hmac
import logging
from contextlib import suppress

from flask import Blueprint, Flask, request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import HTTPException, Unauthorized

from cqaal.domain.activity import WorkerKind
from cqaal.errors import CqaalError, InputError, NotFoundError
from cqaal.labelstudio.results import Json
from cqaal.services.context import Services
from cqaal.services.pre_annotation import prepared_for
from cqaal.settings import PROJECT_HEADER, PROTOCOL_USER, WEBHOOK_HEADER, Settings
from cqaal.web.protocol import bodies
from cqaal.web.protocol.predicting import Predictor

log = logging.getLogger(__name__)


def install(app: Flask, settings: Settings, services: Services) -> None:
    protocol = _Protocol(settings, services)
    blueprint = Blueprint("protocol", __name__)
    blueprint.before_request(protocol.authenticate)
    blueprint.register_error_handler(Exception, _failure)
    for view in (protocol.health, protocol.versions):
        blueprint.get(f"/{view.__name__}")(view)
    for view in (protocol.setup, protocol.predict, protocol.webhook):
        blueprint.post(f"/{view.__name__}")(view)
    app.register_blueprint(blueprint)


class _Protocol:
    def __init__(self, settings: Settings, services: Services) -> None:
        self._services = services
        self._login = f"{PROTOCOL_USER}:{settings.reveal('secret')}"
        self._webhook_secret = settings.reveal("webhook_secret")
        self._predictor = Predictor(services)
        self._predictor.warm_up()

    def authenticate(self) -> None:
        """Label Studio sends events with the webhook's header, and the rest with Basic Auth."""
        login = request.authorization
        if request.endpoint == "protocol.health" or (
            login
            and login.type == "basic"
            and _same(f"{login.username}:{login.password}", self._login)
        ):
            return
        header = request.headers.get(WEBHOOK_HEADER, "")
        if request.endpoint != "protocol.webhook" or not _same(header, self._webhook_secret):
            raise Unauthorized(
                f"use Basic Auth as user {PROTOCOL_USER}, with CQAAL_SECRET",
                www_authenticate=WWWAuthenticate("basic", {"realm": "cqaal"}),
            )

    def health(self) -> Json:
        return {"status": "UP"}

    def setup(self) -> Json:
        body = bodies.json_body()  # never log it: it holds a user's token
        key = bodies.project_key(body.get("project"))
        bodies.label_config(body, "schema")
        ready = prepared_for(self._services.context(key.id), (), key.created)
        return {"model_version": ready.version}

    def predict(self) -> Json:
        body = bodies.json_body()
        results = self._predictor.predictions(
            bodies.project_key(body.get("project")),
            bodies.tasks(body),
            bodies.label_config(body, "label_config"),
            bodies.drawn_result(body),
        )
        return {"results": results}

    def webhook(self) -> Json:
        """Whatever the event, the worker reads the truth from Label Studio's API."""
        body = bodies.json_body()
        project = body.get("project") or request.headers.get(PROJECT_HEADER)
        context = self._services.context(bodies.project_key(project).id)
        if body.get("action") == "START_TRAINING":
            with suppress(NotFoundError), context.writing() as repo:
                repo.project.retrain_requested = True
        context.enqueue(WorkerKind.QUEUES)
        return {"status": "queued"}

    def versions(self) -> Json:
        """Label Studio's request names no project, so it gets every project's versions."""
        names: list[str] = []
        for project in self._services.store.projects():
            with self._services.context(project.id).reading() as repo:
                names += (version.name for version in reversed(repo.versions.stored()))
        return {"versions": names or [self._services.models.default_version()]}


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _failure(error: Exception) -> ResponseReturnValue:
    """Label Studio shows `error` to whoever is connecting the backend."""
    if isinstance(error, HTTPException):
        headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
        return {"error": error.description}, error.code or 500, headers
    if isinstance(error, CqaalError):
        return {"error": str(error)}, 400 if isinstance(error, InputError) else 503
    log.error("a protocol request failed", exc_info=error)
    return {"error": "an unexpected failure; the backend's log says where"}, 500
