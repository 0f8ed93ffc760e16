"""Findings to and from Label Studio's results, which it does not check in either direction."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from cqaal.corpus.entities import Entity, Findings
from cqaal.corpus.formats.links import UNNAMED_RELATION, Link, linked
from cqaal.corpus.formats.regions import FLAG_CONTROL, read_details, write_results
from cqaal.corpus.formats.regions import Json as Json
from cqaal.corpus.schema import Schema, stored_name
from cqaal.domain.pre_annotation import PreAnnotation
from cqaal.domain.text import is_usable
from cqaal.findings.assertion import with_assertions
from cqaal.labelstudio.label_config import LabelConfig

REGION_ID = "cqaal-{start}-{end}"


def prediction(pre_annotation: PreAnnotation, text: str, config: LabelConfig, version: str) -> Json:
    """A pre-annotation as Label Studio stores it, with only what the config offers."""
    schema, findings = config.schema, pre_annotation.findings
    names = {label: name for label in findings.labels if (name := config.resolve(label))}
    findings = schema.learnable(schema.spelled(findings.with_labels(names).renamed(names)))
    scores = {
        span._replace(label=names.get(span.label, "")): confidence
        for span, confidence in zip(pre_annotation.spans, pre_annotation.confidences, strict=True)
    }
    result = write_results(with_assertions(text, findings, schema), text, schema, REGION_ID, scores)
    score = fmean(pre_annotation.confidences) if pre_annotation.confidences else 0.0
    return {"result": result, "score": score, "model_version": version}


def read_findings(result: object, text: str, config: LabelConfig) -> Findings:
    """The regions inside the text, even those whose label has left the config: it may come back."""
    results, schema = _results(result), config.schema
    entities, regions = [], {}
    for position, region in enumerate(results):
        for entity in _entities(region, text, config):
            regions[position] = str(region.get("id") or f"#{position}")
            entities.append(replace(entity, id=regions[position]))
    details = read_details(results, regions)
    described = [
        replace(each, attributes=details.attributes[each.id], codes=tuple(details.codes[each.id]))
        for each in entities
    ]
    links = [_named(link, entities, schema) for link in details.links]
    findings = linked(described, links, details.note_attributes, detailed=not schema.is_flat)
    return schema.spelled(findings.distinct())


def read_visible(result: object, text: str, config: LabelConfig) -> Findings:
    """Only the regions that an annotator could see."""
    return read_findings(result, text, config).with_labels(config.schema.label_controls)


def is_flagged(result: object) -> bool:
    return any(
        region.get("from_name") == FLAG_CONTROL and _value(region).get("choices")
        for region in _results(result)
    )


def _named(link: Link, entities: Sequence[Entity], schema: Schema) -> Link:
    """The editor draws a relation without a label. Where only one can be meant, it is that."""
    if link.label != UNNAMED_RELATION:
        return link._replace(label=stored_name(schema.relations, link.label))
    labels = {each.label for each in entities if each.id in (link.source, link.target)}
    possible = list(schema.relations) if len(labels) == 1 else schema.linked_by
    return link._replace(label=possible[0]) if len(possible) == 1 else link


def _results(result: object) -> list[Json]:
    return [each for each in result if isinstance(each, dict)] if isinstance(result, list) else []


def _value(region: Json) -> Json:
    return region["value"] if isinstance(region.get("value"), dict) else {}


def _entities(region: Json, text: str, config: LabelConfig) -> Iterator[Entity]:
    start, end, names = map(_value(region).get, ("start", "end", "labels"))
    if (
        region.get("to_name") == config.schema.text_name
        and type(start) is int
        and type(end) is int
        and 0 <= start < end <= len(text)
        and isinstance(names, list)
    ):
        for label in filter(is_usable, (config.resolve(name) or name for name in names)):
            if entity := Entity(start, end, label).trimmed(text):
                yield entity
