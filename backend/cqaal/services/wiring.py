"""The one place where the campaign's interfaces meet what implements them."""

import json
from functools import lru_cache

from cqaal.errors import InputError, StudioError
from cqaal.labelstudio.api import Api
from cqaal.labelstudio.attachment import Backend
from cqaal.labelstudio.client import LabelStudio
from cqaal.services.context import Services
from cqaal.settings import Settings, web_address, write_secret
from cqaal.store.database import Database
from cqaal.store.job_queue import HueyChores
from cqaal.store.model_registry import ModelFolders

_REMEMBERED = "label-studio.json"


def build_services(settings: Settings) -> Services:
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    redis_url = settings.redis_url.get_secret_value() if settings.redis_url else None
    return Services(
        store=Database(settings.database_address),
        studio=lambda: open_studio(settings),
        models=ModelFolders(settings.home / "models", settings.model),
        chores=HueyChores(settings.home / "queue.db", redis_url),
        models_kept=settings.keep_models,
    )


def studio_access(settings: Settings) -> tuple[str, str] | None:
    """Label Studio's address and token: from the environment, or else as last entered."""
    path = settings.secrets_folder / _REMEMBERED
    entered = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    url = settings.studio_url or entered.get("url")
    if url and settings.studio_token:
        return url, settings.studio_token.get_secret_value()
    # A token is sent only to the address that it was entered for.
    return (url, entered["token"]) if url and url == entered.get("url") else None


def open_studio(settings: Settings) -> LabelStudio:
    access = studio_access(settings)
    if access is None:
        raise StudioError("no Label Studio is set: give LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY")
    return _studio(settings, *access)


def remember_studio(settings: Settings, url: str, token: str) -> None:
    """Try an address and a token, and keep them for every later command and worker."""
    url = web_address(url)
    if settings.studio_url not in (None, url):
        raise InputError(f"LABEL_STUDIO_URL names another Label Studio: {settings.studio_url}")
    _studio(settings, url, token).accounts()
    entry = json.dumps({"url": url, "token": token})
    write_secret(settings.secrets_folder / _REMEMBERED, entry, replace=True)


@lru_cache(maxsize=8)
def _studio(settings: Settings, url: str, token: str) -> LabelStudio:
    secrets = settings.reveal("secret"), settings.reveal("webhook_secret")
    backend = Backend(settings.backend_address, *secrets)
    return LabelStudio(Api(url, token), backend, settings.studio_public_url)
