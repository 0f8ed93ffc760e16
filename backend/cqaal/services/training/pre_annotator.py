"""A pre-annotator other than the learner. Whatever becomes of its fit, the learner goes on."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from cqaal.domain.evaluation import why_unfit
from cqaal.domain.fitting import fit_on_the_pool, fit_pre_annotator
from cqaal.domain.measurements import POOLED, TAUGHT
from cqaal.domain.model_set import ModelSet
from cqaal.domain.text import digest_of
from cqaal.domain.training_set import TrainingSet
from cqaal.errors import CqaalError
from cqaal.logs import describe
from cqaal.progress import Progress
from cqaal.services.context import ProjectContext
from cqaal.taggers import LEARNER, Tagger

log = logging.getLogger(__name__)

_GROWTH_BEFORE_A_NEW_FIT = 1.25  # BERT is far too slow to follow every note
_MOST_INTERRUPTIONS = 2  # one may be an ordinary restart
_FAILURE_FILE = "pre-annotator-failure.txt"


def add_pre_annotator(
    context: ProjectContext,
    models: ModelSet,
    training_set: TrainingSet,
    last: ModelSet,
    last_failure: str | None,
    progress: Progress,
) -> tuple[ModelSet, str | None]:
    """The models, and why they lack the pre-annotator that was asked for, if they do.

    A failure stands for as long as a fit would have, so it does not slow every version.
    """
    options, notes = training_set.project.options, len(training_set.examples)
    if options.teacher is None:
        context.services.models.clear_teacher_cache(context.project_id)
    if options.pre_annotator == LEARNER:
        return _with_the_pool(context, models, training_set, progress)
    bert = options.bert if options.pre_annotator == "bert-crf" else None
    wanted = f"{options.pre_annotator} {bert or ''}".strip()
    known, kept = last.lineage.pre_annotator_notes, last.pre_annotator
    lineage = replace(models.lineage, pre_annotator=wanted, pre_annotator_notes=known)
    is_current = (
        last.lineage.pre_annotator == wanted
        and notes < _GROWTH_BEFORE_A_NEW_FIT * known
        and (kept.labels == training_set.project.label_names if kept else last_failure is not None)
    )
    if is_current:
        return replace(models, pre_annotator=kept, lineage=lineage), last_failure
    models = replace(models, lineage=replace(lineage, pre_annotator_notes=notes))
    fit = partial(fit_pre_annotator, training_set, bert, progress)
    return _tried(context, models, training_set, wanted, fit)


def _with_the_pool(
    context: ProjectContext, models: ModelSet, training_set: TrainingSet, progress: Progress
) -> tuple[ModelSet, str | None]:
    if not training_set.pool:
        return models, None
    teacher = training_set.project.options.teacher
    cache = context.services.models.teacher_cache(context.project_id)
    fit = partial(fit_on_the_pool, training_set, cache, progress)
    models, failure = _tried(context, models, training_set, f"{TAUGHT} {teacher}", fit)
    if models.pre_annotator is None:
        return models, failure if teacher else None  # nobody asked for it
    pool = frozenset(map(digest_of, training_set.pool))
    name = TAUGHT if teacher else POOLED
    return replace(models, lineage=replace(models.lineage, pre_annotator=name, pool=pool)), None


def _tried(
    context: ProjectContext,
    models: ModelSet,
    training_set: TrainingSet,
    wanted: str,
    fit: Callable[[], Tagger],
) -> tuple[ModelSet, str | None]:
    attempts = context.services.models.folder(context.project_id, f".fit-{digest_of(wanted)}")
    try:
        with _counting_interruptions(attempts):
            tagger = fit()
            failure = why_unfit(tagger, models, training_set)
    except Exception as error:
        log.exception("the pre-annotator's fit failed", extra={"project": context.project_id})
        return models, describe(error)
    return (models, failure) if failure else (replace(models, pre_annotator=tagger), None)


def record_failure(context: ProjectContext, version: str, cause: str) -> None:
    _failure_file(context, version).write_text(cause, encoding="utf-8")


def failure_of(context: ProjectContext, version: str) -> str | None:
    try:
        return _failure_file(context, version).read_text(encoding="utf-8")
    except FileNotFoundError:
        return None


def _failure_file(context: ProjectContext, version: str) -> Path:
    return context.services.models.folder(context.project_id, version) / _FAILURE_FILE


@contextmanager
def _counting_interruptions(attempts: Path) -> Iterator[None]:
    """A fit that runs out of memory ends the process, so attempts are counted on the disk.

    After a failure, the count goes when the folder is next pruned.
    """
    attempts.mkdir(parents=True, exist_ok=True)
    count = len([*attempts.iterdir()])
    if count >= _MOST_INTERRUPTIONS:
        raise CqaalError("the worker stopped during its fit twice, perhaps for lack of memory")
    (attempts / str(count)).touch()
    yield
    shutil.rmtree(attempts, ignore_errors=True)
