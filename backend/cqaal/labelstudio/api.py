"""Requests to the one configured Label Studio, and their failures in plain words."""

import re
import ssl
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import httpx

from cqaal.errors import LabelStudioError

if TYPE_CHECKING:
    from label_studio_sdk.core.request_options import RequestOptions

_TIMEOUT = httpx.Timeout(120, connect=5)
_RETRIES = 2
_WHOAMI, _WHOAMI_SECONDS = "api/current-user/whoami", 10
# A user who was removed from the organization is still let in, and then gets one of these.
_STATUSES_OF_A_REMOVED_USER = (403, 404, 500)
_WRONG_TOKEN = (
    "Label Studio refused the token. Copy a personal access token from Account & Settings, "
    "or switch legacy tokens on under Organization"
)
_REMOVED = "has been removed from Label Studio's organization; give cqaal the token of a member"


class RefusedError(LabelStudioError):
    """Label Studio answered with an error status."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class TaskRefusedError(LabelStudioError):
    """Label Studio found fault with one of the new tasks, and made none of them."""


class Api:
    """The SDK's transport, which renews access tokens and backs off, with replies as plain JSON.

    The SDK's reply models describe the Enterprise edition, so they are not used.
    """

    def __init__(self, url: str, token: str) -> None:
        # The SDK takes seconds to import, and the protocol routes never need it.
        from label_studio_sdk.core.api_error import ApiError
        from label_studio_sdk.core.client_wrapper import SyncClientWrapper

        self.url = url
        self._token_failure = ApiError
        self._token = token = token.strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise LabelStudioError(_WRONG_TOKEN)
        # No proxies and no redirects: notes and the token go to this address alone.
        self._client = httpx.Client(
            timeout=_TIMEOUT, trust_env=False, verify=ssl.create_default_context()
        )
        try:
            self._transport = SyncClientWrapper(
                api_key=token, base_url=f"{url}/", httpx_client=self._client
            ).httpx_client
        except ApiError:
            raise LabelStudioError(_WRONG_TOKEN) from None

    def get(self, path: str, **params: Any) -> Any:
        return self.request("GET", path, params=params).json()

    def post(self, path: str, body: Any, **params: Any) -> Any:
        return self.request("POST", path, body, params).json()

    def patch(self, path: str, body: Any) -> Any:
        return self.request("PATCH", path, body).json()

    def user(self) -> str:
        """The e-mail of the token's user. Raises `LabelStudioError` if they have been removed."""
        options: RequestOptions = {"max_retries": 0, "timeout_in_seconds": _WHOAMI_SECONDS}
        try:
            user = self._send("GET", _WHOAMI, options).json()
        except RefusedError as error:
            # A removed user's personal token is renewed, and then fails on every route.
            if error.status == httpx.codes.INTERNAL_SERVER_ERROR and self._renews_token():
                raise LabelStudioError(f"the token's user {_REMOVED}") from None
            raise
        if user["active_organization"] is None:
            raise LabelStudioError(f"the token's user, {user['email']}, {_REMOVED}")
        return str(user["email"])

    def request(
        self, method: str, path: str, body: Any = None, params: Mapping[str, Any] | None = None
    ) -> httpx.Response:
        # A POST that failed half-way may still have made something.
        options: RequestOptions = {"max_retries": 0 if method == "POST" else _RETRIES}
        try:
            return self._send(method, path, options, body, params)
        except RefusedError as error:
            if error.status in _STATUSES_OF_A_REMOVED_USER:
                with suppress(RefusedError):
                    self.user()
            raise

    def _send(
        self,
        method: str,
        path: str,
        options: "RequestOptions",
        body: Any = None,
        params: Mapping[str, Any] | None = None,
    ) -> httpx.Response:
        try:
            response: httpx.Response = self._transport.request(
                path, method=method, json=body, params=dict(params or {}), request_options=options
            )
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise LabelStudioError(
                f"Label Studio at {self.url} cannot be reached: {cause}"
            ) from None
        except self._token_failure as error:
            if error.status_code in (400, 401):
                raise RefusedError(_WRONG_TOKEN, 401) from None
            raise self._stranger() from None
        except ValueError:  # the token's renewal got something other than JSON
            raise self._stranger() from None
        self._check(response, f"{method} /{path}")
        return response

    def _renews_token(self) -> bool:
        """If so, the token is a personal one, and Label Studio's database is up."""
        url, body = f"{self.url}/api/token/refresh/", {"refresh": self._token}
        try:
            return self._client.post(url, json=body, timeout=_WHOAMI_SECONDS).is_success
        except httpx.HTTPError:
            return False

    def _check(self, response: httpx.Response, call: str) -> None:
        status = response.status_code
        if status == httpx.codes.UNAUTHORIZED:
            raise RefusedError(_WRONG_TOKEN, status)
        is_json = "json" in response.headers.get("content-type", "")
        if response.is_error and (is_json or response.is_server_error):
            detail = _detail(response, call) if is_json else response.reason_phrase
            raise RefusedError(f"Label Studio answered {status} to {call}: {detail}", status)
        if not is_json and (response.content or not response.is_success):
            raise self._stranger()

    def _stranger(self) -> LabelStudioError:
        return LabelStudioError(
            f"{self.url} does not answer as Label Studio does; is it running there?"
        )


def _detail(response: httpx.Response, call: str) -> str:
    if "/tasks" in call or "/import" in call:  # those errors quote the task, and so the note
        return response.reason_phrase
    reply = response.json()
    if isinstance(reply, dict):
        fields = reply.get("validation_errors") or {}
        causes = [cause for listed in fields.values() for cause in listed]
        reply = "; ".join(map(str, causes)) or reply.get("detail")
    return " ".join(re.sub(r"<[^>]*>", "", str(reply)).split())[:300]
