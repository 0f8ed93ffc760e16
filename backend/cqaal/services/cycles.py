"""The two halves of a live round. Each can run again at any time, or be killed half-way."""

from cqaal.domain.activity import Lane, Step
from cqaal.services.activity import reporting
from cqaal.services.assignment import Surveys, top_up
from cqaal.services.context import Campaign
from cqaal.services.erasing import delete_erased_models, delete_erased_tasks
from cqaal.services.pre_annotation import hint_queued_notes, push_wanted_hints
from cqaal.services.queues import repair_views, write_queues
from cqaal.services.releasing import release_stranded
from cqaal.services.setup import attach_backend
from cqaal.services.shortlist import score_pool
from cqaal.services.sync import reconcile
from cqaal.services.team_report import refresh_team_report
from cqaal.services.training import retrain


def tend_queues(campaign: Campaign, surveys: Surveys) -> None:
    """Learn what people have done, and give them more with the model as it stands."""
    with reporting(campaign, Lane.QUEUES) as reporter:
        workspace = campaign.workspace()
        if not reconcile(campaign, workspace, reporter.begin(Step.SYNCING)):
            return
        delete_erased_tasks(campaign, workspace)
        with campaign.reading() as book:
            project = book.project
        if project.trained_revision != project.revision or project.retrain_requested:
            campaign.wake(Lane.TRAINING)
        release_stranded(campaign, workspace)
        top_up(campaign, surveys, reporter.begin(Step.PLANNING))
        reporter.begin(Step.WRITING_QUEUES)
        repair_views(campaign, workspace)
        write_queues(campaign, workspace)
        if not project.attached:
            attach_backend(campaign)
        reporter.begin(Step.PREDICTING)
        hint_queued_notes(campaign)  # last, since a BERT takes seconds for each


def tend_models(campaign: Campaign) -> None:
    """The slow work: fitting, scoring the pool, and predictions in bulk."""
    with reporting(campaign, Lane.TRAINING) as reporter:
        if retrain(campaign, reporter.begin(Step.TRAINING)):
            delete_erased_models(campaign)
            campaign.wake(Lane.QUEUES)
            refresh_team_report(campaign)
        score_pool(campaign, reporter.begin(Step.SCORING))
        push_wanted_hints(campaign, reporter.begin(Step.PREDICTING))
