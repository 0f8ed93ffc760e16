from flask import Flask

from cqaal.services.context import Services
from cqaal.services.wiring import build_services
from cqaal.settings import Settings, load_settings
from cqaal.web import metrics, pages, protocol


def create_app(settings: Settings | None = None, services: Services | None = None) -> Flask:
    settings = settings or load_settings()
    services = services or build_services(settings)
    app = Flask(__name__, static_folder=None)
    for part in (protocol, pages, metrics):
        part.install(app, settings, services)
    return app
