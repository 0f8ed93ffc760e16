"""A new version: fitted, judged, saved, and then published in one transaction."""

import logging
import secrets
import time
from dataclasses import replace
from functools import partial

from cqaal.domain.drafts import preferred
from cqaal.domain.evaluation import is_held_back, score
from cqaal.domain.fitting import basis, before_any_label, fit_models
from cqaal.domain.labels import spans_with
from cqaal.domain.measurements import SAVED_MODEL
from cqaal.domain.model_set import ModelSet
from cqaal.domain.review import weigh_mistakes
from cqaal.domain.training_set import TrainingSet
from cqaal.domain.versions import ModelVersion
from cqaal.errors import CqaalError
from cqaal.progress import Progress, unwatched
from cqaal.services.context import ProjectContext
from cqaal.services.planning_input import read_training_set
from cqaal.services.pre_annotation import queued_notes, store_pre_annotations, version_of
from cqaal.services.review import send_evaluation_notes_to_review
from cqaal.services.training.pre_annotator import add_pre_annotator, failure_of, record_failure
from cqaal.services.training.pruning import prune, tainted_versions
from cqaal.store.repository import Repository
from cqaal.taggers import LEARNER

log = logging.getLogger(__name__)


def retrain(context: ProjectContext, progress: Progress = unwatched) -> bool:
    """Fit a version if what it would learn has changed. Returns whether anything had."""
    with context.reading() as repo:
        published = repo.project.published
    is_lost = published is not None and _is_lost(context, published)
    with context.reading() as repo:
        project = repo.project
        if project.trained_revision == project.revision and not (
            project.retrain_requested or is_lost
        ):
            return False
        training_set, latest = read_training_set(repo), repo.versions.latest()
        tainted = tainted_versions(context, repo, training_set)
    has_examples = latest or training_set.examples or training_set.terms or project.terminology
    is_new = latest is None or latest.fingerprint != training_set.fingerprint
    must_go = is_lost or project.published in tainted
    if has_examples and (is_new or project.retrain_requested or must_go):
        _add_version(context, _with_terminology(context, training_set), latest, tainted, progress)
    elif latest and latest.scores and latest.scored_notes is None:
        _score_again(context, latest.name, training_set)
    with context.writing() as repo:
        send_evaluation_notes_to_review(repo)
        repo.project.trained_revision = project.revision
        repo.project.retrain_requested &= not project.retrain_requested
    prune(context, tainted)
    return True


def _with_terminology(context: ProjectContext, training_set: TrainingSet) -> TrainingSet:
    project, registry = training_set.project, context.services.models
    if project.terminology is None:
        return training_set
    read_terms = partial(context.read, lambda repo: repo.terms.coded())
    terminology = registry.terminology(project.id, project.terminology, read_terms)
    return replace(training_set, terminology=terminology if terminology.terms else None)


def _add_version(
    context: ProjectContext,
    training_set: TrainingSet,
    latest: ModelVersion | None,
    tainted: set[str],
    progress: Progress,
) -> None:
    project, registry = training_set.project, context.services.models
    started = time.monotonic()
    published = _load(context, version_of(context.services, project))
    if training_set.examples:
        may_build_on = latest and not (
            latest.rejected or latest.pruned or project.retrain_requested
        )
        last = basis(_load(context, latest.name) if latest and may_build_on else None, training_set)
        models = fit_models(training_set, last, progress)
        failure = failure_of(context, latest.name) if latest else None
        models, failure = add_pre_annotator(context, models, training_set, last, failure, progress)
    else:
        users_own = registry.load(project.id, registry.default_version())
        models, failure = before_any_label(training_set, users_own), None
    version = ModelVersion(
        name=_next_name(latest),
        created=context.now(),
        fingerprint=training_set.fingerprint,
        pre_annotator=_pre_annotator_name(models, training_set),
        notes=len(training_set.examples),
        entities=sum(len(example.spans) for example in training_set.examples),
        spent=training_set.spent,
        seconds=time.monotonic() - started,
    )
    if published is not None and project.published not in tainted:
        version.rejected = is_held_back(models, published, training_set)
    score(version, models, training_set)
    registry.save(project.id, version.name, models)
    if failure:
        record_failure(context, version.name, failure)
    must_go = published is None or project.published in tainted
    _publish(context, version, models, training_set, despite_a_pin=must_go)
    log.info("fitted", extra={"project": project.id, "version": version.name})


def _pre_annotator_name(models: ModelSet, training_set: TrainingSet) -> str:
    if models.pre_annotator:
        return models.lineage.pre_annotator.partition(" ")[0]
    return SAVED_MODEL if models.learner and not training_set.examples else LEARNER


def _score_again(context: ProjectContext, name: str, training_set: TrainingSet) -> None:
    """A stored score may lack its number of notes and its bound, which a target needs."""
    if models := _load(context, name):
        scored = ModelVersion(name=name, created=context.now(), fingerprint="", pre_annotator="")
        score(scored, models, training_set)
        with context.writing() as repo:
            if (version := repo.versions.latest()) and version.name == name:
                version.scored_notes = scored.scored_notes
                version.f1_lower_bound = scored.f1_lower_bound
                repo.project.planned_revision = 0  # a stop rule may hold now


def _publish(
    context: ProjectContext,
    version: ModelVersion,
    models: ModelSet,
    training_set: TrainingSet,
    *,
    despite_a_pin: bool,
) -> None:
    with context.reading() as repo:
        has_drafts = bool(preferred(repo.project.source_reports))  # the other worker adds those
        queued = [] if version.rejected or has_drafts else queued_notes(repo)
    pre_annotations = models.pre_annotate([note.text for note in queued])
    with context.writing() as repo:
        repo.add(version)
        project = repo.project
        project.pinned &= not despite_a_pin
        if not (version.rejected or project.pinned):
            project.published = version.name
            project.planned_revision = 0  # a stop rule may hold now, or hold no longer
            store_pre_annotations(repo, version.name, queued, pre_annotations)
        _mark_likely_mistakes(repo, models, training_set)


def _mark_likely_mistakes(repo: Repository, models: ModelSet, training_set: TrainingSet) -> None:
    suspects = {}
    for note, example in zip(training_set.notes, training_set.examples, strict=True):
        out_of_fold = models.out_of_fold[note.digest]
        # Entities that the annotator was not asked for count as marked.
        unasked = set(out_of_fold.spans) - set(spans_with(example.labels, out_of_fold.spans))
        before = note.review_weight
        weigh_mistakes(note, marked := (*example.spans, *unasked), out_of_fold)
        if note.review_weight != before:  # only these rows are worth the write lock's time
            suspects[note.key] = marked, out_of_fold
    for key, note in repo.notes.by_keys(suspects).items():
        weigh_mistakes(note, *suspects[key])


def _is_lost(context: ProjectContext, version: str) -> bool:
    """A damaged pre-annotator takes the version's learner with it, so both need a new fit."""
    folder = context.services.models.folder(context.project_id, version)
    return not folder.is_dir() or _load(context, version) is None


def _load(context: ProjectContext, version: str) -> ModelSet | None:
    """A version whose files are lost or damaged must not stop the next from being made."""
    try:
        return context.services.models.load(context.project_id, version)
    except CqaalError:
        log.exception("a model cannot be read", extra={"project": context.project_id})
        return None


def _next_name(latest: ModelVersion | None) -> str:
    """Never used before, even after a restore: Label Studio keeps predictions by name."""
    number = 1 if latest is None else int(latest.name[1:].partition("-")[0]) + 1
    return f"v{number}-{secrets.token_hex(3)}"
