"""The files that background jobs are given and make. They hold notes, so none stays for long."""

import secrets
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from cqaal.domain.background import KEPT_FOR


class JobFiles:
    def __init__(self, root: Path) -> None:
        self._root = root

    def folder(self, project_id: int, name: str) -> Path:
        return self._root / str(project_id) / name

    def new_folder(self, project_id: int) -> Path:
        folder = self.folder(project_id, secrets.token_hex(8))
        folder.mkdir(mode=0o700, parents=True)
        return folder

    def clear(self, project_id: int) -> None:
        shutil.rmtree(self._root / str(project_id), ignore_errors=True)

    def remove(self, project_id: int, name: str) -> None:
        shutil.rmtree(self.folder(project_id, name), ignore_errors=True)

    def remove_strays(self, project_id: int, known: Collection[str]) -> None:
        """Old folders that no job names, as after a restore."""
        long_ago = time.time() - KEPT_FOR.total_seconds()
        for folder in (self._root / str(project_id)).glob("*"):
            with suppress(FileNotFoundError):
                if folder.name not in known and folder.stat().st_mtime < long_ago:
                    self.remove(project_id, folder.name)
