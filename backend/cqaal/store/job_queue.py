"""Requests for the worker, on Huey: one queue for each kind, in SQLite or Redis."""

import json
import logging
from pathlib import Path
from typing import Any

from huey import Huey, RedisHuey, SqliteHuey
from huey.registry import Message
from huey.serializer import Serializer

from cqaal.domain.activity import WorkerKind
from cqaal.errors import InputError, StorageError

log = logging.getLogger(__name__)

# Label Studio waits one second for a webhook, inside the annotator's Submit.
_PATIENCE_SECONDS = 0.5
_MOST_TAKEN_AT_ONCE = 10_000


class _Json(Serializer):  # type: ignore[misc]
    """In place of pickle, with which whoever can write to Redis could run code in the worker."""

    def _serialize(self, message: Any) -> bytes:
        return json.dumps([message.id, message.name, message.args]).encode()

    def _deserialize(self, data: bytes) -> Any:
        task_id, _, arguments = json.loads(data)
        name = f"{__name__}.{run_cycle.__name__}"  # there is only one, whatever it was called
        return Message(task_id, name, retries=0, args=tuple(arguments), kwargs={})


def run_cycle(project_id: int) -> int:
    """The one kind of task. The worker merges a burst of them before it does the work."""
    return project_id


class JobQueue:
    """A lost request only waits for the timer, so none fails its caller."""

    def __init__(self, file: Path, redis_url: str | None = None) -> None:
        self.queues = {kind: _open(f"cqaal{kind}", file, redis_url) for kind in WorkerKind}
        self._senders = {kind: huey.task()(run_cycle) for kind, huey in self.queues.items()}

    def request(self, kind: WorkerKind, project_id: int) -> None:
        """Ask a worker to look at the project soon."""
        try:
            self._senders[kind](project_id)
        except Exception as error:
            log.warning("the job queue took no request: %s", error)

    def take(self, kind: WorkerKind) -> list[int]:
        """The projects that have been asked for since the last call, each once."""
        huey, asked = self.queues[kind], list[int]()
        try:
            while len(asked) < _MOST_TAKEN_AT_ONCE and (task := huey.dequeue()):
                asked.append(huey.execute(task))
                huey.ack(task)
        except Exception as error:
            raise StorageError(f"the job queue cannot be used ({type(error).__name__})") from None
        return list(dict.fromkeys(asked))


def _open(name: str, file: Path, redis_url: str | None) -> Huey:
    common = {"results": False, "serializer": _Json()}
    if redis_url is None:
        return SqliteHuey(
            name, filename=str(file), fsync=False, timeout=_PATIENCE_SECONDS, **common
        )
    try:
        from redis import ConnectionPool

        pool = ConnectionPool.from_url(  # type: ignore[no-untyped-call]
            redis_url, socket_timeout=_PATIENCE_SECONDS, socket_connect_timeout=_PATIENCE_SECONDS
        )
    except ImportError:
        raise InputError("Redis needs the `redis` extra of cqaal installed") from None
    except ValueError:
        raise InputError("CQAAL_REDIS_URL must look like redis://host:6379/0") from None
    return RedisHuey(name, connection_pool=pool, blocking=False, **common)
