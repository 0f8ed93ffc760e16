"""Building the services from the settings."""

import json
from functools import lru_cache
from pathlib import Path

from cqaal.errors import InputError, LabelStudioError
from cqaal.labelstudio.api import Api
from cqaal.labelstudio.attachment import Backend
from cqaal.labelstudio.client import LabelStudioClient
from cqaal.services.context import Services
from cqaal.settings import Settings, web_address, write_secret
from cqaal.sources.catalogue import Sources
from cqaal.store.database import Database
from cqaal.store.job_files import JobFiles
from cqaal.store.job_queue import JobQueue
from cqaal.store.model_registry import ModelRegistry

_REMEMBERED = "label-studio.json"


def build_services(settings: Settings) -> Services:
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    redis_url = settings.redis_url.get_secret_value() if settings.redis_url else None
    sources = Sources(settings)
    starter = Path(settings.model) if settings.model and not sources.default else None
    return Services(
        store=Database(settings.database_address),
        label_studio=lambda: open_label_studio(settings),
        models=ModelRegistry(settings.home / "models", starter),
        sources=sources,
        job_queue=JobQueue(settings.home / "queue.db", redis_url),
        job_files=JobFiles(settings.home / "jobs"),
        settings=settings,
    )


def label_studio_access(settings: Settings) -> tuple[str, str] | None:
    """Label Studio's address and token: from the environment, or else as last entered."""
    path = settings.secrets_folder / _REMEMBERED
    entered = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    url = settings.studio_url or entered.get("url")
    if url and settings.studio_token:
        return url, settings.studio_token.get_secret_value()
    # A token is sent only to the address that it was entered for.
    return (url, entered["token"]) if url and url == entered.get("url") else None


def open_label_studio(settings: Settings) -> LabelStudioClient:
    access = label_studio_access(settings)
    if access is None:
        raise LabelStudioError(
            "no Label Studio is set: give LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY"
        )
    return _label_studio(settings, *access)


def remember_label_studio(settings: Settings, url: str, token: str) -> None:
    """Try an address and a token, and keep them for every later command and worker."""
    url = web_address(url)
    if settings.studio_url not in (None, url):
        raise InputError(f"LABEL_STUDIO_URL names another Label Studio: {settings.studio_url}")
    _label_studio(settings, url, token).accounts()
    entry = json.dumps({"url": url, "token": token})
    write_secret(settings.secrets_folder / _REMEMBERED, entry, replace=True)


@lru_cache(maxsize=8)
def _label_studio(settings: Settings, url: str, token: str) -> LabelStudioClient:
    secrets = settings.reveal("secret"), settings.reveal("webhook_secret")
    backend = Backend(settings.backend_address, *secrets)
    return LabelStudioClient(Api(url, token), backend, settings.studio_public_url)
