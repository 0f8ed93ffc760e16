"""The shared planner, run on a live project's shortlist."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from cqaal.domain.project import Project
from cqaal.planning.jobs import Job, Plan, PlanningInput, Policy, WaitReason
from cqaal.planning.pool_features import PoolFeatures, extract_features
from cqaal.planning.top_up import SHORTLIST, top_up
from cqaal.progress import Progress
from cqaal.services.assignment.capacity import AvailableCapacity
from cqaal.services.context import ProjectContext
from cqaal.services.planning_input import read_planning_input
from cqaal.services.pre_annotation import version_of

FeatureCache = dict[int, tuple[str, PoolFeatures]]
"""By project, the last features and the model version that made them."""


@dataclass(frozen=True, slots=True)
class Planner:
    context: ProjectContext
    project: Project
    feature_cache: FeatureCache
    progress: Progress
    policy: Policy | None = None  # in place of the project's

    def plan(self, available: AvailableCapacity, unsaved: Sequence[Job]) -> Plan:
        """Plan on the shortlist, and on the next one if nobody may have any note of the first."""
        for offset in count(0, SHORTLIST):
            with self.context.reading() as repo:
                pool = repo.notes.waiting(SHORTLIST, offset)
                inputs = read_planning_input(repo, [*repo.notes.skipped(), *pool])
                unseen = (
                    repo.notes.count_waiting() - len(pool)
                    if offset or len(pool) == SHORTLIST
                    else 0
                )
            known = {note.id for note in inputs.notes}
            queued = [*inputs.queued, *(job for job in unsaved if job.note_id in known)]
            plan = self._plan_on(replace(inputs, queued=queued, unseen=unseen), available)
            if (
                plan.jobs
                or plan.wait_reason is not WaitReason.NOBODY_SUITS
                or len(pool) < SHORTLIST
            ):
                break
        is_more = len(pool) == SHORTLIST and plan.wait_reason is WaitReason.POOL
        return replace(plan, wait_reason=WaitReason.ROUND_SIZE) if is_more else plan

    def _plan_on(self, inputs: PlanningInput, available: AvailableCapacity) -> Plan:
        if not inputs.notes:
            return Plan((), 0, WaitReason.POOL)
        return top_up(
            inputs,
            available.team,
            self.policy or self.project.options.policy,
            free_slots=available.free_slots,
            money=available.money,
            features=self._features(inputs),
            seed=self.project.revision,
        )

    def _features(self, inputs: PlanningInput) -> PoolFeatures:
        services, project_id = self.context.services, self.project.id
        version = version_of(services, self.project)
        learner = services.models.load(project_id, version).extractor
        extracted_by, features = self.feature_cache.get(project_id, (None, None))
        if features is not None and extracted_by == version:
            features = features.of(inputs.notes, learner, self.progress)
        else:
            features = extract_features(inputs.notes, learner, self.progress)
        self.feature_cache[project_id] = version, features
        return features
