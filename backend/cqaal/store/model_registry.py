"""Model versions as folders, which several machines may share."""

import hashlib
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from cqaal.corpus.terms import Term
from cqaal.domain.model_set import UNTRAINED, Lineage, ModelSet
from cqaal.domain.pre_annotation import PreAnnotation
from cqaal.errors import CqaalError, InputError, StorageError
from cqaal.findings.storage import FILES as COMPONENT_FILES
from cqaal.findings.storage import load_components, save_components
from cqaal.findings.terminology import Terminology
from cqaal.taggers import Dictionary, Tagger, load_tagger
from cqaal.taggers.files import read_versioned, write_versioned
from cqaal.taggers.storage import read_files

FORMAT = 1
_MANIFEST, _LEARNER, _PRE_ANNOTATOR = "version.json", "learner", "pre-annotator"
_TEACHER_CACHE = ".teacher"
TERMINOLOGY = "terminology-"
"""Starts the name of a folder that stands beside the versions, which share it."""


@dataclass(frozen=True, slots=True)
class _Manifest:
    lineage: Lineage
    blind: dict[str, PreAnnotation]  # the stored name of `ModelSet.out_of_fold`
    terminology: str | None = None  # the name of its folder


_manifests = TypeAdapter(_Manifest)


class ModelRegistry:
    """Keeps each project's last version in memory."""

    def __init__(self, root: Path, starter: Path | None = None) -> None:
        self._root = root
        self._starter = starter
        self._loaded: dict[int, tuple[str, ModelSet]] = {}
        self._loading = threading.Lock()
        self._load_terminology = lru_cache(maxsize=2)(Terminology.load)

    def default_version(self) -> str:
        """Serves a project that has published nothing: the user's own model, or `UNTRAINED`."""
        return self._default_version

    def folder(self, project_id: int, version: str) -> Path:
        """Holds `learner/`, and `pre-annotator/` if there is one. `cqaal tag` takes either."""
        return self._root / str(project_id) / version

    def load(self, project_id: int, version: str) -> ModelSet:
        with self._loading:
            if version == self._default_version:
                return self._default_models
            loaded = self._loaded.get(project_id)
            if loaded is None or loaded[0] != version:
                loaded = self._loaded[project_id] = version, self._read(project_id, version)
            return loaded[1]

    def save(self, project_id: int, version: str, models: ModelSet) -> None:
        """Whole and on the disk, or not at all."""
        terminology = models.components.terminology
        shared = self._keep_terminology(project_id, terminology).name if terminology else None
        with _whole(self.folder(project_id, version)) as partial:
            for name, tagger in (_LEARNER, models.learner), (_PRE_ANNOTATOR, models.pre_annotator):
                if tagger is not None:
                    self._save_tagger(project_id, tagger, partial / name)
                if tagger is not None or name == _LEARNER:
                    save_components(models.components, partial / name, f"../../{shared}")
            models.dictionary.save(partial)
            manifest = _Manifest(models.lineage, dict(models.out_of_fold), shared)
            write_versioned(
                partial / _MANIFEST, FORMAT, _manifests.dump_python(manifest, mode="json")
            )
        self._loaded[project_id] = version, models

    def terminology(
        self, project_id: int, digest: str, read_terms: Callable[[], Sequence[Term]]
    ) -> Terminology:
        """Its terms are read and indexed only if no sound index of them is saved."""
        folder = self.folder(project_id, f"{TERMINOLOGY}{digest}")
        with suppress(CqaalError):
            return self._load_terminology(folder.resolve())
        shutil.rmtree(folder, ignore_errors=True)
        return Terminology.of(read_terms())

    def folders(self, project_id: int, version: str) -> list[Path]:
        """The version's own, and its terminology's if it has one."""
        names = [version]
        with suppress(CqaalError):
            names += filter(None, [_read_manifest(self.folder(project_id, version)).terminology])
        return [self.folder(project_id, name) for name in names]

    def check(self, project_id: int, version: str) -> None:
        """Raises unless the files on the disk are sound. It needs no torch."""
        folder = self.folder(project_id, version)
        _read_manifest(folder)
        Dictionary.load(folder)
        for tagger in filter(_holds_a_tagger, sorted(folder.iterdir())):
            read_files(tagger)
        load_components(folder / _LEARNER)

    def learned(self, project_id: int, version: str) -> set[str]:
        """The digests of the notes that a version has learned from."""
        manifest = _read_manifest(self.folder(project_id, version))
        return {*manifest.blind, *manifest.lineage.pool}

    def teacher_cache(self, project_id: int) -> Path:
        """Notes can be read back from it, so it goes whenever one is erased."""
        return self.folder(project_id, _TEACHER_CACHE)

    def clear_teacher_cache(self, project_id: int) -> None:
        shutil.rmtree(self.teacher_cache(project_id), ignore_errors=True)

    def remove(self, project_id: int, version: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.folder(project_id, version))

    def keep_only(self, project_id: int, versions: Collection[str]) -> None:
        """The half-written ones of a worker that was killed go too."""
        kept = {each for name in versions if name for each in self.folders(project_id, name)}
        for folder in (self._root / str(project_id)).glob("*"):
            if folder not in kept and not (versions and folder.name == _TEACHER_CACHE):
                shutil.rmtree(folder, ignore_errors=True)

    @cached_property
    def _default_version(self) -> str:
        """Named for its content, since Label Studio keeps predictions by version name."""
        if self._starter is None:
            return UNTRAINED
        descriptions = sorted(self._starter.glob("*.json"))  # they hold the weights' checksum
        if not descriptions:
            raise InputError(f"{self._starter}: not the folder of a model made by `cqaal train`")
        content = b"".join(path.read_bytes() for path in descriptions)
        return f"model-{hashlib.sha256(content).hexdigest()[:10]}"

    @cached_property
    def _default_models(self) -> ModelSet:
        if self._starter is None:
            return ModelSet()
        return ModelSet(load_tagger(self._starter), components=load_components(self._starter))

    def _read(self, project_id: int, version: str) -> ModelSet:
        folder = self.folder(project_id, version)
        manifest = _read_manifest(folder)
        learner, pre_annotator = (
            load_tagger(folder / name) if _holds_a_tagger(folder / name) else None
            for name in (_LEARNER, _PRE_ANNOTATOR)
        )
        dictionary = Dictionary.load(folder)
        components = load_components(folder / _LEARNER, self._load_terminology)
        out_of_fold, lineage = manifest.blind, manifest.lineage
        return ModelSet(learner, pre_annotator, dictionary, out_of_fold, lineage, components)

    def _keep_terminology(self, project_id: int, terminology: Terminology) -> Path:
        folder = self.folder(project_id, f"{TERMINOLOGY}{terminology.digest}")
        if not folder.is_dir():
            with _whole(folder) as partial:
                terminology.save(partial)
        return folder

    def _save_tagger(self, project_id: int, tagger: Tagger, folder: Path) -> None:
        version, last = self._loaded.get(project_id, ("", None))
        if last is not None and tagger is last.pre_annotator:
            # A BERT is 400 MB, and often the same from one version to the next.
            try:
                source = self.folder(project_id, version) / _PRE_ANNOTATOR
                shutil.copytree(source, folder, copy_function=os.link)
            except OSError:
                shutil.rmtree(folder, ignore_errors=True)
            else:
                return
        tagger.save(folder)


@contextmanager
def _whole(folder: Path) -> Iterator[Path]:
    """A draft that becomes the folder once it is all on the disk."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".draft-") as scratch:
        partial = Path(scratch, folder.name)
        partial.mkdir()
        yield partial
        for path in (*partial.rglob("*"), partial):
            _flush(path)
        partial.rename(folder)
    _flush(folder.parent)


def _holds_a_tagger(folder: Path) -> bool:
    """Before any label, `learner/` may have only the codes of a terminology."""
    return folder.is_dir() and {path.name for path in folder.iterdir()} != set(COMPONENT_FILES)


def _read_manifest(folder: Path) -> _Manifest:
    try:
        return _manifests.validate_python(read_versioned(folder / _MANIFEST, FORMAT, "version"))
    except ValidationError:
        raise StorageError(f"{folder / _MANIFEST}: damaged") from None


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
