from flask import Flask

from cqaal.campaign.services import Services
from cqaal.settings import Settings, load_settings
from cqaal.web import metrics, pages, protocol
from cqaal.wiring import build_services


def create_app(settings: Settings | None = None, services: Services | None = None) -> Flask:
    settings = settings or load_settings()
    services = services or build_services(settings)
    app = Flask(__name__, static_folder=None)
    for part in (protocol, pages, metrics):
        part.install(app, settings, services)
    return app
