"""Sentences written once, in English. The pages translate them, and commands print them."""

from enum import StrEnum
from typing import Self


def N_(message: str) -> str:  # noqa: N802 - gettext's name for it
    """Marks a message for the catalogs in `web/pages/translations`."""
    return message


def phrase(text: str) -> str:
    """Marks a part of an error's message, which the pages recognise and translate."""
    return text


class Explained(StrEnum):
    """Members are declared as a stored value and the `sentence` that tells a person of it."""

    sentence: str

    def __new__(cls, value: str, sentence: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_, member.sentence = value, sentence
        return member


def as_code(name: str) -> str:
    """So that a user's name is never Markdown."""
    return "`" + " ".join(name.replace("`", "'").replace("|", "\\|").split()) + "`"
