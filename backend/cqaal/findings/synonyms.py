"""Words that a terminology uses for each other, as "renal" and "kidney"."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, permutations

Synonyms = Mapping[str, Sequence[str]]

_LEAST_CODES = 3  # that show a pair
_MOST_SYNONYMS = 4  # of one word
_MOST_ALTERNATIVES = 12  # a code with more in one place lumps different things together
_MOST_REWORDINGS = 24  # each costs a search
_SHORTEST = 4  # letters: a shorter word is mostly a preposition, or tells two types apart


def synonyms_in(terms: Iterable[tuple[str, str]]) -> Synonyms:
    """From folded terms and their codes, where two terms of a code differ in just one word."""
    by_code = defaultdict(list)
    for term, code in terms:
        by_code[code].append(term)
    counts = Counter(pair for own in by_code.values() if len(own) > 1 for pair in _pairs(own))
    synonyms = defaultdict(list)
    for (word, other), codes in counts.most_common():
        if codes >= _LEAST_CODES:
            synonyms[word].append(other)
    return {word: others[:_MOST_SYNONYMS] for word, others in synonyms.items()}


def rewordings(mention: str, synonyms: Synonyms) -> Iterator[str]:
    """The mention with one word replaced."""
    words = mention.split()
    every = (
        " ".join([*words[:place], other, *words[place + 1 :]])
        for place, word in enumerate(words)
        for other in synonyms.get(word, ())
    )
    return islice(every, _MOST_REWORDINGS)


def _pairs(terms: Iterable[str]) -> list[tuple[str, str]]:
    by_rest = defaultdict(set)
    for term in terms:
        words = frozenset(filter(str.isalnum, term.split()))
        for word in words:
            if len(words) > 1 and word.isalpha() and len(word) >= _SHORTEST:
                by_rest[words - {word}].add(word)
    alike = (words for words in by_rest.values() if len(words) <= _MOST_ALTERNATIVES)
    return sorted({pair for words in alike for pair in permutations(words, 2)})
