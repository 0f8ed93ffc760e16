"""What can be stored as a note, and the digest that stands for it."""

import hashlib
import re
from typing import TypeGuard


def digest_of(text: str) -> str:
    """Stands for a text where the text itself need not be: twins have the same digest."""
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()


def is_storable(text: str) -> bool:
    """PostgreSQL takes no NUL, and UTF-8 no lone surrogate."""
    return not re.search("[\\0\ud800-\udfff]", text)


def is_usable(text: object) -> TypeGuard[str]:
    return isinstance(text, str) and bool(text.strip()) and is_storable(text)
