"""Outside models for unit tests: an endpoint that says what it is told to."""

import json
import threading
from dataclasses import replace

import pytest
from werkzeug import Request, Response
from werkzeug.serving import make_server

from cqaal.sources import language_model
from cqaal.sources.catalogue import Sources
from tests.support.projects import ANSWERS

TOKENS = 1000


def completion(content):
    choices = [{"message": {"role": "assistant", "content": content}}]
    return Response(json.dumps({"choices": choices, "usage": {"total_tokens": TOKENS}}))


def quoting(text, spans):
    entities = [{"text": text[start:end], "label": label} for start, end, label in spans]
    return completion(json.dumps({"entities": entities}))


class FakeEndpoint:
    """By default it gives the invented notes' true answers."""

    def __init__(self):
        self.requests = []
        self.answer = lambda text: quoting(text, ANSWERS.get(text, ()))
        self.server = make_server("127.0.0.1", 0, Request.application(self._serve), threaded=True)
        self.url = f"http://127.0.0.1:{self.server.port}/v1"

    def _serve(self, request):
        assert request.path == "/v1/chat/completions"
        self.requests.append((dict(request.headers), request.json))
        return self.answer(request.json["messages"][-1]["content"])

    @property
    def seen(self):
        """Every message that it was sent."""
        return {each["content"] for _, body in self.requests for each in body["messages"]}


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setattr(language_model, "_WAITS", (0, 0))
    fake = FakeEndpoint()
    threading.Thread(target=fake.server.serve_forever, args=(0.01,), daemon=True).start()
    yield fake
    fake.server.shutdown()


@pytest.fixture
def with_llm(live, endpoint):
    """The live project, on a server whose administrator has set the endpoint."""
    live.settings = live.settings.model_copy(update={"llm_url": endpoint.url})
    live.services = replace(live.services, sources=Sources(live.settings))
    return live
