import json
import subprocess
import sys
import textwrap

import pytest

from cqaal.errors import LabelStudioError
from cqaal.logs import describe

NOTE = "fever and cough since Monday"

# In a process of its own, since logging and the exception hooks are global.
PROGRAM = """
    import logging, sys, threading, warnings
    from cqaal.errors import LabelStudioError
    from cqaal.logs import configure_logging
    from cqaal.settings import Settings

    configure_logging(Settings(log_format=sys.argv[1], log_level="debug"))
    note = sys.stdin.read()
    log = logging.getLogger("cqaal.example")

    def fail():
        try:
            {}[note]
        except KeyError as error:
            raise ValueError(note) from error

    class Leaky:
        def __del__(self):
            fail()

    log.debug("synced %d tasks", 3, extra={"project": 7})
    log.info("a title\\nwith a second line")
    log.warning("gave up: %s", LabelStudioError("Label Studio is down"))
    try:
        fail()
    except ValueError as error:
        log.exception("the round failed")
        logging.getLogger("library").error("failed: %s", error)
        logging.getLogger("library").error(error)
    logging.getLogger("library").setLevel("DEBUG")
    logging.getLogger("library").info("row %s", note)
    log.error("a wrong template %d", note)
    warnings.warn(note)
    thread = threading.Thread(target=fail)
    thread.start()
    thread.join()
    Leaky()
    fail()
"""


@pytest.fixture(scope="module")
def logged():
    def run(log_format):
        command = [sys.executable, "-c", textwrap.dedent(PROGRAM), log_format]
        return subprocess.run(command, input=NOTE, capture_output=True, text=True).stderr

    return {log_format: run(log_format) for log_format in ("text", "json")}


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_no_route_into_the_log_carries_note_text(logged, log_format):
    assert logged[log_format].count("uncaught exception") == 3
    assert "UserWarning at" in logged[log_format]
    assert NOTE not in logged[log_format]


def test_json_lines_carry_fields_and_where_an_error_passed(logged):
    entries = {entry["message"]: entry for entry in map(json.loads, logged["json"].splitlines())}
    assert entries["synced 3 tasks"]["project"] == 7
    assert entries["synced 3 tasks"]["level"] == "debug"
    assert "gave up: Label Studio is down" in entries
    failure = entries["the round failed"]
    assert failure["error"] == "ValueError"
    places = [line.split()[-1] for line in failure["traceback"]]
    assert places == ["fail", "KeyError", "<module>", "fail", "ValueError"]


def test_a_users_line_break_cannot_forge_a_line_of_text(logged):
    assert "a title\\nwith a second line pid=" in logged["text"]


@pytest.mark.parametrize(
    ("error", "line"),
    [
        (LabelStudioError("Label Studio is down"), "Label Studio is down"),
        (OSError(28, "No space left on device", NOTE), "OSError: No space left on device"),
        (OSError(NOTE), "OSError"),
        (KeyError(NOTE), "KeyError"),
    ],
)
def test_only_messages_known_to_be_safe_are_described(error, line):
    assert describe(error) == line
