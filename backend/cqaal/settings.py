"""Settings from the environment, and the secrets that are generated where none is set."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from cqaal.errors import InputError
from cqaal.home import home_folder

PROTOCOL_USER = "cqaal"
WEBHOOK_HEADER = "X-Cqaal-Webhook"
PROJECT_HEADER = "X-Cqaal-Project"


def web_address(url: str) -> str:
    """The address without a final slash."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.username or parts.query or parts.fragment:
        raise InputError("an address must look like http://host:port or https://host/path")
    return parts.geturl().rstrip("/")


Address = Annotated[str, AfterValidator(web_address)]


class Settings(BaseSettings):
    """Each field is the variable `CQAAL_<NAME>`, but for Label Studio's own two."""

    model_config = SettingsConfigDict(
        env_prefix="CQAAL_", env_ignore_empty=True, populate_by_name=True, frozen=True
    )

    home: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] = Field(
        default_factory=home_folder
    )
    host: str = "127.0.0.1"
    port: int = Field(default=9090, ge=1, le=65535)
    studio_url: Address | None = Field(default=None, validation_alias="LABEL_STUDIO_URL")
    studio_token: SecretStr | None = Field(default=None, validation_alias="LABEL_STUDIO_API_KEY")
    studio_public_url: Address | None = None  # in annotators' links
    backend_url: Address | None = None  # at which Label Studio reaches us
    public_url: Address | None = None  # at which managers reach the pages
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    secret: SecretStr | None = None
    webhook_secret: SecretStr | None = None
    session_secret: SecretStr | None = None
    pseudonym_key: SecretStr | None = None  # for the de-identified notes that the pages export
    metrics_secret: SecretStr | None = None  # /metrics exists only when this is set
    # A folder, hf:NAME or llm:NAME, which pre-annotates until a project has a better model.
    model: Annotated[str, BeforeValidator(str)] | None = None
    label_map: str = ""  # from an outside model's labels to the projects'
    llm_url: Address | None = None  # the only place, beside Label Studio, to which notes are sent
    llm_key: SecretStr | None = None
    llm_timeout: float = Field(default=60, gt=0)
    sync_seconds: float = Field(default=30, ge=1)
    keep_models: int = Field(default=5, ge=1)
    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @property
    def local_url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    @property
    def backend_address(self) -> str:
        return self.backend_url or self.local_url

    @property
    def pages_address(self) -> str:
        return self.public_url or self.local_url

    @property
    def database_address(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{quote(str(self.home / 'cqaal.db'))}"

    @property
    def secrets_folder(self) -> Path:
        return self.home / "secrets"

    def reveal(
        self, name: Literal["secret", "webhook_secret", "session_secret", "pseudonym_key"]
    ) -> str:
        """The secret as set, or else the one generated for this home folder."""
        given: SecretStr | None = getattr(self, name)
        if given:
            return given.get_secret_value()
        path = self.secrets_folder / name
        if not path.exists():
            write_secret(path, secrets.token_urlsafe(32), replace=False)
        return path.read_text(encoding="utf-8").strip()


def load_settings(**overrides: Any) -> Settings:
    """The environment's settings, under those overrides that are not `None`."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0]).upper()
        variable = name if name.startswith("LABEL_STUDIO") else f"CQAAL_{name}"
        raise InputError(f"{variable}: {first['msg'].removeprefix('Value error, ')}") from None


def write_secret(path: Path, value: str, *, replace: bool) -> None:
    """Write a file that only its owner can read, whole or not at all."""
    path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        partial = Path(folder, path.name)
        partial.touch(mode=0o600)
        partial.write_text(value, encoding="utf-8")
        if replace:
            partial.replace(path)
        else:
            with suppress(FileExistsError):  # of two processes that start together, one wins
                os.link(partial, path)
