"""The two halves of a live round. Each can run again at any time, or be killed half-way."""

from cqaal.domain.activity import Step, WorkerKind
from cqaal.errors import NotFoundError
from cqaal.labelstudio.project import LabelStudioProject
from cqaal.planning.top_up import SHORTLIST
from cqaal.services.activity import reporting
from cqaal.services.assignment import FeatureCache, assign_work
from cqaal.services.context import ProjectContext
from cqaal.services.cutting import MOST_PASSAGES, cut_notes
from cqaal.services.erasing import delete_erased_models, delete_erased_tasks
from cqaal.services.outside.drafting import make_drafts, measure_sources
from cqaal.services.outside.model_work import do_model_work
from cqaal.services.pre_annotation import (
    has_outside_models,
    pre_annotate_queued,
    push_wanted_predictions,
)
from cqaal.services.queues import repair_views, write_queues
from cqaal.services.releasing import release_stranded
from cqaal.services.setup import attach_backend
from cqaal.services.shortlist import score_pool
from cqaal.services.sync import reconcile
from cqaal.services.team_report import refresh_team_report
from cqaal.services.training import retrain
from cqaal.sources.interface import SourceError


def run_assignment_cycle(context: ProjectContext, feature_cache: FeatureCache) -> None:
    """Learn what people have done, and give them more with the model as it stands."""
    with reporting(context, WorkerKind.QUEUES) as reporter:
        ls_project = _look_up(context)
        if not (ls_project and reconcile(context, ls_project, reporter.begin(Step.SYNCING))):
            return
        delete_erased_tasks(context, ls_project)
        cut_notes(context, SHORTLIST)
        with context.reading() as repo:
            project = repo.project
        if project.trained_revision != project.revision or project.retrain_requested:
            context.enqueue(WorkerKind.TRAINING)
        release_stranded(context, ls_project)
        assign_work(context, feature_cache, reporter.begin(Step.PLANNING))
        reporter.begin(Step.WRITING_QUEUES)
        repair_views(context, ls_project)
        write_queues(context, ls_project)
        if not project.attached:
            attach_backend(context)
        if context.read(lambda repo: has_outside_models(context.services, repo)):
            context.enqueue(WorkerKind.TRAINING)
        reporter.begin(Step.PREDICTING)
        pre_annotate_queued(context)  # last, since a BERT takes seconds for each


def run_training_cycle(context: ProjectContext) -> None:
    """The slow work: fitting, scoring the pool, and predictions in bulk."""
    with reporting(context, WorkerKind.TRAINING) as reporter:
        cut_notes(context, SHORTLIST)
        make_drafts(context, reporter.begin(Step.ASKING))
        trouble = do_model_work(context, reporter.begin(Step.ASKING))
        if retrain(context, reporter.begin(Step.TRAINING)):
            delete_erased_models(context)
            context.enqueue(WorkerKind.QUEUES)
            refresh_team_report(context)
        measure_sources(context)
        cut_notes(context, MOST_PASSAGES)
        score_pool(context, reporter.begin(Step.SCORING))
        push_wanted_predictions(context, reporter.begin(Step.PREDICTING))
        if trouble:  # last, so that it holds up nothing
            raise SourceError(trouble)


def _look_up(context: ProjectContext) -> LabelStudioProject | None:
    """One that was deleted there is no failure, and a restore may bring it back."""
    try:
        ls_project = context.ls_project()
    except NotFoundError:
        ls_project = None
    if context.read(lambda repo: repo.project.missing) != (ls_project is None):
        with context.writing() as repo:
            repo.project.missing = ls_project is None
    return ls_project
