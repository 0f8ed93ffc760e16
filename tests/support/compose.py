"""docker-compose.yml's own commands and variables, run as plain processes on loopback.

Only host names, ports and paths are replaced. Images, volumes and networks need a Docker engine.
"""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import httpx

from cqaal.demo.processes import LOOPBACK, free_port, wait_for
from tests.support.services import Postgres, find_program

ROOT = Path(__file__).parents[2]
PUBLIC_HOST = "labels.example.org"
ADMIN = "it@example.org"


def copy_deployment(folder):
    shutil.copytree(ROOT / "deploy", folder / "deploy", ignore=shutil.ignore_patterns("*.pem"))
    for name in ("docker-compose.yml", ".env.example"):
        shutil.copy(ROOT / name, folder)


def make_env(folder):
    return subprocess.run([folder / "deploy/make-env", ADMIN], capture_output=True, text=True)


def compose_config(folder, **env):
    """The finished `docker compose config`, whose `stdout` is JSON."""
    docker = shutil.which("docker")
    has_plugin = docker and not subprocess.run([docker, "compose"], capture_output=True).returncode
    compose = [docker, "compose"] if has_plugin else [find_program("docker-compose")]
    kept = {name: os.environ[name] for name in ("PATH", "HOME")}
    command = [*compose, "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env=kept | env, capture_output=True, text=True)


class Stack(ExitStack):
    """The tls profile, with PostgreSQL running. `start` starts any other service."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self._nginx = find_program("nginx", "/usr/sbin")
        find_program("redis-server")
        copy_deployment(folder)
        make_env(folder)
        config = compose_config(folder, COMPOSE_PROFILES="tls", PUBLIC_HOST=PUBLIC_HOST)
        self._services = json.loads(config.stdout)["services"]
        self._processes = {}
        self.postgres = Postgres()
        self._ports = {port: free_port() for port in (443, 6379, 8080, 8081, 8443, 9090)}
        self._ports[5432] = self.postgres.port
        self.studio_url = self.local(f"https://{PUBLIC_HOST}")
        self.pages_url = self.local(f"https://{PUBLIC_HOST}:8443")

    def __enter__(self):
        super().__enter__()
        self.enter_context(self.postgres)
        psql = [self.postgres.programs / "psql", "-v", "ON_ERROR_STOP=1", self.postgres.url()]
        script = self.folder / "deploy/databases.sql"
        subprocess.run([*psql, "-qf", script], env=self.env("postgres"), check=True)
        self.postgres.restart()  # as the image does
        self._write_proxy_files()
        return self

    def local(self, text):
        text = re.sub(rf"{PUBLIC_HOST}(?!:)", f"{PUBLIC_HOST}:443", text)
        text = re.sub(
            rf"({PUBLIC_HOST}|label-studio|backend|postgres|redis)(?=:\d)", LOOPBACK, text
        )
        text = re.sub(r"listen (\d)(?=\d* )", rf"listen {LOOPBACK}:\1", text)
        text = text.replace("0.0.0.0", LOOPBACK)
        return re.sub(r"\b\d{3,4}\b", lambda m: str(self._ports.get(int(m[0]), m[0])), text)

    def env(self, service):
        given = self._services[service].get("environment", {})
        env = {name: self.local(value) for name, value in given.items()}
        programs = [Path(sys.executable).parent, self.postgres.programs, os.environ["PATH"]]
        return {
            **os.environ,
            **env,
            **({"POSTGRE_HOST": LOOPBACK} if "POSTGRE_HOST" in env else {}),
            "PATH": os.pathsep.join(map(str, programs)),
            # What the images set.
            "CQAAL_HOME": str(self.folder / "cqaal"),
            "LABEL_STUDIO_BASE_DATA_DIR": str(self.folder / "label-studio"),
        }

    def start(self, service, **changes):
        command = [self.local(word) for word in self._services[service]["command"] or ()]
        if service == "redis":
            command += ["--bind", LOOPBACK]
        elif service == "proxy":
            command = [self._nginx, "-c", self.folder / "nginx.conf", "-g", "daemon off;"]
        with (self.folder / f"{service}.log").open("ab") as log:
            env = self.env(service) | changes
            self._processes[service] = subprocess.Popen(
                command, cwd=self.folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self.callback(self.stop, service)

    def stop(self, service):
        self._processes[service].terminate()
        self._processes[service].wait()

    def wait_until_healthy(self, service):
        def is_healthy():
            process = self._processes.get(service)
            assert process is None or process.poll() is None, self.log(service)
            return self.is_healthy(service) or time.sleep(2)

        wait_for(is_healthy, service, 900)

    def is_healthy(self, service):
        _, *check = self._services[service]["healthcheck"]["test"]
        return self.exec(service, *map(self.local, check), check=False).returncode == 0

    def exec(self, service, *command, check=True, stdin=b"", **changes):
        env = self.env(service) | changes
        result = subprocess.run(command, cwd=self.folder, env=env, input=stdin, capture_output=True)
        assert not check or result.returncode == 0, (result.stdout + result.stderr).decode()
        return result

    def log(self, service):
        return (self.folder / f"{service}.log").read_text()

    def browser(self, url):
        trust = ssl.create_default_context(cafile=self.folder / "deploy/tls/certificate.pem")
        headers = {"Origin": url, "Referer": f"{url}/"}
        return httpx.Client(
            base_url=url, verify=trust, trust_env=False, headers=headers, timeout=120
        )

    def _write_proxy_files(self):
        tls = self.folder / "deploy/tls"
        command = [find_program("openssl"), "req", "-x509", "-nodes", "-newkey", "rsa:2048"]
        command += ["-subj", "/CN=test", "-addext", f"subjectAltName=IP:{LOOPBACK}"]
        command += ["-keyout", "key.pem", "-out", "certificate.pem"]
        subprocess.run(command, cwd=tls, check=True, capture_output=True)
        config = self.local((self.folder / "deploy/nginx.conf").read_text())
        config = config.replace("/etc/nginx/tls", str(tls)).replace("/var/run", str(self.folder))
        config = re.sub(r"resolver 127.*;", "", config)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = "".join(f"{kind}_temp_path {self.folder / kind};" for kind in kinds)
        (self.folder / "nginx.conf").write_text(config.replace("http {", f"http {{{scratch}"))
