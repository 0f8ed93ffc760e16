from functools import partial

import pytest
from jinja2 import FileSystemBytecodeCache
from werkzeug.security import generate_password_hash

from cqaal.auth import accounts
from tests.support.pages import Visitor, pages_of
from tests.support.projects import ANA, BO, CAI, NOTES, unlabelled


@pytest.fixture(autouse=True)
def _quick_hashes(monkeypatch):
    quick = partial(generate_password_hash, method="scrypt:256:8:1")
    monkeypatch.setattr(accounts, "generate_password_hash", quick)


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    return FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))


@pytest.fixture
def app(live, compiled_templates):
    app = pages_of(live)
    app.jinja_env.bytecode_cache = compiled_templates
    return app


@pytest.fixture
def manager(app):
    return Visitor(app).logged_in_as("maria")


@pytest.fixture
def started(live):
    """Ana, Bo and Cai have three notes each, and twenty-one notes wait."""
    live.hire(ANA, BO, CAI)
    live.set(queue_length=3)
    live.add(unlabelled(NOTES[:30]))
    live.assign()
    return live
