"""Spans to and from Label Studio's results, which it does not check in either direction."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

from cqaal.corpus.documents import Span, Spans, trimmed, without_overlaps
from cqaal.domain.pre_annotation import PreAnnotation
from cqaal.domain.text import is_usable
from cqaal.labelstudio.label_config import FLAG_CONTROL, LabelConfig

Json = dict[str, Any]


def prediction(pre_annotation: PreAnnotation, text: str, config: LabelConfig, version: str) -> Json:
    """A pre-annotation as Label Studio stores it, with only those labels that the config offers."""
    regions = [
        {
            "id": f"cqaal-{span.start}-{span.end}",
            "from_name": config.controls[label],
            "to_name": config.text_name,
            "type": "labels",
            "score": confidence,
            "value": {
                "start": span.start,
                "end": span.end,
                "text": text[span.start : span.end],
                "labels": [label],
            },
        }
        for span, confidence in zip(pre_annotation.spans, pre_annotation.confidences, strict=True)
        if (label := config.resolve(span.label))
    ]
    score = fmean(pre_annotation.confidences) if pre_annotation.confidences else 0.0
    return {"result": regions, "score": score, "model_version": version}


def read_spans(result: object, text: str, config: LabelConfig) -> Spans:
    """The regions that an annotator could see: inside the text, and under a configured label."""
    return without_overlaps(s for s in _spans(result, text, config) if s.label in config.controls)


def read_every_span(result: object, text: str, config: LabelConfig) -> Spans:
    """Those, and around them the regions whose label has left the config: it may come back."""
    seen = read_spans(result, text, config)
    others = [
        span
        for span in _spans(result, text, config)
        if span.label not in config.controls and not any(map(span.overlaps, seen))
    ]
    return without_overlaps([*seen, *others])


def is_flagged(result: object) -> bool:
    return any(
        region.get("from_name") == FLAG_CONTROL and region["value"].get("choices")
        for region in _regions(result)
    )


def _regions(result: object) -> list[Json]:
    regions = result if isinstance(result, list) else []
    return [r for r in regions if isinstance(r, dict) and isinstance(r.get("value"), dict)]


def _spans(result: object, text: str, config: LabelConfig) -> Iterator[Span]:
    for region in _regions(result):
        value = region["value"]
        start, end, names = value.get("start"), value.get("end"), value.get("labels")
        if (
            region.get("to_name") == config.text_name
            and type(start) is int
            and type(end) is int
            and 0 <= start < end <= len(text)
            and isinstance(names, list)
            and (label := next(filter(is_usable, [*map(config.resolve, names), *names]), None))
            and (span := trimmed(Span(start, end, label), text))
        ):
            yield span
