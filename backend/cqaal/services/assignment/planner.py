"""The shared planner, run on a live project's shortlist."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from cqaal.domain.project import Project
from cqaal.planning.jobs import Job, Plan, Shortfall, Situation
from cqaal.planning.pool_features import Survey, survey_pool
from cqaal.planning.round import plan_round
from cqaal.planning.team import Team
from cqaal.progress import Progress
from cqaal.services.assignment.capacity import Means
from cqaal.services.context import Campaign
from cqaal.services.planning_input import read_situation
from cqaal.services.pre_annotation import version_of
from cqaal.services.shortlist import SHORTLIST
from cqaal.taggers import Tagger

Surveys = dict[int, tuple[str, Survey]]
"""By project, the last survey and the model version that made it."""


@dataclass(frozen=True, slots=True)
class Planner:
    campaign: Campaign
    project: Project
    surveys: Surveys
    progress: Progress

    def plan(self, means: Means, unsaved: Sequence[Job]) -> Plan:
        """Plan on the shortlist, and on the next one if nobody may have any note of the first."""
        for offset in count(0, SHORTLIST):
            with self.campaign.reading() as book:
                pool = book.notes.waiting(SHORTLIST, offset)
                situation = read_situation(book, pool)
                unseen = (
                    book.notes.counts().waiting - len(pool)
                    if offset or len(pool) == SHORTLIST
                    else 0
                )
            known = {note.id for note in situation.notes}
            queued = [*situation.queued, *(job for job in unsaved if job.note_id in known)]
            plan = self._plan_on(replace(situation, queued=queued, unseen=unseen), means)
            if plan.jobs or plan.shortfall is not Shortfall.NOBODY_SUITS or len(pool) < SHORTLIST:
                break
        is_more = len(pool) == SHORTLIST and plan.shortfall is Shortfall.POOL
        return replace(plan, shortfall=Shortfall.ROUND_SIZE) if is_more else plan

    def _plan_on(self, situation: Situation, means: Means) -> Plan:
        if not situation.notes:
            return Plan((), 0, Shortfall.POOL)
        learner, survey = self._survey(situation)
        # The planner's limits include queued work, of which it sees all but the held-out notes.
        held = Counter(job.annotator for job in situation.queued)
        team = [replace(p, capacity=held[p.name] + means.room[p.name]) for p in means.team]
        spend = means.money + math.fsum(job.estimated_cost for job in situation.queued)
        return plan_round(
            situation,
            Team(tuple(team)),
            self.project.options.policy,
            spend=None if spend == math.inf else max(spend, 0.0),
            learner=learner,
            survey=survey,
            top_up=True,
            seed=self.project.revision,
        )

    def _survey(self, situation: Situation) -> tuple[Tagger | None, Survey]:
        services, project_id = self.campaign.services, self.project.id
        version = version_of(services, self.project)
        learner = services.models.load(project_id, version).learner
        surveyed_by, survey = self.surveys.get(project_id, (None, None))
        if survey is not None and surveyed_by == version:
            survey = survey.of(situation.notes, learner, self.progress)
        else:
            survey = survey_pool(situation.notes, learner, self.progress)
        self.surveys[project_id] = version, survey
        return learner, survey
