"""The layers on one note, and their findings reconciled."""

import re
from collections.abc import Iterable, Iterator, Sequence

from cqaal.corpus.entities import Findings
from cqaal.deidentification.dates import find_dates
from cqaal.deidentification.keeping import KeepList
from cqaal.deidentification.kinds import Identifier, Kind, Layer, is_surely_identifier, kind_of
from cqaal.deidentification.matching import Words
from cqaal.deidentification.names import find_names
from cqaal.deidentification.numbers import find_numbers
from cqaal.deidentification.patients import Patient
from cqaal.deidentification.vocabulary import language_of, patterns_by_kind
from cqaal.messages import N_

WITHOUT_A_MODEL = (
    N_("names that no title, form label or common first name points to"),
    N_("towns, employers and institutions that nothing introduces"),
    N_("most professions, relatives and rare events that describe someone"),
)
_WITHIN_A_LINE = re.compile(r"[^\S\r\n]*")
_WITHIN_A_NAME = re.compile(r"[^\S\r\n]?|-|, ")
_EXACT = (Kind.DATE, Kind.EMAIL, Kind.URL)  # a pattern knows these better than a model does
_OF_MANY_WORDS = (Kind.ADDRESS, Kind.PLACE, Kind.OTHER, Kind.AGE)
_RANKS = {layer: rank for rank, layer in enumerate(Layer)}


def by_patterns(text: str) -> list[Identifier]:
    dates = [Identifier.of(match.start(), match.end(), Kind.DATE) for match in find_dates(text)]
    blanked = list(text)
    for start, end, *_ in dates:
        if end - start > len("2020") + 1:  # a shorter one may be part of a longer number
            blanked[start:end] = "\0" * (end - start)
    places = (
        Identifier.of(match.start("it"), match.end("it"), kind)
        for kind, form in patterns_by_kind("places", language_of(text))
        for match in form.finditer(text)
    )
    return [*dates, *find_numbers("".join(blanked)), *find_names(text), *places]


def by_labels(findings: Findings | None, model_labels: Sequence[str]) -> list[Identifier]:
    """The entities of an answer that are identifiers, as against clinical findings."""
    entities = findings.entities if findings else ()
    is_about_them = any(is_surely_identifier(each.label) for each in entities)
    return [
        Identifier(start, end, each.label, kind_of(each.label) or Kind.OTHER, Layer.LABELLED)
        for each in entities
        if each.label in model_labels or (is_about_them and kind_of(each.label))
        for start, end in each.pieces
    ]


def first_reading(text: str, guesses: Iterable[Identifier], keep: KeepList) -> list[Identifier]:
    """What the note shows by itself: by the patterns, and by a model's `guesses`."""
    return keep.sifted([*by_patterns(text), *guesses], Words(text))


def worth_remembering(text: str, found: Sequence[Identifier]) -> list[Identifier]:
    """What to look for in the patient's other notes, and to number placeholders by."""
    sure = reconciled(text, (each for each in found if each.layer is not Layer.UNSURE))
    inner = [each for each in found if each.kind in (Kind.PHONE, Kind.NUMBER, Kind.EMAIL)]
    whole = [each._replace(layer=Layer.UNSURE) for each in reconciled(text, found)]
    return sorted([*people(text, sure), *inner, *people(text, whole)], key=lambda each: each.start)


def second_reading(
    text: str, found: Iterable[Identifier], patient: Patient, keep: KeepList
) -> list[Identifier]:
    """With all that is known of the patient, in order and without overlaps."""
    words = Words(text)
    return reconciled(text, [*found, *keep.sifted(patient.find(words), words)])


def people(text: str, found: Iterable[Identifier]) -> Iterator[Identifier]:
    """The same identifiers, but with a first and a last name that stand together as one."""
    last = None
    for each in found:
        if (
            last
            and last.kind is each.kind is Kind.NAME
            and last.label != each.label
            and _WITHIN_A_NAME.fullmatch(text, last.end, each.start)
        ):
            last = last._replace(end=each.end)
        else:
            yield from [last] if last else ()
            last = each
    yield from [last] if last else ()


def reconciled(text: str, found: Iterable[Identifier]) -> list[Identifier]:
    """Whatever overlaps becomes one, and loose words join what they touch on their line."""
    runs: list[list[Identifier]] = []
    end = 0
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        if runs and (each.start < end or _touches(text, runs[-1], end, each)):
            runs[-1].append(each)
            end = max(end, each.end)
        else:
            runs.append([each])
            end = each.end
    return list(map(_as_one, runs))


def _touches(text: str, run: Sequence[Identifier], end: int, new: Identifier) -> bool:
    layers = {each.layer for each in run}
    if (
        new.kind is run[-1].kind is Kind.NAME
        and new.label == run[-1].label
        and Layer.MODEL not in layers & {new.layer}
    ):
        return (
            _WITHIN_A_LINE.fullmatch(text, end, new.start) is not None
            or text[end : new.start] == "-"
        )
    if new.kind is run[-1].kind and new.kind in _OF_MANY_WORDS and text[end : new.start] == " ":
        return True
    is_loose = new.layer is Layer.UNSURE or layers == {Layer.UNSURE}
    return is_loose and _WITHIN_A_LINE.fullmatch(text, end, new.start) is not None


def _as_one(run: Sequence[Identifier]) -> Identifier:
    """The widest says what it is, and a model's own label is used where that is of its kind."""
    widest = max(
        run,
        key=lambda e: (
            e.layer is not Layer.UNSURE,
            e.end - e.start,
            e.kind in _EXACT,
            e.kind is not Kind.NAME or e.layer is Layer.MODEL,
            e.layer is Layer.MODEL,
        ),
    )
    named = (
        e.label for e in run if e.layer in (Layer.MODEL, Layer.LABELLED) and e.kind is widest.kind
    )
    layer = min((each.layer for each in run), key=_RANKS.__getitem__)
    return Identifier(
        run[0].start, max(e.end for e in run), next(named, widest.label), widest.kind, layer
    )
