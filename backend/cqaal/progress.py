"""How long work reports how far it has come, without knowing who is watching."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Called with the steps done and the steps in all."""


def unwatched(done: int, total: int) -> None:
    """The `Progress` of work that nobody watches."""
