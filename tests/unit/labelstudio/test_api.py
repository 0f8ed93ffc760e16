"""Tokens and retries, against a small server that answers as it is told."""

import threading
import time

import pytest
from flask import Flask, request
from werkzeug.serving import make_server

from cqaal.errors import LabelStudioError
from cqaal.labelstudio.api import Api, RefusedError

PERSONAL = "head.claims.signature"


class Server:
    def __init__(self):
        self.renewals, self.authorizations, self.statuses = 0, [], []
        app = Flask(__name__)
        app.post("/api/token/refresh/")(self.renew)
        app.route("/api/projects/", methods=["GET", "POST"])(self.answer)
        self.http = make_server("127.0.0.1", 0, app)
        self.url = f"http://127.0.0.1:{self.http.server_port}"

    def renew(self):
        if request.json["refresh"] != PERSONAL:
            return {"detail": "Token is invalid"}, 401
        self.renewals += 1
        return {"access": f"access-{self.renewals}"}

    def answer(self):
        self.authorizations.append(request.headers["Authorization"])
        return {"id": 1}, self.statuses.pop(0) if self.statuses else 200


@pytest.fixture
def server():
    server = Server()
    threading.Thread(target=server.http.serve_forever, args=(0.01,)).start()
    yield server
    server.http.shutdown()


def test_a_legacy_token_is_sent_as_it_is(server):
    assert Api(server.url, "abc123\n").get("api/projects/") == {"id": 1}
    assert (server.renewals, server.authorizations) == (0, ["Token abc123"])


def test_a_personal_token_is_exchanged_again_before_the_access_token_expires(server, monkeypatch):
    api = Api(server.url, PERSONAL)
    api.get("api/projects/")
    api.get("api/projects/")
    later = time.time() + 290
    monkeypatch.setattr(time, "time", lambda: later)
    api.get("api/projects/")
    assert server.authorizations == ["Bearer access-1", "Bearer access-1", "Bearer access-2"]


def test_a_revoked_personal_token_is_named_but_not_quoted(server):
    with pytest.raises(LabelStudioError, match="refused the token") as raised:
        Api(server.url, "was.once.valid").get("api/projects/")
    assert "was.once.valid" not in str(raised.value)


def test_a_passing_failure_is_retried_but_never_for_a_post(server):
    api = Api(server.url, "abc123")
    server.statuses = [503]
    assert api.get("api/projects/") == {"id": 1}
    server.statuses = [503]
    with pytest.raises(RefusedError, match="503"):
        api.post("api/projects/", {})
    assert len(server.authorizations) == 3
