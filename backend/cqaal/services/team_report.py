"""Working out skill, agreement and confusions, which takes too long for a page."""

from datetime import datetime

from cqaal.corpus import Spans
from cqaal.domain.team_report import Ability, Level, TeamReport
from cqaal.planning.assessment import Assessment, assess_team
from cqaal.planning.team import Team
from cqaal.quality.pairwise import Answer, Comparison
from cqaal.services.context import Campaign
from cqaal.services.planning_input import Dossier, read_situation
from cqaal.store.repository import Book

_COMPARED_NOTES = 2000
_CONFUSIONS = 10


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
