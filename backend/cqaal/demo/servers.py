"""Label Studio and the backend as local servers."""

import os
import secrets
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import httpx

from cqaal.demo.processes import LOOPBACK, LocalServer
from cqaal.errors import CqaalError

_NO_OUTSIDE_CALLS = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}
_MAY_CALL_LOOPBACK = {"ML_BLOCK_LOCAL_IP": "false", "SSRF_PROTECTION_ENABLED": "false"}


@dataclass(frozen=True, slots=True)
class Login:
    email: str
    password: str = field(repr=False)
    token: str = field(repr=False)


def new_password() -> str:
    return secrets.token_hex(8)


def new_admin() -> Login:
    return Login("manager@example.org", new_password(), secrets.token_hex(20))


def local_label_studio(
    folder: Path, port: int, admin: Login, env: Mapping[str, str] | None = None
) -> LocalServer:
    if find_spec("label_studio") is None:
        raise CqaalError('the demo needs Label Studio: run `pip install ".[demo]"` in the checkout')
    command = [sys.executable, "-c", "from label_studio.server import main; main()", "start"]
    command += ["--no-browser", "--internal-host", LOOPBACK, "--port", str(port)]
    settings = {
        "BASE_DATA_DIR": str(folder),
        "USERNAME": admin.email,
        "PASSWORD": admin.password,
        "USER_TOKEN": admin.token,
        "HOST": f"http://{LOOPBACK}:{port}",
        **_NO_OUTSIDE_CALLS,
        **_MAY_CALL_LOOPBACK,
        **(env or {}),
    }
    return LocalServer(
        "Label Studio",
        [*command, "--enable-legacy-api-token"],
        _environment({f"LABEL_STUDIO_{name}": value for name, value in settings.items()}),
        port,
        folder / "label-studio.log",
    )


def local_backend(home: Path, port: int, env: Mapping[str, str] | None = None) -> LocalServer:
    settings = {"CQAAL_HOME": str(home), "CQAAL_PORT": str(port), **(env or {})}
    command = [sys.executable, "-m", "cqaal", "serve"]
    return LocalServer("the backend", command, _environment(settings), port, home / "serve.log")


def sign_up(studio_url: str, email: str) -> Login:
    """Make an account through the sign-up form: one made through the API cannot log in."""
    password = new_password()
    with httpx.Client(base_url=studio_url, trust_env=False, timeout=60) as browser:
        browser.get("/user/signup/")
        form = {
            "email": email,
            "password": password,
            "csrfmiddlewaretoken": browser.cookies["csrftoken"],
        }
        if not browser.post("/user/signup/", data=form).is_redirect:
            raise CqaalError(f"Label Studio refused to sign up {email}")
        return Login(email, password, browser.get("/api/current-user/token").json()["token"])


def _environment(settings: Mapping[str, str]) -> dict[str, str]:
    """Ours, without the settings that would point a throwaway server at real data."""
    real = ("CQAAL_", "LABEL_STUDIO_", "HEARTEX_", "DJANGO_", "POSTGRE_", "DATABASE_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(real)}
    return kept | dict(settings)
