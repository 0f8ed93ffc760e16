"""Answering `/predict` within the time that Label Studio, and an annotator, will wait."""

import logging
import threading
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from werkzeug.exceptions import ServiceUnavailable

from cqaal.domain.model_set import ModelSet
from cqaal.domain.pre_annotation import PreAnnotation, follow_up
from cqaal.errors import CqaalError, InputError
from cqaal.labelstudio.label_config import LabelConfig
from cqaal.labelstudio.results import Json, prediction, read_visible
from cqaal.labelstudio.tasks import task_text
from cqaal.services.context import Services
from cqaal.services.pre_annotation import Prepared, predict, predict_later, prepared_for
from cqaal.web.protocol.bodies import ProjectKey

log = logging.getLogger(__name__)

LOADING_SECONDS = 15.0
PREDICTING_SECONDS = 60.0  # Label Studio gives up after 100
MOST_PREDICTED_IN_A_REQUEST = 1000
_MOST_WAITING_FOR_A_MODEL = 12  # the server's other threads stay free for /health and /setup
_TEXTS_BETWEEN_LOOKS_AT_THE_CLOCK = 20


class Predictor:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._loader = ThreadPoolExecutor(2, thread_name_prefix="model-loader")
        self._waiting = threading.BoundedSemaphore(_MOST_WAITING_FOR_A_MODEL)
        self._warned: set[tuple[int, str]] = set()

    def warm_up(self) -> None:
        """Start loading the default model, so that the first note does not wait for it."""
        version = self._services.models.default_version()
        self._loader.submit(lambda: self._load(0, version).pre_annotate(["x"]))

    def predictions(
        self, key: ProjectKey, tasks: Sequence[Json], config: LabelConfig, drawn: object = None
    ) -> list[Json]:
        """One for each task, or none at all if they are left to the worker."""
        texts = _texts(tasks, config)
        context = self._services.context(key.id)
        ready = prepared_for(context, texts, key.created)
        titles = {label.name: label.title for label in config.labels}
        ready = replace(ready, brief=replace(ready.brief, labels=titles))
        made = self._complete(key.id, ready, texts)
        if made is None:
            if not ready.connected:
                raise ServiceUnavailable("too many tasks at once; select fewer")
            predict_later(context, [task["id"] for task in tasks if type(task.get("id")) is int])
            return []
        shown = {text: ready.display.shown(text, made[text]) for text in texts}
        if drawn is not None and len(tasks) == 1 and texts[0] not in ready.display.withheld:
            shown[texts[0]] = _interactive(tasks[0], texts[0], shown[texts[0]], config, drawn)
        self._warn_of_unknown_labels(key.id, shown.values(), config)
        return [prediction(shown[text], text, config, ready.version) for text in texts]

    def _warn_of_unknown_labels(
        self, project_id: int, pre_annotations: Iterable[PreAnnotation], config: LabelConfig
    ) -> None:
        """Once for each, since its entities are otherwise left out without a word."""
        for label in {span.label for each in pre_annotations for span in each.spans}:
            if config.resolve(label) is None and (project_id, label) not in self._warned:
                self._warned.add((project_id, label))
                extra = {"project": project_id, "label": label}
                log.warning("the label config lacks one of the model's labels", extra=extra)

    def _complete(
        self, project_id: int, ready: Prepared, texts: Sequence[str]
    ) -> dict[str, PreAnnotation] | None:
        pre_annotations = dict(ready.pre_annotations)
        missing = [text for text in dict.fromkeys(texts) if text not in pre_annotations]
        if not missing:
            return pre_annotations
        if ready.connected and len(missing) > MOST_PREDICTED_IN_A_REQUEST:
            return None
        models = self._wait_for_models(project_id, ready)
        deadline = time.monotonic() + PREDICTING_SECONDS
        step = 1 if ready.source else _TEXTS_BETWEEN_LOOKS_AT_THE_CLOCK
        for start in range(0, len(missing), step):
            if time.monotonic() > deadline:
                return None
            some = missing[start : start + step]
            pre_annotations.update(
                zip(some, predict(self._services, models, ready, some), strict=True)
            )
        return pre_annotations

    def _wait_for_models(self, project_id: int, ready: Prepared) -> ModelSet:
        """Fails rather than answer with nothing: Label Studio would keep an empty prediction."""
        still_loading = ServiceUnavailable("the model is still loading", retry_after=5)
        if not self._waiting.acquire(blocking=False):
            raise still_loading
        try:
            return self._loader.submit(self._load, project_id, ready.model, ready.source).result(
                LOADING_SECONDS
            )
        except TimeoutError:
            raise still_loading from None
        except CqaalError as error:
            raise ServiceUnavailable(str(error)) from None
        finally:
            self._waiting.release()

    def _load(self, project_id: int, version: str, source: str | None = None) -> ModelSet:
        if source:
            with suppress(CqaalError):  # `predict` reports it, and goes on without
                self._services.sources.open(source)
        try:
            return self._services.models.load(project_id, version)
        except Exception:
            log.exception("the model cannot be loaded", extra={"version": version})
            raise


def _texts(tasks: Sequence[Json], config: LabelConfig) -> list[str]:
    """A task without a text gets an empty prediction, unless every task lacks one."""
    texts = [task_text(task, config) for task in tasks]
    if texts and all(text is None for text in texts):
        raise InputError(f"no task has a text under `data.{config.data_key}`")
    return [text or "" for text in texts]


def _interactive(
    task: Json, text: str, pre_annotation: PreAnnotation, config: LabelConfig, drawn: object
) -> PreAnnotation:
    stored = task.get("predictions")
    offered = tuple(
        span
        for earlier in (stored if isinstance(stored, list) else ())
        if isinstance(earlier, dict)
        for span in read_visible(earlier.get("result"), text, config).spans
    )
    return follow_up(text, pre_annotation, read_visible(drawn, text, config).spans, offered)
