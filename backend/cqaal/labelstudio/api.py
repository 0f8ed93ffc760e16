"""Requests to the one configured Label Studio, and their failures in plain words."""

import re
import ssl
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import httpx

from cqaal.errors import LabelStudioError
from cqaal.messages import phrase

_TIMEOUT = httpx.Timeout(120, connect=5)
_RETRY_PAUSES = (1, 2)  # seconds
_PASSING_STATUSES = (408, 409, 429)
_WHOAMI, _WHOAMI_TIMEOUT = "api/current-user/whoami", httpx.Timeout(10)
_RENEWAL, _RENEW_AFTER_SECONDS = "api/token/refresh/", 240  # an access token lasts 300 s
# A user who was removed from the organization is still let in, and then gets one of these.
_STATUSES_OF_A_REMOVED_USER = (403, 404, 500)
_WRONG_TOKEN = phrase(
    "Label Studio refused the token. Copy a personal access token from Account & Settings, "
    "or switch legacy tokens on under Organization"
)
_REMOVED = phrase(
    "has been removed from Label Studio's organization; give cqaal the token of a member"
)


class RefusedError(LabelStudioError):
    """Label Studio answered with an error status."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class TaskRefusedError(LabelStudioError):
    """Label Studio found fault with one of the new tasks, and made none of them."""


class Api:
    """Label Studio's API, with replies as plain JSON. The token is a personal or a legacy one."""

    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self._token = token.strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise LabelStudioError(_WRONG_TOKEN)
        self._is_personal = self._token.count(".") == 2  # a JWT
        self._access_token, self._renewed = "", 0.0
        # No proxies and no redirects: notes and the token go to this address alone.
        self._client = httpx.Client(trust_env=False, verify=ssl.create_default_context())

    def get(self, path: str, **params: Any) -> Any:
        return self.request("GET", path, params=params).json()

    def post(self, path: str, body: Any, **params: Any) -> Any:
        return self.request("POST", path, body, params).json()

    def patch(self, path: str, body: Any) -> Any:
        return self.request("PATCH", path, body).json()

    def user(self) -> str:
        """The e-mail of the token's user. Raises `LabelStudioError` if they have been removed."""
        try:
            user = self._send("GET", _WHOAMI, timeout=_WHOAMI_TIMEOUT).json()
        except RefusedError as error:
            # A removed user's personal token is renewed, and then fails on every route.
            if error.status == httpx.codes.INTERNAL_SERVER_ERROR and self._renews_token():
                raise LabelStudioError(f"the token's user {_REMOVED}") from None
            raise
        if user["active_organization"] is None:
            raise LabelStudioError(f"the token's user, {user['email']}, {_REMOVED}")
        return str(user["email"])

    def require_community(self) -> None:
        """Other editions import in the background with no ids, so each round would send again."""
        if (edition := self.get("api/version").get("edition", "Community")) != "Community":
            raise LabelStudioError(
                f"{self.url} is Label Studio {edition}, "
                "and cqaal works only with the Community edition"
            )

    def request(
        self, method: str, path: str, body: Any = None, params: Mapping[str, Any] | None = None
    ) -> httpx.Response:
        # A POST that failed half-way may still have made something.
        pauses = () if method == "POST" else _RETRY_PAUSES
        try:
            return self._send(method, path, pauses, json=body, params=params)
        except RefusedError as error:
            if error.status in _STATUSES_OF_A_REMOVED_USER:
                with suppress(RefusedError):
                    self.user()
            raise

    def _send(
        self,
        method: str,
        path: str,
        pauses: Sequence[float] = (),
        timeout: httpx.Timeout = _TIMEOUT,
        **content: Any,
    ) -> httpx.Response:
        """One try, and another after each pause while the failure looks like a passing one."""

        def attempt() -> httpx.Response:
            headers = {"Authorization": self._authorization(timeout)}
            url = f"{self.url}/{path}"
            return self._client.request(method, url, headers=headers, timeout=timeout, **content)

        try:
            for pause in pauses:
                with suppress(httpx.ConnectError, httpx.RemoteProtocolError):
                    response = attempt()
                    if not (response.is_server_error or response.status_code in _PASSING_STATUSES):
                        break
                time.sleep(pause)
            else:
                response = attempt()
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise LabelStudioError(
                f"Label Studio at {self.url} cannot be reached: {cause}"
            ) from None
        self._check(response, f"{method} /{path}")
        return response

    def _authorization(self, timeout: httpx.Timeout) -> str:
        """A legacy token is sent as it is. A personal one is exchanged for an access token."""
        if not self._is_personal:
            return f"Token {self._token}"
        if not 0 <= time.time() - self._renewed < _RENEW_AFTER_SECONDS:
            self._renew(timeout)
        return f"Bearer {self._access_token}"

    def _renew(self, timeout: httpx.Timeout) -> None:
        url, body = f"{self.url}/{_RENEWAL}", {"refresh": self._token}
        response = self._client.post(url, json=body, timeout=timeout)
        if response.status_code in (httpx.codes.BAD_REQUEST, httpx.codes.UNAUTHORIZED):
            raise RefusedError(_WRONG_TOKEN, httpx.codes.UNAUTHORIZED)
        try:
            self._access_token, self._renewed = response.json()["access"], time.time()
        except (ValueError, LookupError, TypeError):
            raise self._stranger() from None

    def _renews_token(self) -> bool:
        """If so, the token is a personal one, and Label Studio's database is up."""
        if self._is_personal:
            with suppress(httpx.HTTPError, LabelStudioError):
                self._renew(_WHOAMI_TIMEOUT)
                return True
        return False

    def _check(self, response: httpx.Response, call: str) -> None:
        status = response.status_code
        if status == httpx.codes.UNAUTHORIZED:
            self._renewed = 0.0  # it may be only the access token that no longer works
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
