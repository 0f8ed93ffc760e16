"""Throwaway PostgreSQL, PgBouncer and Redis on loopback, which a test may stop and start again."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest
import redis

from cqaal.demo.processes import LOOPBACK, free_port, wait_for


def find_program(name, *folders):
    """Its path. Without it the test is skipped, or fails in CI."""
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"needs {name}")
    return Path(path)


class Service:
    """A server whose port and data last from `with` to its end, across `stop` and `start`."""

    stop_signal = signal.SIGTERM
    crash_signal = signal.SIGKILL

    def __init__(self, port=None):
        self.port = port or free_port()
        self.process = None
        self.account = {}  # keywords for Popen
        # Not under pytest's own folder, which no other account may enter.
        self.folder = Path(tempfile.mkdtemp(prefix=f"cqaal-{type(self).__name__.lower()}-"))

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *failure):
        self.crash()
        shutil.rmtree(self.folder)

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def start(self):
        """Returns once it answers. Starting a running server does nothing."""
        if not self.running:
            command = self.command()
            with (self.folder / "log").open("ab") as log:
                self.process = subprocess.Popen(
                    command, cwd=self.folder, stdout=log, stderr=log, **self.account
                )
        wait_for(self._ready, type(self).__name__)

    def stop(self):
        self._end(self.stop_signal)

    def crash(self):
        """Stop with no chance to save anything."""
        self._end(self.crash_signal)

    def restart(self):
        self.stop()
        self.start()

    def give_up_root(self):
        """For a server that refuses to run as root."""
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)

    def _end(self, how):
        if self.running:
            self.process.send_signal(how)
            self.process.wait()

    def _ready(self):
        assert self.running, (self.folder / "log").read_text()
        with suppress(psycopg.OperationalError, redis.ConnectionError):
            return self.ping()


class Postgres(Service):
    user = "postgres"
    stop_signal = signal.SIGINT  # on SIGTERM it would wait for its clients to leave
    crash_signal = signal.SIGQUIT  # SIGKILL would orphan its children

    def __init__(self, port=None):
        # Debian keeps the server's programs off the PATH.
        versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.programs = find_program("initdb", *versions).resolve().parent
        super().__init__(port)
        self.password = secrets.token_hex(8)
        self.give_up_root()

    def url(self, database="postgres"):
        return f"postgresql://{self.user}:{self.password}@{LOOPBACK}:{self.port}/{database}"

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def studio_env(self):
        """The `env` that makes `local_label_studio` keep its data in a new database here."""
        return {
            "DJANGO_DB": "default",
            "POSTGRE_HOST": LOOPBACK,
            "POSTGRE_PORT": str(self.port),
            "POSTGRE_USER": self.user,
            "POSTGRE_PASSWORD": self.password,
            "POSTGRE_NAME": self.new_database().rpartition("/")[2],
        }

    def command(self):
        if not (self.folder / "data").exists():
            self._create()
        settings = {"listen_addresses": LOOPBACK, "unix_socket_directories": "", "fsync": "off"}
        options = [f"--{name}={value}" for name, value in settings.items()]
        return [self.programs / "postgres", "-D", "data", "-p", str(self.port), *options]

    def ping(self):
        with psycopg.connect(self.url(), connect_timeout=5):
            return True

    def _create(self):
        (self.folder / "password").write_text(self.password)
        command = [self.programs / "initdb", "-D", "data", "-U", self.user, "--pwfile=password"]
        command += ["--auth=password", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self.account)


class PgBouncer(Service):
    """With its defaults, but for the mode."""

    def __init__(self, postgres, mode="session"):
        self.program = find_program("pgbouncer", "/usr/sbin")
        super().__init__()
        self.postgres, self.mode = postgres, mode
        self.give_up_root()

    def url(self, direct_url):
        return direct_url.replace(f":{self.postgres.port}/", f":{self.port}/")

    def command(self):
        (self.folder / "users").write_text(f'"{self.postgres.user}" "{self.postgres.password}"\n')
        (self.folder / "settings").write_text(
            f"[databases]\n* = host={LOOPBACK} port={self.postgres.port}\n"
            f"[pgbouncer]\npool_mode = {self.mode}\nauth_file = users\nunix_socket_dir =\n"
            f"listen_addr = {LOOPBACK}\nlisten_port = {self.port}\n"
        )
        return [self.program, "settings"]

    def ping(self):
        with psycopg.connect(self.url(self.postgres.url()), connect_timeout=5):
            return True


class Redis(Service):
    """Saves nothing, so each start is with an empty queue."""

    def __init__(self):
        self.program = find_program("redis-server")
        super().__init__()
        self.password = secrets.token_hex(8)
        self.url = f"redis://:{self.password}@{LOOPBACK}:{self.port}/0"

    def command(self):
        options = ["--bind", LOOPBACK, "--port", str(self.port), "--requirepass", self.password]
        return [self.program, *options, "--save", ""]

    def ping(self):
        with redis.Redis.from_url(self.url) as client:
            return client.ping()


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis_server():
    with Redis() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    """An empty database, on a server that runs even if an earlier test left it stopped."""
    postgres.start()
    return postgres.new_database()


@pytest.fixture
def redis_url(redis_server):
    redis_server.restart()
    return redis_server.url


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind in turn."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'cqaal.db'}"
    return request.getfixturevalue("postgres_url")
