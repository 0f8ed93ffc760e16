"""A corpus cast as a new project: a few trusted notes, some for evaluation, and a pool."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from cqaal.corpus import Document, Holdout, split_by_group
from cqaal.corpus.holdout import with_relatives_set_aside
from cqaal.corpus.invented import LABELS
from cqaal.corpus.passages import passage_of
from cqaal.labelstudio.label_config import config_for_labels, parse_label_config, ready_config

TRUSTED_NOTES = 12


@dataclass(frozen=True, slots=True)
class DemoNotes:
    trusted: Sequence[Document]
    evaluation: Sequence[Document]
    pool: Sequence[Document]  # with their answers hidden
    answers: Mapping[str, Document]  # by text, for the simulated annotators alone
    labels: Sequence[str]
    label_config: str

    def answer_to(self, text: str) -> Document | None:
        """Of a note, or of a passage of one."""
        notes = (note for note in self.answers.values() if text in note.text)
        if (whole := self.answers.get(text) or next(notes, None)) is None or whole.text == text:
            return whole
        return passage_of(whole, start := whole.text.index(text), start + len(text))

    @classmethod
    def of(cls, documents: Sequence[Document], language: str = "en") -> "DemoNotes":
        documents = [replace(e, spans=e.best_spans) for e in with_relatives_set_aside(documents)]
        evaluation = [e for e in documents if e.role is Holdout.EVALUATION and e.spans is not None]
        documents = [each for each in documents if each.role is None]
        rest = [each for each in documents if each.spans is not None]
        labelled = [*rest, *evaluation]
        if not evaluation:
            rest, evaluation = split_by_group(rest, (4, 1))
        held_out = {each.text for each in evaluation}
        marked = [each for each in rest if each.spans and each.text not in held_out]
        trusted = random.Random(0).sample(marked, min(TRUSTED_NOTES, len(marked)))
        shown = {each.id for each in (*trusted, *evaluation)}
        labels = sorted({s.label for each in labelled for s in each.spans or ()}) or list(LABELS)
        return cls(
            trusted=[_bare(each, answer=True) for each in trusted],
            evaluation=[_bare(each, answer=True) for each in evaluation],
            pool=[_bare(each, answer=False) for each in documents if each.id not in shown],
            answers={each.text: each for each in rest} if trusted and evaluation else {},
            labels=labels,
            label_config=_config_for(labels, language),
        )


def _config_for(labels: Sequence[str], language: str) -> str:
    ready = map(ready_config, ("clinical", "findings-zh" if language == "zh" else "findings"))
    fitting = (x for x in ready if parse_label_config(x).schema.label_controls.keys() == {*labels})
    return next(fitting, config_for_labels(labels))


def _bare(document: Document, *, answer: bool) -> Document:
    """Without the corpus's own annotators, who are not the demo's."""
    bare = Document(document.id, document.text, group=document.group)
    return bare.with_answer(document.answer) if answer else bare
