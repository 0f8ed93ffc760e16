"""What `cqaal doctor` has to say about one thing."""

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAULT = "fault"


@dataclass(frozen=True, slots=True)
class Finding:
    verdict: Verdict
    subject: str
    detail: str  # of a warning or a fault, the cause and then the cure


def ok(subject: str, detail: str) -> Finding:
    return Finding(Verdict.OK, subject, detail)


def warning(subject: str, detail: str) -> Finding:
    return Finding(Verdict.WARNING, subject, detail)


def fault(subject: str, detail: str) -> Finding:
    return Finding(Verdict.FAULT, subject, detail)
