"""What the rest of a project's budget will buy."""

from dataclasses import replace

from cqaal.corpus import Document
from cqaal.corpus.cutting import Cutter
from cqaal.domain.notes import Role
from cqaal.planning.assessment import Prices
from cqaal.planning.expected_f1 import ExpectedF1, expected_f1
from cqaal.planning.jobs import PlanningInput
from cqaal.planning.spending import Pool, Spending, forecast_spending, sample_of
from cqaal.services.budget import paid_team, read_reserve
from cqaal.services.context import ProjectContext
from cqaal.services.planning_input import AnnotatedNotes, read_planning_input
from cqaal.services.pre_annotation import version_of

_SAMPLED = 1000


def read_forecast(
    context: ProjectContext, budget: float | None, *, with_f1: bool
) -> tuple[Spending, ExpectedF1 | None]:
    """Under this budget, which need not be the project's. The F1 takes several quick fits."""
    with context.reading() as repo:
        project, inputs, counts = repo.project, read_planning_input(repo), repo.notes.counts()
        done = PlanningInput([note for note in inputs.notes if note.is_labelled], inputs.history)
        team = replace(paid_team(repo), budget=budget)
        reserve, spent = read_reserve(repo, Prices(done), team), repo.annotations.spent()
        waiting = [note for note in repo.notes.sample(_SAMPLED) if not note.is_labelled]
        partly = repo.passages.count_begun() if project.options.cuts_notes else 0
        evaluation = AnnotatedNotes.of(repo, repo.notes.with_role(Role.EVALUATION)).documents()
    sample = sample_of(Document(note.id, note.text, eligible=note.eligible) for note in waiting)
    cuts = project.options.cuts_notes
    cutter = Cutter.for_notes([*sample, *done.notes]) if cuts else Cutter(None)
    pool = Pool(counts.to_label + partly, sample, cutter)
    team = replace(team, budget=None if budget is None else max(budget - spent, 0))
    models = context.services.models.load(project.id, version_of(context.services, project))
    policy = project.options.policy
    spending = forecast_spending(done, pool, team, policy, reserve, models.learner)
    return spending, expected_f1(done, evaluation, spending.hours) if with_f1 else None
