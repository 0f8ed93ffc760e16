"""Outside models by name. Each is loaded once, when it is first needed."""

import threading
from functools import lru_cache

from cqaal.errors import InputError
from cqaal.settings import Settings
from cqaal.sources.interface import (
    HUGGING_FACE,
    LANGUAGE_MODEL,
    Brief,
    Source,
    is_model,
    parse_label_map,
)


class Sources:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._loading = threading.Lock()
        self._load = lru_cache(maxsize=4)(self._read)
        self.default = settings.model if settings.model and is_model(settings.model) else None
        self.endpoint = settings.llm_url
        self.label_map = parse_label_map(settings.label_map)

    def open(self, name: str) -> Source:
        with self._loading:
            return self._load(name)

    def check(self, name: str, brief: Brief) -> None:
        """Refuse a name that cannot work, or a classifier that would mark nothing."""
        if not name.startswith(HUGGING_FACE):
            self.open(name)
            if not brief.labels:
                raise InputError(f"{name}: must be told the labels; give them with --labels")
            return
        from cqaal.sources.hugging_face import classifier_labels

        theirs = classifier_labels(name.removeprefix(HUGGING_FACE))
        if not any(map(brief.label_for, theirs)):
            ours = ", ".join(brief.labels) or "yours"
            raise InputError(f"{name}: marks {', '.join(theirs)}; map one of them to one of {ours}")

    def _read(self, name: str) -> Source:
        if not (is_model(name) and name.partition(":")[2].strip()):
            raise InputError(f"{name[:80]}: an outside model is named hf:NAME or llm:NAME")
        if name.startswith(HUGGING_FACE):
            from cqaal.sources.hugging_face import TokenClassifier

            return TokenClassifier(name.removeprefix(HUGGING_FACE))
        from cqaal.sources.language_model import Endpoint, LanguageModel

        if self.endpoint is None:
            raise InputError(f"{name}: the server's administrator must first set CQAAL_LLM_URL")
        key = self._settings.llm_key.get_secret_value() if self._settings.llm_key else None
        endpoint = Endpoint(self.endpoint, key, self._settings.llm_timeout)
        return LanguageModel(name.removeprefix(LANGUAGE_MODEL), endpoint)
