"""What `--model` names: a folder, a project's download, or an outside model."""

import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cqaal.cli.options import model_name
from cqaal.console import warn
from cqaal.corpus import Document
from cqaal.corpus.formats.sources import open_file
from cqaal.corpus.holdout import with_relatives_set_aside
from cqaal.errors import InputError
from cqaal.findings.documents import Tagging, by_tagger
from cqaal.findings.extractor import Extractor
from cqaal.progress import Progress
from cqaal.sources.interface import (
    LANGUAGE_MODEL,
    Brief,
    LabelMap,
    Source,
    is_model,
    prompt_examples,
)
from cqaal.taggers import Example, Suggestions
from cqaal.taggers.storage import TAGGER

_LARGEST_DOWNLOAD = 8 * 2**30  # bytes, unpacked


@dataclass(frozen=True, slots=True)
class OutsideOptions:
    label_map: str | None = None
    labels: str | None = None
    guidelines: Path | None = None
    examples: Sequence[Document] = ()


def open_model(name: str, outside: OutsideOptions, *, with_confidences: bool = False) -> Tagging:
    if is_model(name):
        from cqaal.settings import load_settings  # slow to import
        from cqaal.sources.catalogue import Sources

        sources = Sources(load_settings(label_map=outside.label_map))
        brief = _brief(outside, sources.label_map, is_prompted=name.startswith(LANGUAGE_MODEL))
        sources.check(name, brief)
        marker = _OutsideMarker(name, sources.open(name), brief)
        return Tagging(name, marker, with_confidences=with_confidences)
    if outside != OutsideOptions():
        raise InputError("--map, --labels, --guidelines and --examples are for hf: and llm: models")
    model = _unzipped(Path(name)) if Path(name).is_file() else Extractor.load(name)
    marker_of = by_tagger(model.tagger, with_confidences=with_confidences)
    return Tagging(
        model_name(Path(name)), marker_of, model.components, with_confidences, model.labels
    )


def _unzipped(path: Path) -> Extractor:
    """Of a project's download, the model that pre-annotates there."""
    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
            if sum(each.file_size for each in archive.infolist()) > _LARGEST_DOWNLOAD:
                raise InputError(f"{path}: too large to be a model")
            archive.extractall(folder)
            found = [each.parent for each in Path(folder).rglob(TAGGER.description)]
            if not found:
                raise InputError(f"{path}: holds no model")
            return Extractor.load(min(found, key=lambda f: (len(f.parts), f.name == "learner")))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError(f"{path}: damaged, or not a model's folder or zip") from None


def _brief(outside: OutsideOptions, label_map: LabelMap, *, is_prompted: bool) -> Brief:
    notes = [note for note in with_relatives_set_aside(outside.examples) if note.role is None]
    examples = [Example(note.text, note.spans) for note in notes if note.spans]
    labels = [label.strip() for label in (outside.labels or "").split(",") if label.strip()]
    if is_prompted and not labels:
        labels = sorted({span.label for each in examples for span in each.spans})
    guidelines = ""
    if outside.guidelines:
        with open_file(outside.guidelines) as source:
            guidelines = source.read()
    titles = {label: label for label in labels}
    return Brief(titles, label_map, guidelines, prompt_examples(examples))


@dataclass(frozen=True, slots=True)
class _OutsideMarker:
    name: str
    source: Source
    brief: Brief

    def __call__(self, texts: Sequence[str], progress: Progress) -> list[Suggestions | None]:
        found = []
        for text in texts:
            found.append(self.source.mark(text, self.brief))
            progress(len(found), len(texts))
        for cause, count in Counter(each.failure for each in found if each.failure).items():
            warn(f"{self.name}: notes left unmarked because {cause}: {count}")
        return [None if e.failure else Suggestions(e.spans, e.confidences) for e in found]
