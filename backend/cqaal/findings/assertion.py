"""Whether a finding is present, absent, possible, a relative's or past, by cue words.

After ConText (Harkema, Dowling, Thornblade and Chapman, 2009): a cue reaches through its sentence,
up to a word that ends it.
"""

import re
import tomllib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from cqaal.corpus.entities import Entity, Findings
from cqaal.corpus.invented.grammar import listed
from cqaal.corpus.schema import Control, Schema
from cqaal.findings.context import Context
from cqaal.taggers.dictionary import term_words

PRESENT = "present"
STATUSES = ("family", "absent", "possible", "past")  # of several that apply, the first wins
ASSERTION = Control("assertion", choices={name: name for name in (PRESENT, *STATUSES)})

# In words that belong to no entity, so that a cue reaches to the end of a list.
_REACH = {"before": 6, "after": 1}
_LONGEST_CLAUSE = 80  # tokens
_ENDS, _HARMLESS = "ends", "harmless"
_CHINESE_COMMA = "，"  # ends a clause, since a list has a comma of its own


class Cue(NamedTuple):
    status: str
    side: str
    words: str
    tokens: range


class Scope(NamedTuple):
    """A cue in the clause of an entity, and what stands between the two."""

    cue: Cue
    distance: int
    path: str  # its first and its last step from the entity, with other entities as `_`

    @property
    def reaches(self) -> bool:
        return self.distance <= _REACH[self.cue.side]


def choices_by_status(name: str, choices: Collection[str]) -> dict[str, str]:
    """Which of an attribute's values stands for each status, or nothing if it is no assertion."""
    names = {key: listed(words) for key, words in _file()["names"].items()}
    found = {
        status: choice
        for choice in choices
        for status in (PRESENT, *STATUSES)
        if _plain(choice) in names[status]
    }
    # "Positive" and "negative" may as well be the results of a test.
    is_plain = _plain(found.get("absent", "")) in ("absent", "negated", "否定", "不存在")
    return (
        found if found.keys() - {PRESENT} and (is_plain or _plain(name) in names["control"]) else {}
    )


def scopes(context: Context, entities: Sequence[Entity]) -> list[list[Scope]]:
    """For each entity, the nearest cue of each status and side in its clause."""
    spans = [context.tokens(entity) for entity in entities]
    owner = {token: tokens for tokens in spans for token in tokens}
    at: dict[int, list[Cue]] = {}
    for cue in _cues_in(context):
        # 无 is no cue in 无力, nor "non" in "non-Hodgkin lymphoma".
        if len(owner.get(cue.tokens[0], ())) <= len(cue.tokens):
            for token in cue.tokens:
                at.setdefault(token, []).append(cue)
    return [[*_in_clause(context, tokens, owner, at)] if tokens else [] for tokens in spans]


def status_of(found: Sequence[Scope], offered: Collection[str]) -> str:
    reached = {scope.cue.status for scope in found if scope.reaches}
    return next((each for each in STATUSES if each in reached and each in offered), PRESENT)


def with_assertions(text: str, findings: Findings, schema: Schema) -> Findings:
    """The rules' answer to each assertion control that no model has answered."""
    for control in schema.attributes:
        choices = choices_by_status(control.name, control.choices)
        entities = findings.entities if choices else ()
        if entities and not any(control.name in each.attributes for each in entities):
            values = (choices.get(status_of(s, choices)) for s in scopes(Context(text), entities))
            answered = [
                replace(each, attributes={**each.attributes, control.name: value})
                if value and control.applies_to(each.label)
                else each
                for each, value in zip(entities, values, strict=True)
            ]
            findings = Findings.of(answered, findings.relations, findings.note_attributes)
    return findings


def _in_clause(
    context: Context, tokens: range, owner: Collection[int], at: dict[int, list[Cue]]
) -> Iterator[Scope]:
    sentence = context.sentence(tokens.start)
    walks = {
        "before": range(tokens.start - 1, sentence.start - 1, -1),
        "after": range(tokens.stop, sentence.stop),
    }
    for side, walk in walks.items():
        distance, seen, steps = 0, set(), list[str]()
        for token in walk:
            cues = at.get(token, ())
            is_end = any(cue.status == _ENDS for cue in cues)
            if is_end or context.text[context.starts[token]] == _CHINESE_COMMA:
                break
            for cue in cues:
                if cue.side == side and cue.status not in seen:
                    seen.add(cue.status)
                    yield Scope(cue, distance, " ".join(steps[:1] + steps[1:][-1:]))
            distance += token not in owner and context.words[token].isalpha()
            steps.append("_" if token in owner else context.words[token])
            if len(steps) > _LONGEST_CLAUSE:
                break


def _cues_in(context: Context) -> Iterator[Cue]:
    table, longest = _table()
    token = 0
    while token < len(context.words):
        for length in range(longest.get(context.words[token], 0), 0, -1):
            words = tuple(context.words[token : token + length])
            if words in table:
                tokens = range(token, token + len(words))
                yield from (Cue(*each, " ".join(words), tokens) for each in sorted(table[words]))
                token += len(words) - 1
                break
        token += 1


@cache
def _file() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("cues.toml").read_text("utf-8"))


@cache
def _table() -> tuple[dict[tuple[str, ...], set[tuple[str, str]]], dict[str, int]]:
    """Each cue's statuses and sides, and by first word the length of the longest cue."""
    table: dict[tuple[str, ...], set[tuple[str, str]]] = {}
    longest: dict[str, int] = {}
    for language in _file().keys() - {"names"}:
        for status, lists in _file()[language].items():
            for key, cues in lists.items():
                for words in map(term_words, listed(cues)):
                    meaning = (key, "") if key in (_ENDS, _HARMLESS) else (status, key)
                    table.setdefault(tuple(words), set()).add(meaning)
                    longest[words[0]] = max(longest.get(words[0], 0), len(words))
    return table, longest


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()
