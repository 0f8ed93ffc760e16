"""docker-compose.yml as written: its commands, variables, host names, ports and mounted files.

Each service has a file tree of its own, whose hosts file names the services that share a network
with it. This machine's programs stand in for the images.
"""

import json
import os
import shutil
import signal
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path

import httpx

from cqaal.demo.processes import LOOPBACK, wait_for
from tests.support.containers import contained, private_network, write_hosts
from tests.support.faults.relay import Relay
from tests.support.services import Postgres, find_program

ROOT = Path(__file__).parents[2]
PUBLIC_HOST = "labels.example.org"
ADMIN = "Jane.Doe@Hospital.example"
_DOCKERS_RESOLVER = "127.0.0.11"
# What the images set.
_WORKING_FOLDERS = {"label-studio": "/label-studio"}
_IMAGE_ENV = {"CQAAL_HOME": "/var/lib/cqaal", "LABEL_STUDIO_BASE_DATA_DIR": "/label-studio/data"}


def copy_deployment(folder):
    """As checked out under umask 027."""
    shutil.copytree(ROOT / "deploy", folder / "deploy", ignore=shutil.ignore_patterns("*.pem"))
    for name in ("docker-compose.yml", ".env.example"):
        shutil.copy(ROOT / name, folder)
    for path in folder.rglob("*"):
        path.chmod(path.stat().st_mode & ~0o027)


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

    studio_url = f"https://{PUBLIC_HOST}"
    pages_url = f"https://{PUBLIC_HOST}:8443"

    def __init__(self, folder, **env):
        super().__init__()
        self.folder = folder
        self.proxied = []  # the addresses that were asked of the proxy of Docker's client
        self._nginx = find_program("nginx", "/usr/sbin")
        find_program("redis-server")
        copy_deployment(folder)
        make_env(folder)
        config = compose_config(folder, COMPOSE_PROFILES="tls", PUBLIC_HOST=PUBLIC_HOST, **env)
        self._config = json.loads(config.stdout.replace("$$", "$"))  # it prints them escaped
        self._services = self._config["services"]
        self._processes = {}

    def __enter__(self):
        with ExitStack() as started:
            started.push(super().__exit__)
            self.enter_context(private_network())
            self._clients_proxy = self.enter_context(Relay(""))
            self._clients_proxy.meddle = lambda call: self.proxied.append(call.path)
            self._start_postgres()
            self._start_resolver()
            self._write_certificate()
            started.pop_all()
        return self

    def env(self, service):
        programs = [Path(sys.executable).parent, self.postgres.programs, os.environ["PATH"]]
        return {
            **os.environ,
            "PATH": os.pathsep.join(map(str, programs)),
            **_IMAGE_ENV,
            # Docker's client gives every container its own proxy settings.
            **dict.fromkeys(("HTTP_PROXY", "http_proxy"), self._clients_proxy.url),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), ".hospital.example"),
            **self._services[service].get("environment", {}),
        }

    def start(self, service, **changes):
        command = self._services[service]["command"] or [self._nginx, "-g", "daemon off;"]
        self._spawn(service, self._inside(service, command), self.env(service) | changes)

    def stop(self, service):
        if process := self._processes.pop(service, None):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def wait_until_healthy(self, service):
        def is_healthy():
            process = self._processes.get(service)
            assert process is None or process.poll() is None, self.log(service)
            return self.is_healthy(service) or time.sleep(2)

        wait_for(is_healthy, service, 600)

    def is_healthy(self, service):
        _, *check = self._services[service]["healthcheck"]["test"]
        return self.exec(service, *check, check=False).returncode == 0

    def exec(self, service, *command, check=True, stdin=b"", **changes):
        env, command = self.env(service) | changes, self._inside(service, command)
        result = subprocess.run(command, env=env, input=stdin, capture_output=True)
        assert not check or result.returncode == 0, (result.stdout + result.stderr).decode()
        return result

    def log(self, service):
        return (self.folder / f"{service}.log").read_text()

    def browser(self, url):
        trust = ssl.create_default_context(cafile=self.folder / "deploy/tls/certificate.pem")
        headers = {"Origin": url, "Referer": f"{url}/"}
        transport = _ToThisMachine(verify=trust)
        return httpx.Client(base_url=url, transport=transport, headers=headers, timeout=120)

    def _spawn(self, name, command, env=None):
        with (self.folder / f"{name}.log").open("ab") as log:
            self._processes[name] = subprocess.Popen(
                command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
            )
        self.callback(self.stop, name)

    def _inside(self, service, command):
        described = self._services[service]
        mounts = {"/etc/hosts": self._hosts(service)} | self._image_files(service)
        for volume in described.get("volumes", ()):
            source = self.folder / volume["source"]  # that of a bind mount is absolute
            if volume["type"] == "volume":
                source.mkdir(exist_ok=True)
            mounts[volume["target"]] = source
        for config in described.get("configs", ()):
            path = mounts[config["target"]] = self.folder / config["source"]
            path.write_text(self._config["configs"][config["source"]]["content"])
            path.chmod(0o444)  # as Compose writes them
        return contained(command, mounts, _WORKING_FOLDERS.get(service, self.folder))

    def _image_files(self, service):
        if service == "label-studio":
            packages = Path(find_spec("label_studio").origin).parents[1]
            return {f"/label-studio/{name}": packages / name for name in ("label_studio", "web")}
        if service == "proxy":
            return dict.fromkeys(("/etc/nginx", "/run", "/var/lib/nginx", "/var/log/nginx"))
        return {"/var/lib": None}

    def _hosts(self, service):
        names = [
            host
            for name, other in self._services.items()
            for network, joined in other["networks"].items()
            if network in self._services[service]["networks"]
            for host in (name, *(joined or {}).get("aliases", ()))
        ]
        path = self.folder / f"{service}.hosts"
        return path if path.exists() else write_hosts(path, names)

    def _start_postgres(self):
        """As the image does: the set-up scripts are read by the server's account, not by root."""
        self.postgres = self.enter_context(Postgres(port=5432))
        psql = f"psql --set ON_ERROR_STOP=1 {self.postgres.url()} --file"
        account = ["--reuid", "nobody", "--regid", "nogroup", "--clear-groups"]
        script = f"cd / && {psql} /docker-entrypoint-initdb.d/*.sql"
        self.exec("postgres", "setpriv", *account, "sh", "-c", script)
        self.postgres.restart()

    def _start_resolver(self):
        """nginx reads no hosts file."""
        command = [find_program("dnsmasq", "/usr/sbin"), "--no-daemon", "--conf-file=/dev/null"]
        command += ["--no-resolv", "--no-hosts", f"--addn-hosts={self._hosts('proxy')}"]
        command += ["--local=/#/", "--bind-interfaces", f"--listen-address={_DOCKERS_RESOLVER}"]
        self._spawn("resolver", command)

    def _write_certificate(self):
        command = [find_program("openssl"), "req", "-x509", "-nodes", "-newkey", "rsa:2048"]
        command += ["-subj", "/CN=test", "-addext", f"subjectAltName=DNS:{PUBLIC_HOST}"]
        command += ["-keyout", "key.pem", "-out", "certificate.pem"]
        tls = self.folder / "deploy/tls"
        subprocess.run(command, cwd=tls, check=True, capture_output=True, umask=0o027)


class _ToThisMachine(httpx.HTTPTransport):
    """In place of the hospital's name server."""

    def handle_request(self, request):
        routed = httpx.Request(
            request.method,
            request.url.copy_with(host=LOOPBACK),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": request.url.host},
        )
        return super().handle_request(routed)
