"""The files and figures that a manager types: the team, a term list, an amount."""

import tomllib
from pathlib import Path

from cqaal.campaign.team import Annotator, Team


def read_team(path: Path, name: str | None = None) -> Team:
    table = tomllib.loads(path.read_text("utf-8-sig"))
    people = tuple(Annotator(**entry) for entry in table["annotator"])
    return Team(people, table.get("budget"), table.get("currency", ""))


def read_terms(path: Path, name: str | None = None) -> dict[str, str]:
    rows = (line.split("\t") for line in path.read_text("utf-8-sig").splitlines() if line)
    return {row[0]: row[1] for row in rows}


def parse_number(text: str) -> float:
    return float(text.replace(",", "."))
