"""XML files, decoded as any other text and parsed without their entities."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from cqaal.corpus.formats.sources import Source
from cqaal.errors import InputError

_PROLOG = r"\s*+(?:(?:<\?[^>]*+>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\])?\s*>)\s*+)*+"


def starts_with(source: Source, pattern: str) -> bool:
    """Whether the root element's start fits the pattern."""
    return re.match(_PROLOG + pattern, source.head, re.DOTALL) is not None


def whole(source: Source) -> Element:
    with _parsing(source):
        root: Element = ElementTree.fromstring(source.read().lstrip())
        return root


def each(source: Source, tag: str) -> Iterator[Element]:
    """The elements of this name, of which only one is held at a time."""
    with _parsing(source), source.text() as characters:
        for _, element in ElementTree.iterparse(characters):
            if element.tag == tag:
                yield element
                element.clear()


@contextmanager
def _parsing(source: Source) -> Iterator[None]:
    try:
        yield
    except ParseError as error:
        raise InputError(f"{source.at(error.position[0])}: not valid XML") from None
    except DefusedXmlException:
        raise InputError(f"{source.name}: XML that declares entities is not read") from None
