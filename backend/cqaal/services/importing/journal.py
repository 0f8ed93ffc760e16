"""What one batch of an import does to each note, so that it can be undone."""

from collections import defaultdict
from dataclasses import dataclass, field

from cqaal.domain.annotations import Annotation
from cqaal.domain.imports import Import, ImportChange, NoteState
from cqaal.domain.notes import Note
from cqaal.store.repository import Repository


@dataclass(slots=True)
class Journal:
    added: set[Note] = field(default_factory=set)
    annotations: list[Annotation] = field(default_factory=list)
    met: set[int] = field(default_factory=set)  # the keys of the project's notes that the file has
    _before: dict[Note, NoteState] = field(default_factory=dict)

    def watch(self, note: Note) -> None:
        """Before it is changed."""
        if note not in self.added and note not in self._before:
            self._before[note] = NoteState.of(note)
            self.met.add(note.key)

    def store(self, repo: Repository, record: Import) -> None:
        new = {note.key for note in self.added}
        repo.imports.claim(record.key, new)
        keys = defaultdict(list)
        for annotation in self.annotations:
            keys[annotation.note_key].append(annotation.key)
        states = ((note, before, NoteState.of(note)) for note, before in self._before.items())
        repo.add(
            *(
                ImportChange(
                    import_key=record.key,
                    note_key=note.key,
                    before=before,
                    after=after,
                    annotation_keys=tuple(keys[note.key]),
                )
                for note, before, after in states
                if (before != after or keys[note.key]) and note.parent_key not in new
            )
        )
