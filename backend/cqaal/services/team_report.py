"""Working out skill, agreement and confusions, which takes too long for a page."""

from datetime import datetime

from cqaal.corpus import Findings
from cqaal.domain.team_report import Ability, TeamReport
from cqaal.planning.assessment import assess_team
from cqaal.planning.team import Team
from cqaal.quality.pairwise import Marking, PairwiseAgreement
from cqaal.services.context import ProjectContext
from cqaal.services.planning_input import AnnotatedNotes, read_planning_input
from cqaal.store.repository import Repository

_COMPARED_NOTES = 2000
_CONFUSIONS = 10


def refresh_team_report(context: ProjectContext) -> None:
    """Work out skill, agreement and confusions, and keep them for the pages."""
    with context.reading() as repo:
        team = Team(tuple(member.annotator() for member in repo.members().values()))
        inputs = read_planning_input(repo)
        comparison = _compare(repo)
    assessments = assess_team(inputs, team) if team.annotators and inputs.history else []
    report = TeamReport(
        context.now(),
        {
            each.name: Ability(each.skill, each.by_label, each.accepts_everything)
            for each in assessments
            if each.tested or each.accepts_everything
        },
        comparison.pairs(),
        comparison.confusions(_CONFUSIONS),
        comparison.parts(),
    )
    with context.writing() as repo:
        repo.reports.keep_team(report)


def _compare(repo: Repository) -> PairwiseAgreement:
    def answer(findings: Findings, moment: datetime) -> Marking:
        used = set(findings.labels).intersection(repo.project.label_names)
        return Marking(
            repo.project.schema.learnable(findings), repo.project.labels_at(moment) | used
        )

    notes = list(repo.notes.by_keys(repo.reports.compared_notes(_COMPARED_NOTES)).values())
    annotated = AnnotatedNotes.of(repo, notes)
    comparison = PairwiseAgreement(repo.project.label_names)
    for note in notes:
        answers = {
            each.annotator: answer(each.findings, each.updated)
            for each in annotated.submitted(note)
        }
        trusted = answer(note.findings or Findings(), note.trusted_at) if note.trusted_at else None
        comparison.add(note.key, note.text, answers, trusted)
    return comparison
