"""What an annotator is shown on a note. The server and the simulators both ask here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from cqaal.corpus import Findings
from cqaal.corpus.passages import within
from cqaal.corpus.spans import Span, Spans, without_overlaps
from cqaal.deidentification.patients import Value
from cqaal.deidentification.pre_marking import CONFIDENCE, pre_marks
from cqaal.domain.labels import renamed
from cqaal.domain.text import digest_of
from cqaal.findings.components import Components
from cqaal.taggers import Dictionary, Prediction, Suggestions, Tagger, suggest


@dataclass(frozen=True, slots=True)
class PreAnnotation:
    spans: Spans = ()
    confidences: tuple[float, ...] = ()
    details: Findings | None = None

    @property
    def findings(self) -> Findings:
        return self.details or Findings(self.spans)


def pre_annotate(
    texts: Sequence[str],
    tagger: Tagger | None,
    dictionary: Dictionary | None = None,
    out_of_fold: Mapping[str, PreAnnotation] | None = None,
    components: Components | None = None,
    drafts: Mapping[str, PreAnnotation] | None = None,
) -> list[PreAnnotation]:
    """`out_of_fold` has, by digest, a prediction for each learned note by a model that
    never saw it. Otherwise a calibration task would arrive with its answer marked, and a second
    opinion with the first.

    `drafts` has, by text, an outside source's marks, which take the place of the tagger's.
    """
    dictionary, drafts = Dictionary() if dictionary is None else dictionary, drafts or {}
    known = {text: (out_of_fold or {}).get(digest_of(text)) for text in texts}
    # Our own additions would give a learned note's answer away, and a file's details are its own.
    known |= {t: d for t, d in drafts.items() if t in known and (known[t] or d.details)}
    unseen = [text for text, found in known.items() if found is None]
    if components and components.terminology and unseen:
        dictionary = dictionary.with_terms(components.terminology.labels_in(unseen))
    marks: dict[str, Prediction | Suggestions] = {
        text: Suggestions(draft.spans, draft.confidences) for text, draft in drafts.items()
    }
    if tagger and (ours := [text for text in unseen if text not in marks]):
        marks.update(zip(ours, tagger.predict(ours), strict=True))
    made = {text: PreAnnotation(*suggest(text, marks.get(text), dictionary)) for text in unseen}
    if components and components.parts:
        completions = components.complete(unseen, [each.findings for each in made.values()])
        for text, completion in zip(unseen, completions, strict=True):
            made[text] = replace(made[text], details=completion.findings)
    return [known[text] or made[text] for text in texts]


@dataclass(frozen=True, slots=True)
class Display:
    """How much of a pre-annotation reaches the screen."""

    floor: float = 0.0  # of each entity's confidence
    withheld: frozenset[str] = frozenset()  # the texts of gold and evaluation notes
    renames: Mapping[str, str] = field(default_factory=dict)  # for a model from before them
    # In a de-identification project: its labels, and by text what is known of the note's patient.
    identifiers: tuple[str, ...] = ()
    known: Mapping[str, Sequence[Value]] = field(default_factory=dict, repr=False)

    def shown(self, text: str, made: PreAnnotation) -> PreAnnotation:
        if text in self.withheld:
            return PreAnnotation()
        made = self._by_the_model(made)
        if not self.identifiers or self.floor > CONFIDENCE:
            return made
        marks = pre_marks(text, self.identifiers, self.known.get(text, ()))
        confidence = {span: CONFIDENCE for span in marks if not any(map(span.overlaps, made.spans))}
        confidence |= zip(made.spans, made.confidences, strict=True)
        return _only(made, tuple(sorted(confidence)), confidence)

    def _by_the_model(self, made: PreAnnotation) -> PreAnnotation:
        confidence = dict(zip(made.spans, made.confidences, strict=True))
        made = _only(made, tuple(s for s in made.spans if confidence[s] >= self.floor), confidence)
        details = made.details and made.details.renamed(self.renames)
        return replace(made, spans=renamed(made.spans, self.renames), details=details)


def follow_up(
    text: str, pre_annotation: PreAnnotation, drawn: Spans, offered: Spans
) -> PreAnnotation:
    """What to suggest once an annotator has drawn a span: its other mentions, and whatever of the
    pre-annotation they have not been offered yet.
    """
    mentions = Dictionary({text[span.start : span.end]: span.label for span in drawn})
    repeats = suggest(text, None, mentions)
    confidence = dict(zip(repeats.spans, repeats.confidences, strict=True))
    confidence |= zip(pre_annotation.spans, pre_annotation.confidences, strict=True)
    fresh = without_overlaps(
        span for span in confidence if not any(span.overlaps(old) for old in (*drawn, *offered))
    )
    return _only(pre_annotation, fresh, confidence)


def part_of(made: PreAnnotation, start: int, end: int) -> PreAnnotation:
    """What lies in this range, counted from its start."""
    pairs = zip(made.spans, made.confidences, strict=True)
    confidences = tuple(each for span, each in pairs if start <= span.start and span.end <= end)
    spans = within(Findings(made.spans), start, end).spans
    return PreAnnotation(spans, confidences, made.details and within(made.details, start, end))


def _only(made: PreAnnotation, spans: Spans, confidence: Mapping[Span, float]) -> PreAnnotation:
    """These spans, with the details that were found for them and the entities inside them."""
    gone, details = set(made.spans).difference(spans), made.details
    if details:
        details = details.without(gone)
        new = set(spans).difference(made.spans)
        details = details.with_spans([*details.spans, *new]) if new else details
    return PreAnnotation(spans, tuple(confidence[span] for span in spans), details)
