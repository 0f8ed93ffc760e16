"""How well, how fast and at what cost each person works."""

from dataclasses import dataclass

from cqaal.domain.people import Member
from cqaal.domain.team_report import Ability, TeamReport
from cqaal.services.context import ProjectContext
from cqaal.store.queries import Tally
from cqaal.store.reports import TimeWorked


@dataclass(frozen=True, slots=True)
class Colleague:
    """A member of the team, or somebody else who has worked on the project."""

    name: str
    member: Member | None
    tally: Tally
    time: TimeWorked
    ability: Ability | None

    @property
    def seconds_a_note(self) -> float | None:
        return self.time.paid_seconds / self.time.timed if self.time.timed else None

    @property
    def cost_a_note(self) -> float | None:
        return self.tally.amount / self.tally.submitted if self.tally.submitted else None


def read_team(context: ProjectContext) -> tuple[list[Colleague], TeamReport | None]:
    with context.reading() as repo:
        members, tallies = repo.members(), repo.annotations.tallies()
        time_worked, report = repo.reports.time_worked(), repo.reports.team()
    colleagues = [
        Colleague(
            name,
            members.get(name),
            tallies.get(name, Tally()),
            time_worked.get(name, TimeWorked()),
            report.abilities.get(name) if report else None,
        )
        for name in sorted({*members, *tallies})
    ]
    return colleagues, report
