"""A new version: fitted, judged, saved, and then published in one transaction."""

import logging
import secrets
import time

from cqaal.domain.measurements import SAVED_MODEL
from cqaal.domain.model_set import ModelSet
from cqaal.domain.review import weigh_mistakes
from cqaal.domain.versions import ModelVersion
from cqaal.errors import CqaalError
from cqaal.progress import Progress, unwatched
from cqaal.services.context import Campaign
from cqaal.services.planning_input import spans_with
from cqaal.services.pre_annotation import queued_notes, store_hints, version_of
from cqaal.services.review import send_evaluation_notes_to_review
from cqaal.services.training.evaluation import is_held_back, score
from cqaal.services.training.fitting import basis, fit_models
from cqaal.services.training.pre_annotator import add_pre_annotator, failure_of, record_failure
from cqaal.services.training.pruning import prune, tainted_versions
from cqaal.services.training.training_set import Material
from cqaal.store.repository import Book
from cqaal.taggers import LEARNER, Dictionary

log = logging.getLogger(__name__)


def retrain(campaign: Campaign, progress: Progress = unwatched) -> bool:
    """Fit a version if what it would learn has changed. Returns whether anything had."""
    with campaign.reading() as book:
        published = book.project.published
    is_lost = published is not None and _is_lost(campaign, published)
    with campaign.reading() as book:
        project = book.project
        if project.trained_revision == project.revision and not (
            project.retrain_requested or is_lost
        ):
            return False
        material, latest = Material.read(book), book.versions.latest()
        tainted = tainted_versions(campaign, book, material)
    has_material = latest or material.examples or material.terms
    is_new = latest is None or latest.fingerprint != material.fingerprint
    must_go = is_lost or project.published in tainted
    if has_material and (is_new or project.retrain_requested or must_go):
        _add_version(campaign, material, latest, tainted, progress)
    elif latest and latest.scores and latest.scored_notes is None:
        _score_again(campaign, latest.name, material)
    with campaign.writing() as book:
        send_evaluation_notes_to_review(book)
        book.project.trained_revision = project.revision
        book.project.retrain_requested &= not project.retrain_requested
    prune(campaign, tainted)
    return True


def _add_version(
    campaign: Campaign,
    material: Material,
    latest: ModelVersion | None,
    tainted: set[str],
    progress: Progress,
) -> None:
    project, shelf = material.project, campaign.services.models
    started = time.monotonic()
    published = _load(campaign, version_of(campaign.services, project))
    if material.examples:
        may_build_on = latest and not (
            latest.rejected or latest.pruned or project.retrain_requested
        )
        last = basis(_load(campaign, latest.name) if latest and may_build_on else None, material)
        models = fit_models(material, last, progress)
        failure = failure_of(campaign, latest.name) if latest else None
        models, failure = add_pre_annotator(campaign, models, material, last, failure, progress)
    else:
        users_own = shelf.load(project.id, shelf.default_version()).learner
        models, failure = ModelSet(users_own, dictionary=Dictionary(material.terms)), None
    version = ModelVersion(
        name=_next_name(latest),
        created=campaign.now(),
        fingerprint=material.fingerprint,
        pre_annotator=_pre_annotator_name(models, material),
        notes=len(material.examples),
        entities=sum(len(example.spans) for example in material.examples),
        spent=material.spent,
        seconds=time.monotonic() - started,
        rejected=published is not None and is_held_back(models, published, material),
    )
    score(version, models, material)
    shelf.save(project.id, version.name, models)
    if failure:
        record_failure(campaign, version.name, failure)
    must_go = published is None or project.published in tainted
    _publish(campaign, version, models, material, despite_a_pin=must_go)
    log.info("fitted", extra={"project": project.id, "version": version.name})


def _pre_annotator_name(models: ModelSet, material: Material) -> str:
    if models.pre_annotator:
        return material.project.options.pre_annotator
    return SAVED_MODEL if models.learner and not material.examples else LEARNER


def _score_again(campaign: Campaign, name: str, material: Material) -> None:
    """A stored score may lack its number of notes and its bound, which a target needs."""
    if models := _load(campaign, name):
        scored = ModelVersion(name=name, created=campaign.now(), fingerprint="", pre_annotator="")
        score(scored, models, material)
        with campaign.writing() as book:
            if (version := book.versions.latest()) and version.name == name:
                version.scored_notes = scored.scored_notes
                version.f1_lower_bound = scored.f1_lower_bound
                book.project.planned_revision = 0  # a stop rule may hold now


def _publish(
    campaign: Campaign,
    version: ModelVersion,
    models: ModelSet,
    material: Material,
    *,
    despite_a_pin: bool,
) -> None:
    with campaign.reading() as book:
        queued = [] if version.rejected else queued_notes(book)
    hints = models.hints([note.text for note in queued])
    with campaign.writing() as book:
        book.add(version)
        project = book.project
        project.pinned &= not despite_a_pin
        if not (version.rejected or project.pinned):
            project.published = version.name
            project.planned_revision = 0  # a stop rule may hold now, or hold no longer
            store_hints(book, version.name, queued, hints)
        _mark_likely_mistakes(book, models, material)


def _mark_likely_mistakes(book: Book, models: ModelSet, material: Material) -> None:
    suspects = {}
    for note, example in zip(material.notes, material.examples, strict=True):
        blind = models.blind[note.digest]
        # Entities that the annotator was not asked for count as marked.
        unasked = set(blind.spans) - set(spans_with(example.labels, blind.spans))
        before = note.doubt_weight
        weigh_mistakes(note, marked := (*example.spans, *unasked), blind)
        if note.doubt_weight != before:  # only these rows are worth the write lock's time
            suspects[note.key] = marked, blind
    for key, note in book.notes.by_keys(suspects).items():
        weigh_mistakes(note, *suspects[key])


def _is_lost(campaign: Campaign, version: str) -> bool:
    """A damaged pre-annotator takes the version's learner with it, so both need a new fit."""
    folder = campaign.services.models.folder(campaign.project_id, version)
    return not folder.is_dir() or _load(campaign, version) is None


def _load(campaign: Campaign, version: str) -> ModelSet | None:
    """A version whose files are lost or damaged must not stop the next from being made."""
    try:
        return campaign.services.models.load(campaign.project_id, version)
    except CqaalError:
        log.exception("a model cannot be read", extra={"project": campaign.project_id})
        return None


def _next_name(latest: ModelVersion | None) -> str:
    """Never used before, even after a restore: Label Studio keeps predictions by name."""
    number = 1 if latest is None else int(latest.name[1:].partition("-")[0]) + 1
    return f"v{number}-{secrets.token_hex(3)}"
