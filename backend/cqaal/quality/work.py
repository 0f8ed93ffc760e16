"""A finished job. It stands apart from `work_history`, so that importing it loads no SciPy."""

from dataclasses import dataclass

from cqaal.corpus import Spans


@dataclass(frozen=True, slots=True)
class Work:
    """A finished job, with the pre-annotation that its annotator saw, where that is known."""

    note_id: str
    annotator: str
    shown: Spans | None = None
    changed_details: bool = False  # of the entities that it showed
