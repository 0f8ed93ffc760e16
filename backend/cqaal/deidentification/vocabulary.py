"""The lists of words that the patterns are built from: our cues, and Faker's names."""

import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, get_args

import regex
from babel.dates import get_month_names

from cqaal.corpus.invented.grammar import listed
from cqaal.deidentification.kinds import Kind

HAN = regex.compile(r"\p{Han}")
_NAME_LOCALES = "en_US en_GB en_IE en_IN en_NZ en_PK es_ES es_MX es_AR es_CO es_CL de_DE fr_FR "
_NAME_LOCALES += "it_IT pl_PL pt_BR ro_RO tr_TR"

Width = Literal["abbreviated", "wide"]


@lru_cache(maxsize=50_000)
def folded(word: str) -> str:
    """Without its case, width or accents."""
    parts = unicodedata.normalize("NFKD", word.upper().casefold())
    return "".join(each for each in parts if not unicodedata.combining(each)).casefold()


@cache
def words(key: str, file: str = "cues") -> tuple[str, ...]:
    value = _file(file)
    for step in key.split("."):
        value = value[step]
    return tuple(listed(value))


@cache
def word_set(key: str) -> frozenset[str]:
    return frozenset(map(folded, words(key)))


def one_of(entries: Iterable[str]) -> str:
    """A pattern for any of them, the longest first, with no Latin letter against a Latin edge."""
    longest_first = sorted(entries, key=lambda each: (-len(each), each))
    escaped = "|".join(regex.escape(each, literal_spaces=True) for each in longest_first)
    edge = r"(?!(?<=\p{Latin})\p{Latin})"
    return f"{edge}(?:{escaped}){edge}".replace("'", "['’]")


@cache
def pattern(text: str) -> Any:
    """In the notation of patterns.toml."""
    return regex.compile(_expanded(text), regex.IGNORECASE)


def patterns(*path: str) -> list[Any]:
    value = _file("patterns")
    for step in path:
        value = value[step]
    return [*map(pattern, value)]


@cache
def patterns_by_kind(group: str, language: str) -> list[tuple[Kind, Any]]:
    own = (e for e in _file("patterns")[group] if language in e.get("languages", [language]))
    return [(Kind(each["kind"]), pattern(form)) for each in own for form in each["forms"]]


@cache
def months() -> dict[str, tuple[int, str, Width]]:
    """By name, its number, its language and its width."""
    found: dict[str, tuple[int, str, Width]] = {"setiembre": (9, "es", "wide")}
    for width in get_args(Width):
        for language in ("es", "en"):
            for number, name in get_month_names(width, locale=language).items():
                found[name.lower().rstrip(".")] = number, language, width
    return found | {"sept": (9, "en", "abbreviated")}


def _expanded(text: str) -> str:
    def part(name: str) -> str:
        if name in _file("patterns")["parts"]:
            return _expanded(_file("patterns")["parts"][name])
        if name.endswith("months") and name != "before_months":
            return one_of(n for n, (*_, w) in months().items() if name == "months" or w == "wide")
        if name == "surnames":
            return one_of([*people("zh_CN").last_names, *words("zh.surnames")])
        return one_of(words(name))

    return str(regex.sub(r"\$\{([\w.]+)\}", lambda m: part(m[1]), regex.sub(r"\n\s*", "", text)))


def people(locale: str) -> Any:
    return import_module(f"faker.providers.person.{locale}").Provider


@cache
def listed_names(part: str) -> frozenset[str]:
    """Faker's `first_names` or `last_names`, word by word."""
    providers = map(people, _NAME_LOCALES.split())
    lists = (getattr(each, part) for each in providers)
    names = (name for own in lists if not isinstance(own, property) for name in own)
    return frozenset(folded(word) for name in names for word in name.split() if len(word) > 2)


@cache
def common_words() -> frozenset[str]:
    lists = (import_module(f"faker.providers.lorem.{each}").Provider for each in ("en_US", "es_ES"))
    common = frozenset(folded(word) for each in lists for word in each.word_list)
    return common - word_set("common_names")


def language_of(text: str) -> str:
    sample = text[:2000]
    if len(HAN.findall(sample)) * 10 > len(sample):
        return "zh"
    english, spanish = (
        len(regex.findall(rf"(?i)\b(?:{own})\b", sample))
        for own in ("the|and|of|with|to|was|on|is|pt|in", "el|de|la|con|y|en|se|por|del|años")
    )
    return "es" if spanish > english else "en"


@cache
def _file(name: str) -> Any:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))
