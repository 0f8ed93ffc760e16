"""The secret from which pseudonyms, surrogates and date offsets follow."""

import hmac
import json
import os
import random
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from cqaal.errors import InputError

_SHORTEST = 16  # characters
_WEEKS = range(5, 48)  # so that the month always changes, and weekdays stay true


@dataclass(frozen=True, slots=True)
class Key:
    secret: bytes = field(default_factory=secrets.token_bytes, repr=False)

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """A file that is not there yet is made, for its owner alone."""
        if not path.exists():
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as new:
                new.write(secrets.token_hex(32) + "\n")
        with path.open("rb") as stream:
            secret = stream.read(4096).removeprefix(b"\xef\xbb\xbf").strip()
        if len(secret) < _SHORTEST:
            raise InputError(f"{path}: a key has {_SHORTEST} random characters at least")
        return cls(secret)

    def pseudonym(self, sort: str, name: str) -> str:
        """The prefix keeps a spreadsheet from taking it for a number."""
        return f"{sort}-{self._digest(sort, name).hex()[:20]}"

    def random(self, *about: str) -> random.Random:
        return random.Random(self._digest("surrogate", *about))

    def days(self, patient: str) -> int:
        number = int.from_bytes(self._digest("offset", patient))
        return 7 * _WEEKS[number // 2 % len(_WEEKS)] * (1 if number % 2 else -1)

    def _digest(self, *parts: str) -> bytes:
        return hmac.digest(self.secret, json.dumps(parts).encode(), "sha256")
