"""Quick checks for the faults that `status` and `backup` report without being asked."""

from collections.abc import Iterator
from pathlib import Path

from cqaal.errors import CqaalError, LabelStudioError
from cqaal.labelstudio.api import Api
from cqaal.logs import describe
from cqaal.services.wiring import label_studio_access
from cqaal.settings import Settings
from cqaal.store.model_registry import ModelRegistry


def token_faults(settings: Settings) -> Iterator[str]:
    """Why Label Studio's work cannot be read, if a Label Studio is set."""
    if access := label_studio_access(settings):
        try:
            Api(*access).user()
        except LabelStudioError as error:
            yield str(error)


def model_faults(root: Path, project_id: int, version: str) -> Iterator[str]:
    """From the files, since a running worker goes on with the copy in its memory."""
    try:
        ModelRegistry(root).check(project_id, version)
    except (CqaalError, OSError) as error:
        yield f"model {version} of project {project_id} does not load: {describe(error)}"
