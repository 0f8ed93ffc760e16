import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

pytest_plugins = [
    "tests.support.backend",
    "tests.support.projects",
    "tests.support.browser",
    "tests.support.label_studio",
    "tests.support.outside",
    "tests.support.services",
]


def pytest_configure(config):
    # Or each process with a fresh home folder would compile the CRF's kernels again.
    os.environ.setdefault("NUMBA_CACHE_DIR", str(config.rootpath / ".pytest_cache" / "numba"))


@pytest.hookimpl(tryfirst=True)  # before xdist reads the marks
def pytest_collection_modifyitems(items):
    """Label Studio takes a minute to start, so its tests all run in one process and share it."""
    for item in items:
        if "label_studio" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("label-studio"))


def pytest_addoption(parser):
    parser.addoption("--data", help="the folder that holds the real corpora")
    parser.addoption(
        "--servers",
        action="store_true",
        help="use PostgreSQL and Redis in place of SQLite, for Label Studio too",
    )


@pytest.fixture(scope="session")
def data(request):
    """The real corpora, which are not part of this repository."""
    folder = request.config.getoption("--data")
    if folder and Path(folder).is_dir():
        return Path(folder).resolve()
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop("needs the real corpora: pass --data, or DATA= to make")


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    """No test touches the state of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("CQAAL_", "LABEL_STUDIO_"))]:
            patch.delenv(name)
        patch.setenv("CQAAL_HOME", str(tmp_path_factory.mktemp("home")))
        yield
