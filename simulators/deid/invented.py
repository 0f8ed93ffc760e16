"""Invented notes with invented identifiers, as token columns."""

import random

from cqaal.corpus.invented import invented_notes
from cqaal.corpus.invented.grammar import expanded, listed
from cqaal.corpus.tokens import tokenize
from simulators.deid.tokens import NO_CLASS, Token

_NOTES = 300
_SLIPS = 0.12  # of capitals and of parts of speech, or the forest would make no mistakes
_PARTS_OF_SPEECH = ("ADP", "NOUN", "NUM", "PROPN", "VERB")
_SENTENCES = listed("""
    Seen by Dr <last-name> at <care-unit> on <full-date> .
    <first-name> <last-name> , aged <age> , lives in <location> .
    Moved from <care-unit> in <date-part> .
    A relative , <first-name> , can be reached on <phone> .
    Travelled to <location> in <date-part> with <first-name> .
    Signed <first-name> <last-name> , <care-unit> .
    Was <age> when this began .
""")
_WORDS = {
    "first-name": expanded("(An|Bo|Cla|Dar|El|Fen|Jo|Mi)(a|vik|rel|nora|stin)"),
    "last-name": expanded("(Ex|Sam|Fic|Mock|Test)(son|pleby|tor|ingham|ley)"),
    "location": expanded("(Nowhere|Dummy|Fable|Myth)(ton|ville|ford|by)"),
    "care-unit": expanded("(Example|Sample|Imaginary) (Hospital|Clinic|Ward 4)"),
    "date-part": listed("January|March|May|July|October|2031|2032|2033"),
    "full-date": expanded("(2031|2032)-(01|05|11)-(03|17|28)"),
    "phone": [f"555-01{number:02}" for number in range(100)],
    "age": [str(age) for age in range(2, 99)],
}
_FUNCTION_WORDS = set(listed("a|an|the|and|or|of|in|on|at|to|for|with|by|from|is|was|no"))


def invented_columns() -> list[list[Token]]:
    rng = random.Random(0)
    documents = []
    for note in invented_notes(_NOTES, "en"):
        words = [(note.text[start:end], NO_CLASS) for start, end in tokenize(note.text)]
        words = [*_identifying_sentence(rng), *words, *_identifying_sentence(rng)]
        documents.append([_token(word, label, rng) for word, label in words if word.strip()])
    return documents


def _identifying_sentence(rng: random.Random) -> list[tuple[str, str]]:
    words = []
    for slot in rng.choice(_SENTENCES).split():
        label = slot.strip("<>") if slot.startswith("<") else NO_CLASS
        filling = slot if label == NO_CLASS else rng.choice(_WORDS[label])
        words += [(word, label) for word in filling.split()]
    return words


def _token(word: str, label: str, rng: random.Random) -> Token:
    word = word.lower() if rng.random() < _SLIPS else word
    mistagged = rng.random() < _SLIPS
    return Token(word, rng.choice(_PARTS_OF_SPEECH) if mistagged else _part_of_speech(word), label)


def _part_of_speech(word: str) -> str:
    """A rough guess from the word's shape, which is all that invented data needs."""
    if not word[0].isalnum():
        return "PUNCT"
    if word[0].isdigit():
        return "NUM"
    if word.lower() in _FUNCTION_WORDS:
        return "ADP"
    if word.endswith(("ed", "ing")):
        return "VERB"
    return "PROPN" if word[0].isupper() else "NOUN"
