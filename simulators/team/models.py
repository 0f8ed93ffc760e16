"""A simulated project's taggers, and the marks that its annotators are shown."""

from collections.abc import Sequence

from cqaal.corpus import Document, Spans
from cqaal.domain.fitting import folds_of
from cqaal.domain.options import Options
from cqaal.domain.pre_annotation import Display, PreAnnotation, pre_annotate
from cqaal.domain.text import digest_of
from cqaal.taggers import LEARNER, NGRAM_MODEL, Dictionary, Example, Tagger, train
from cqaal.taggers.pool import pool_sample


class Models:
    """As on the server, but a fold's model is fitted only once one of its notes is handed out."""

    def __init__(self, model: str, pool: Sequence[str], seed: int) -> None:
        self._model, self._pool, self._seed = model, pool, seed
        self._learner: Tagger | None = None

    def fit(
        self, notes: Sequence[Document], examples: Sequence[Example], taught: Sequence[Example]
    ) -> Tagger:
        """The new learner. `taught` are the examples after any correction."""
        start = None if self._model == NGRAM_MODEL else self._learner
        self._learner = self._shown = train(taught, self._model, seed=self._seed, start_from=start)
        if self._model == LEARNER and (pool := pool_sample(taught, self._pool, has_teacher=False)):
            self._shown = train(taught, pool=pool, seed=self._seed)
        self._examples = examples
        self._folds = folds_of((digest_of(n.text), n.group or n.parent) for n in notes)
        self._fold_models: dict[int, Tagger | None] = {}
        return self._learner

    def shown(self, notes: Sequence[Document]) -> list[Spans]:
        texts = [note.text for note in notes]
        learned = {digest: text for text in texts if (digest := digest_of(text)) in self._folds}
        out_of_fold = {digest: self._out_of_fold(digest, text) for digest, text in learned.items()}
        made = pre_annotate(texts, self._shown, Dictionary(), out_of_fold)
        display = Display(Options().draft_floor)
        return [display.shown(*pair).spans for pair in zip(texts, made, strict=True)]

    def _out_of_fold(self, digest: str, text: str) -> PreAnnotation:
        fold = self._folds[digest]
        if fold not in self._fold_models:
            rest = [each for each in self._examples if self._folds[digest_of(each.text)] != fold]
            self._fold_models[fold] = train(rest, NGRAM_MODEL) if rest else None
        return pre_annotate([text], self._fold_models[fold])[0]
