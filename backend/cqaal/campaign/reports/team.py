"""How well, how fast and at what cost each person works."""

from dataclasses import dataclass
from datetime import datetime

from cqaal.campaign.planning import Assessment, assess_team
from cqaal.campaign.records import Member
from cqaal.campaign.reports.agreement import Answer, Comparison
from cqaal.campaign.reports.source import Ability, Labour, Level, TeamReport
from cqaal.campaign.services import Campaign
from cqaal.campaign.situation import Dossier, read_situation
from cqaal.campaign.team import Team
from cqaal.corpus import Spans
from cqaal.store.book import Book
from cqaal.store.shelves import Tally

_COMPARED_NOTES = 2000
_CONFUSIONS = 10


@dataclass(frozen=True, slots=True)
class Colleague:
    """A member of the team, or somebody else who has worked on the project."""

    name: str
    member: Member | None
    tally: Tally
    labour: Labour
    ability: Ability | None

    @property
    def seconds_a_note(self) -> float | None:
        return self.labour.paid_seconds / self.labour.timed if self.labour.timed else None

    @property
    def cost_a_note(self) -> float | None:
        return self.tally.amount / self.tally.submitted if self.tally.submitted else None


def read_team(campaign: Campaign) -> tuple[list[Colleague], TeamReport | None]:
    with campaign.reading() as book:
        members, tallies = book.members(), book.annotations.tallies()
        labour, report = book.reports.labour(), book.reports.team()
    colleagues = [
        Colleague(
            name,
            members.get(name),
            tallies.get(name, Tally()),
            labour.get(name, Labour()),
            report.abilities.get(name) if report else None,
        )
        for name in sorted({*members, *tallies})
    ]
    return colleagues, report


def refresh_team_report(campaign: Campaign) -> None:
    """Work out skill, agreement and confusions, and keep them for the pages."""
    with campaign.reading() as book:
        team = Team(tuple(member.annotator() for member in book.members().values()))
        situation = read_situation(book)
        comparison = _compare(book)
    assessments = assess_team(situation, team) if team.annotators and situation.history else []
    report = TeamReport(
        campaign.now(),
        {
            each.name: _ability(each)
            for each in assessments
            if each.tested or each.accepts_everything
        },
        comparison.pairs(),
        comparison.confusions(_CONFUSIONS),
    )
    with campaign.writing() as book:
        book.reports.keep_team(report)


def _ability(assessment: Assessment) -> Ability:
    return Ability(
        Level(assessment.skill.mean, assessment.skill.spread),
        {label: Level(each.mean, each.spread) for label, each in assessment.by_label.items()},
        assessment.accepts_everything,
    )


def _compare(book: Book) -> Comparison:
    def answer(spans: Spans, moment: datetime) -> Answer:
        used = {span.label for span in spans}.intersection(book.project.label_names)
        return Answer(spans, book.project.labels_at(moment) | used)

    notes = list(book.notes.by_keys(book.reports.compared_notes(_COMPARED_NOTES)).values())
    dossier = Dossier.of(book, notes)
    comparison = Comparison(book.project.label_names)
    for note in notes:
        answers = {
            each.annotator: answer(each.spans, each.updated) for each in dossier.submitted(note)
        }
        trusted = answer(note.spans or (), note.trusted_at) if note.trusted_at else None
        comparison.add(note.key, note.text, answers, trusted)
    return comparison
