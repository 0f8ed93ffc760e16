"""What an annotator is shown on a note."""

from collections.abc import Mapping
from dataclasses import dataclass

from cqaal.corpus import Spans
from cqaal.domain.labels import renamed


@dataclass(frozen=True, slots=True)
class PreAnnotation:
    """A pre-annotation."""

    spans: Spans = ()
    confidences: tuple[float, ...] = ()
    expected_f1: float = 1.0  # of the tagger's part
    listed: Spans = ()  # those of the spans that are in the user's term list

    def renamed(self, names: Mapping[str, str]) -> "PreAnnotation":
        spans, listed = renamed(self.spans, names), renamed(self.listed, names)
        return PreAnnotation(spans, self.confidences, self.expected_f1, listed)

    def shown(self, floor: float) -> "PreAnnotation":
        """People accept some of what they see, gaps included, so a poor draft is left out whole."""
        if self.expected_f1 >= floor:
            return self
        confidence = dict(zip(self.spans, self.confidences, strict=True))
        return PreAnnotation(self.listed, tuple(confidence[span] for span in self.listed))
