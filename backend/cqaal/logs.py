"""Logs on standard error, as text or JSON lines, that hold no note text and no secrets.

An exception's message can quote whatever was being handled, so only its kind and place are logged.
"""

import json
import logging
import sys
import threading
import traceback
import warnings
from collections.abc import Mapping
from datetime import UTC, datetime
from types import TracebackType
from typing import Any

from cqaal.errors import CqaalError
from cqaal.settings import Settings

log = logging.getLogger(__name__)

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}
_LINE_BREAKS = {code: repr(chr(code))[1:-1] for code in (*range(32), 0x7F, 0x85, 0x2028, 0x2029)}


def configure_logging(settings: Settings) -> None:
    """Take over this process's logs, warnings and uncaught exceptions."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines() if settings.log_format == "json" else _TextLines())
    # Below WARNING, libraries log SQL rows and the addresses that they call.
    handler.addFilter(lambda record: _is_ours(record) or record.levelno >= logging.WARNING)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("cqaal").setLevel(settings.log_level.upper())
    logging.raiseExceptions = False  # a failure to log would print the record's arguments
    warnings.showwarning = _log_warning
    sys.excepthook = _log_uncaught
    threading.excepthook = lambda hook: _log_uncaught(hook.exc_type, hook.exc_value, None)
    sys.unraisablehook = lambda hook: _log_uncaught(hook.exc_type, hook.exc_value, None)


def describe(error: BaseException) -> str:
    """One line that is safe to log, to store and to show."""
    if isinstance(error, CqaalError):
        return str(error)
    kind = type(error).__qualname__
    return f"{kind}: {error.strerror}" if isinstance(error, OSError) and error.strerror else kind


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_entry(record), default=str)


class _TextLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = _entry(record)
        trace = [f"    {line}" for line in entry.pop("traceback", ())]
        words = [entry.pop(name) for name in ("time", "level", "logger", "message")]
        words += [f"{name}={value}" for name, value in entry.items()]
        return "\n".join(line.translate(_LINE_BREAKS) for line in (" ".join(words), *trace))


def _is_ours(record: logging.LogRecord) -> bool:
    return record.name.partition(".")[0] == "cqaal"


def _entry(record: logging.LogRecord) -> dict[str, Any]:
    """The record's fields, those given as `extra` among them."""
    entry = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": _message(record),
        "pid": record.process,
        **{
            name: _safe(value)
            for name, value in vars(record).items()
            if name not in _STANDARD_FIELDS
        },
    }
    if record.exc_info and (error := record.exc_info[1]):
        entry |= {"error": describe(error), "traceback": _trace(error)}
    return entry


def _message(record: logging.LogRecord) -> str:
    template = str(_safe(record.msg))
    if isinstance(record.args, Mapping):
        return template % {name: _safe(value) for name, value in record.args.items()}
    return template % tuple(map(_safe, record.args)) if record.args else template


def _safe(value: object) -> object:
    return describe(value) if isinstance(value, BaseException) else value


def _trace(error: BaseException) -> list[str]:
    """The places through which the error and its causes passed, the first cause first."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    lines = []
    for link in reversed(chain):
        for frame, line in traceback.walk_tb(link.__traceback__):
            lines.append(f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}")
        lines.append(describe(link))
    return lines


def _log_uncaught(
    kind: type[BaseException], error: BaseException | None, _: TracebackType | None
) -> None:
    if not issubclass(kind, KeyboardInterrupt | SystemExit):
        log.critical("uncaught exception", exc_info=error)


def _log_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: object = None,
    line: str | None = None,
) -> None:
    log.warning("%s at %s:%d", category.__name__, filename, lineno)
