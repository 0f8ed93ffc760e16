"""What an annotator is shown on a note. The server and the simulators both ask here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from cqaal.corpus import Findings
from cqaal.corpus.spans import Span, Spans, without_overlaps
from cqaal.domain.labels import renamed
from cqaal.domain.text import digest_of
from cqaal.findings.components import Components
from cqaal.taggers import Dictionary, Prediction, Tagger, suggest


@dataclass(frozen=True, slots=True)
class PreAnnotation:
    spans: Spans = ()
    confidences: tuple[float, ...] = ()
    expected_f1: float = 1.0  # of the tagger's part
    listed: Spans = ()  # those of the spans that are in the user's term list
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
) -> list[PreAnnotation]:
    """`out_of_fold` has, by digest, a prediction for each learned note by a model that
    never saw it. Otherwise a calibration task would arrive with its answer marked, and a second
    opinion with the first.
    """
    dictionary = Dictionary() if dictionary is None else dictionary
    known = {text: (out_of_fold or {}).get(digest_of(text)) for text in texts}
    unseen = [text for text, found in known.items() if found is None]
    if components and components.terminology and unseen:
        dictionary = dictionary.with_terms(components.terminology.labels_in(unseen))
    predictions = tagger.predict(unseen) if tagger and unseen else [None] * len(unseen)
    made = {t: _made(t, each, dictionary) for t, each in zip(unseen, predictions, strict=True)}
    if components and components.parts:
        completions = components.complete(unseen, [each.findings for each in made.values()])
        for text, completion in zip(unseen, completions, strict=True):
            made[text] = replace(made[text], details=completion.findings)
    return [known[text] or made[text] for text in texts]


@dataclass(frozen=True, slots=True)
class Display:
    """How much of a pre-annotation reaches the screen."""

    floor: float = 0.0  # of the expected F1
    withheld: frozenset[str] = frozenset()  # the texts of gold and evaluation notes
    renames: Mapping[str, str] = field(default_factory=dict)  # for a model from before them

    def shown(self, text: str, made: PreAnnotation) -> PreAnnotation:
        if text in self.withheld:
            return PreAnnotation()
        # People accept some of what they see, gaps included, so poor marks are left out whole.
        if made.expected_f1 < self.floor:
            confidence = dict(zip(made.spans, made.confidences, strict=True))
            made = _only(made, made.listed, confidence)
        details = made.details and made.details.renamed(self.renames)
        return replace(made, spans=renamed(made.spans, self.renames), details=details)


def _only(made: PreAnnotation, spans: Spans, confidence: Mapping[Span, float]) -> PreAnnotation:
    """These spans, with the details that were found for them."""
    details = made.details and made.details.changed(lambda e: e if e.span in spans else None)
    confidences = tuple(confidence[span] for span in spans)
    return PreAnnotation(spans, confidences, details=details and details.with_spans(spans))


def _made(text: str, prediction: Prediction | None, dictionary: Dictionary) -> PreAnnotation:
    spans, confidences = suggest(text, prediction, dictionary)
    if prediction is None:
        return PreAnnotation(spans, confidences)
    terms = {span for span, entry in dictionary.matches(text) if entry.listed}
    listed = tuple(span for span in spans if span in terms)
    return PreAnnotation(spans, confidences, prediction.expected_f1, listed)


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
