"""The components' files, which share a folder with their tagger. A flat model has none."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cqaal.errors import InputError
from cqaal.findings.attributes import AttributeModel
from cqaal.findings.classifier import Classifier
from cqaal.findings.codes import CodeModel
from cqaal.findings.components import Components
from cqaal.findings.nesting import Nesting
from cqaal.findings.relations import Link, RelationModel
from cqaal.findings.terminology import FILES as TERMINOLOGY_FILES
from cqaal.findings.terminology import Terminology
from cqaal.taggers import load_tagger, storage
from cqaal.taggers.arrays import Arrays

FILES = storage.Names("findings.json", "findings.safetensors")
_NESTED, _TERMINOLOGY = "nested", "terminology"


def save_components(components: Components, folder: Path, terminology_at: str = "") -> None:
    """`terminology_at` is where the terminology is saved already, seen from the folder."""
    _remove(folder)
    if not components.parts:
        return
    arrays: Arrays = {}

    def described(name: str, classifier: Classifier) -> dict[str, Any]:
        arrays[name] = classifier.weights
        return {"weights": name, "features": list(classifier.rows)}

    description: dict[str, Any] = {
        "attributes": [
            {"name": each.name, "labels": each.labels, "values": each.values}
            | described(f"attributes/{number}", each.classifier)
            for number, each in enumerate(components.attributes)
        ]
    }
    if nesting := components.nesting:
        description["nesting"] = {"hosts": nesting.hosts, "depth": nesting.depth}
        nesting.tagger.save(folder / _NESTED)
    if model := components.relations:
        window = {"pairs": sorted(model.pairs), "sentences": model.sentences, "links": model.links}
        description["relations"] = window | described("relations", model.classifier)
    if components.codes:
        description["codes"] = components.codes.chosen
    if components.terminology:
        description["terminology"] = terminology_at or _TERMINOLOGY
        if not terminology_at:
            components.terminology.save(folder / _TERMINOLOGY)
    storage.write_files(folder, description, arrays, FILES)


def load_components(
    folder: Path, load_terminology: Callable[[Path], Terminology] = Terminology.load
) -> Components:
    if not any((folder / name).exists() for name in FILES):
        return Components()
    description, arrays = storage.read_files(folder, FILES)
    try:
        nesting, relations = description.get("nesting"), description.get("relations")
        codes, place = description.get("codes"), description.get("terminology")
        return Components(
            nesting
            and Nesting(tuple(nesting["hosts"]), nesting["depth"], load_tagger(folder / _NESTED)),
            tuple(_attribute_model(each, arrays) for each in description["attributes"]),
            relations and _relation_model(relations, arrays),
            None
            if codes is None
            else CodeModel(
                {label: {m: tuple(c) for m, c in own.items()} for label, own in codes.items()},
                load_terminology((folder / place).resolve()) if place else None,
            ),
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{folder / FILES.description}: does not describe the weights beside it"
        ) from error


def _remove(folder: Path) -> None:
    """An earlier model's components must not pass for those of the tagger that replaces it."""
    if (folder / FILES.description).exists():
        for name in FILES:
            (folder / name).unlink(missing_ok=True)
        for name, mark in (_NESTED, storage.TAGGER), (_TERMINOLOGY, TERMINOLOGY_FILES):
            if (folder / name / mark.description).exists():
                shutil.rmtree(folder / name)


def _classifier(entry: dict[str, Any], arrays: Arrays) -> Classifier:
    return Classifier.of(entry["features"], arrays[entry["weights"]])


def _attribute_model(entry: dict[str, Any], arrays: Arrays) -> AttributeModel:
    values = tuple(tuple(each) if isinstance(each, list) else each for each in entry["values"])
    labels = None if entry["labels"] is None else tuple(entry["labels"])
    return AttributeModel(entry["name"], labels, values, _classifier(entry, arrays))


def _relation_model(entry: dict[str, Any], arrays: Arrays) -> RelationModel:
    pairs = frozenset((first, second) for first, second in entry["pairs"])
    links = tuple(link and Link(*link) for link in entry["links"])
    return RelationModel(pairs, entry["sentences"], links, _classifier(entry, arrays))
