"""UIMA's XMI as INCEpTION and WebAnno export it: some documents, or a whole project."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import tostring

from cqaal import extras
from cqaal.corpus.entities import Value
from cqaal.corpus.formats import plain, xml_trees
from cqaal.corpus.formats.links import Link
from cqaal.corpus.formats.options import ReadOptions
from cqaal.corpus.formats.records import Mark, Record, as_mark
from cqaal.corpus.formats.sources import Source, open_zip, zipped_files
from cqaal.corpus.formats.summary import Summary
from cqaal.corpus.schema import names_a_code
from cqaal.errors import InputError

_TYPE_SYSTEM = "typesystem.xml"
_IN_A_PROJECT = re.compile(r"(?:.*/)?(annotation|curation)/([^/]+)/([^/]+)\.(?:xmi|zip)")
_NOBODY = "INITIAL_CAS"
_LAYER = re.compile(r"(webanno\.)?custom\..*|.*\.NamedEntity")
_NOT_ATTRIBUTES = ("begin", "end", "sofa", "Governor", "Dependent")


def matches(files: Sequence[Source], options: ReadOptions) -> bool:
    return any(file.suffix == ".xmi" or _IN_A_PROJECT.fullmatch(str(file.path)) for file in files)


def read(files: Sequence[Source], options: ReadOptions, summary: Summary) -> Iterator[Record]:
    """In a project, the curator's version is the trusted answer."""
    extras.require("uima")
    systems = [file for file in files if file.path.name.lower() == _TYPE_SYSTEM]
    documents = defaultdict[str, list[tuple[str | None, Source]]](list)
    for file in files:
        if found := _IN_A_PROJECT.fullmatch(str(file.path)):
            documents[found[2]].append((found[3] if found[1] == "annotation" else None, file))
        elif file.suffix == ".xmi":
            documents[plain.id_of(file)].append((None, file))
    for name, versions in documents.items():
        with summary.one_record():
            record = Record(versions[0][1].name, "", name, may_be_unopened=True)
            for person, file in versions:
                record.text, marks = _read_file(file, systems)
                if person is None:
                    record.marks = marks
                elif person != _NOBODY and (marks or options.empty_means_none):
                    record.annotations[person] = marks
            yield record


def _read_file(file: Source, systems: Sequence[Source]) -> tuple[str, list[Mark]]:
    if file.suffix == ".zip":
        with open_zip(file) as archive:
            inner = zipped_files(archive, file.name, file.given_encoding)
            own = [each for each in inner if each.path.name.lower() == _TYPE_SYSTEM]
            if (xmi := next((each for each in inner if each.suffix == ".xmi"), None)) is None:
                raise InputError(f"{file.name}: holds no XMI; export the project as UIMA CAS XMI")
            return _read_file(xmi, own)
    system = max(systems, key=lambda s: len({*s.path.parents} & {*file.path.parents}), default=None)
    cas = _load(file, system)
    layers = [each for each in cas.select_all_annotations() if _LAYER.fullmatch(each.type.name)]
    links = defaultdict[str, list[Link]](list)
    for relation in (each for each in layers if _is_relation(each)):
        source, target = (
            str(getattr(end, "xmiID", "")) for end in (relation.Governor, relation.Dependent)
        )
        links[source].append(Link(source, target, _label(relation, _features(relation))))
    spans = (each for each in layers if not _is_relation(each))
    return cas.sofa_string or "", [_mark(each, file.name, links) for each in spans]


def _load(file: Source, system: Source | None) -> Any:
    import cassis

    xml = tostring(xml_trees.whole(file), "unicode")
    if system is None and re.search(r"http:///(webanno/)?custom\.ecore", xml):
        raise InputError(f"{file.name}: its layers need the TypeSystem.xml that came with it")
    described = system and tostring(xml_trees.whole(system), "unicode")
    try:
        with warnings.catch_warnings(action="ignore"):
            types = (
                cassis.load_typesystem(described)
                if described
                else cassis.load_dkpro_core_typesystem()
            )
            return cassis.load_cas_from_xmi(xml, types, lenient=system is None)
    except Exception:  # cassis lets through whatever its parser or a lookup raises
        raise InputError(f"{file.name}: not valid XMI, or not of its TypeSystem.xml") from None


def _is_relation(annotation: Any) -> bool:
    return annotation.type.get_feature("Governor") is not None


def _features(annotation: Any) -> dict[str, Value]:
    names = (each.name for each in annotation.type.all_features if each.name not in _NOT_ATTRIBUTES)
    values: dict[str, Any] = {name: getattr(annotation, name, None) for name in names}
    return {
        name: tuple(map(str, value.elements)) if hasattr(value, "elements") else value
        for name, value in values.items()
        if (isinstance(value, str | int | float) and value) or getattr(value, "elements", None)
    }


def _label(annotation: Any, features: dict[str, Value]) -> str:
    """The feature that names its kind, which is then no attribute, or else its layer's name."""
    key = next(
        (key for key in features if key.lower() in ("value", "label", "label_", "type_")), ""
    )
    return str(features.pop(key, annotation.type.short_name))


def _mark(annotation: Any, place: str, links: Mapping[str, list[Link]]) -> Mark:
    features, name = _features(annotation), str(annotation.xmiID)
    mark = as_mark(place, annotation.begin, annotation.end, _label(annotation, features))
    coded = [key for key in features if key == "identifier" or names_a_code(key)]
    codes = tuple(str(features.pop(key)) for key in coded)
    return mark._replace(
        id=name, attributes=features, codes=codes, links=tuple(links.get(name, ()))
    )
