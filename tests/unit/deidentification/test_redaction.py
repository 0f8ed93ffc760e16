import re
import tomllib
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cqaal.batch.redaction import FirstReading, Redaction
from cqaal.batch.runs import Run
from cqaal.corpus import Document, Entity, Findings, Span
from cqaal.corpus.formats import Summary
from cqaal.corpus.formats.shards import in_shards
from cqaal.corpus.tokens import tokenize
from cqaal.deidentification.detection import first_reading, reconciled
from cqaal.deidentification.guessing import from_prediction, from_spans, in_usual_case
from cqaal.deidentification.keeping import keep_list
from cqaal.deidentification.keys import Key
from cqaal.deidentification.kinds import Kind, Layer
from cqaal.deidentification.patients import Value
from cqaal.deidentification.redaction import Redactor
from cqaal.deidentification.report import Report
from cqaal.deidentification.vocabulary import folded
from cqaal.taggers import Prediction

CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text("utf-8"))
STYLES = st.sampled_from(["placeholders", "mask", "surrogates"])
KEYS = st.binary(min_size=1, max_size=4)


def redacted(*notes, style="placeholders", known=(), keep=(), key=b"invented"):
    """The notes of one patient, given as texts or documents, as JSON objects."""
    notes = [
        Document(str(n), e, group="p") if isinstance(e, str) else e for n, e in enumerate(notes)
    ]
    values = [("p", Value(text, kind, kind, Layer.KNOWN)) for kind, text in known]
    redactor = Redactor("test", Key(key), style, keep)
    job = Redaction(FirstReading(None, keep=keep), redactor, Report({}), values or None)
    return [note for _, note in job.run(Run(Summary()), in_shards(notes, 10**6), lambda: notes)]


def texts(*notes, **options):
    return [note["text"] for note in redacted(*notes, **options)]


@pytest.mark.parametrize("case", [case for cases in CASES.values() for case in cases])
def test_the_patterns_remove_each_identifier_and_nothing_else(case):
    masked = re.sub(r"\[(.*?)\]", lambda match: "*" * len(match[1]), case)
    assert texts(re.sub(r"[\[\]]", "", case), style="mask") == [masked]


def test_what_is_found_once_goes_from_all_the_patients_notes_and_two_people_stay_two():
    stranger = Document("x", "okafor slept", group="q")
    assert texts(
        "okafor, MARIA slept; 447-1902", "Mrs Maria Okafor, MRN 4471902, and Dr Ben Ito", stranger
    ) == [
        "[name-1] slept; [phone-1]",
        "Mrs [name-1], MRN [id-number-1], and Dr [name-2]",
        "okafor slept",
    ]


def test_a_known_identifier_beats_the_keep_list_and_that_beats_the_rest():
    text = "Dr Zorb gave Lasix for Graves disease"
    assert texts(text, keep=("zorb",)) == [text]
    known = [(Kind.NAME, "Zorb Graves")]
    assert texts(text, keep=("zorb",), known=known) == [
        "Dr [name-1] gave Lasix for [name-1] disease"
    ]
    assert texts("Mr Graves has Graves disease; graves agrees") == [
        "Mr [name-1] has Graves disease; [name-1] agrees"
    ]
    guesses = from_spans((Span(13, 18, "name"), Span(23, 29, "name")))
    assert {each.span for each in first_reading(text, guesses, keep_list())} == {(3, 7, "name")}


@pytest.mark.parametrize(
    ("threshold", "found"),
    [(1, ["Ana", "Bo"]), (0.2, ["Ana Ruiz", "Bo"]), (0.05, ["Ana Ruiz", "Bo", "Lugo"])],
)
def test_a_lower_threshold_replaces_more(threshold, found):
    text, tagged = "Ana Ruiz, Bo of Lugo", (Span(0, 3, "name"), Span(10, 12, "name"))
    marginals = np.zeros((6, 3), np.float32)
    marginals[:, 1] = [1, 0.4, 0, 1, 0, 0.1]
    guesses = from_prediction(
        Prediction(tagged, (1, 1), tokenize(text), marginals), ["name"], threshold
    )
    assert [text[each.start : each.end] for each in reconciled(text, guesses.identifiers)] == found


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_an_outside_model_is_also_shown_the_note_in_its_usual_case(case):
    ranks = {"seen": 1, "Boston": 2, "Seen": 3, "boston": 4, "maria": 5, "MRI": 6}
    usual = "seen with Maria Quorrel in Boston for MRI"
    assert in_usual_case(case(usual), ranks) == usual


NAMES = st.sampled_from(
    ["Okafor", "Núñez", "O'Brien", "Lasix", "Hope", "Li", "Weiß", "Иванов", "王小明"]
)
CASING = st.sampled_from([str, str.lower, str.upper, folded])


@given(
    st.lists(NAMES, min_size=2, max_size=3, unique=True),
    st.integers(10**5, 10**9),
    st.data(),
    STYLES,
    KEYS,
)
def test_no_known_identifier_survives_in_any_output(names, number, data, style, key):
    spaced = data.draw(st.sampled_from(["", " ", "-", "."])).join(re.findall("...?", f"{number}0"))[
        :-1
    ]
    mentions = [data.draw(CASING)(each) for each in (*names, spaced, f"00{number}", "elm st")]
    gaps = st.sampled_from([" ", ", ", "\r\n", "/", " (", "_", " seen with "])
    text = "".join(each + data.draw(gaps) for each in data.draw(st.permutations(mentions)))
    entity = Entity(0, 1, "x", attributes={"who": names[0], "comment": "Zed"}, codes=(str(number),))
    note = Document(f"{names[0]}.txt", text, group="p", extra={"ward": names[1]})
    known = [(Kind.NAME, " ".join(names)), (Kind.NUMBER, str(number)), (Kind.ADDRESS, "12 Elm St")]
    (found,) = redacted(note.with_answer(Findings.of([entity])), style=style, known=known, key=key)
    output = folded(str(found))
    assert not {*map(folded, names), "elm", "zed", "brien"} & {*re.findall(r"[^\W\d_]+", output)}
    assert str(number) not in re.sub(r"[ .-]", "", output)


FORMS = ["%Y-%m-%d", "%m/%d/%Y", "%d %B %Y", "%B %d, %Y", "%Y年%m月%d日"]


@given(
    st.lists(
        st.tuples(st.dates(date(1930, 1, 1), date(2040, 1, 1)), st.sampled_from(FORMS)),
        min_size=2,
        max_size=5,
    ),
    KEYS,
)
def test_a_patients_dates_keep_their_intervals_and_their_forms(dates, key):
    moved = texts(
        *(f"Seen on {day:{form}} at the ward" for day, form in dates), style="surrogates", key=key
    )
    offsets = {
        datetime.strptime(f"{text}Z", f"Seen on {form} at the ward%z").date() - day
        for text, (day, form) in zip(moved, dates, strict=True)
    }
    assert len(offsets) == 1
    assert abs(offsets.pop().days) > 31


def test_a_date_is_read_as_the_patients_other_dates_are():
    first, second = (
        datetime.strptime(f"{text}Z", "on %d/%m/%Y%z")
        for text in texts("on 03/02/2020", "on 13/02/2020", style="surrogates")
    )
    assert (second - first).days == 10


@given(
    st.permutations(
        ["asthma", "Dr Ana Ruiz;", "3/14/2021", "chest pain", "tel 617-555-0142;", "头痛"]
    ),
    STYLES,
    KEYS,
)
def test_moved_entities_still_cover_their_words(parts, style, key):
    text, words = " ".join(parts), sorted(["asthma", "chest pain", "头痛"], key=parts.index)
    spans = tuple(Span(text.index(word), text.index(word) + len(word), "problem") for word in words)
    (note,) = redacted(
        Document("n", text, spans, annotations={"ana@example.org": spans}), style=style, key=key
    )
    for moved in (note["spans"], *note["annotations"].values()):
        assert [note["text"][start:end] for start, end, _ in moved] == words
    assert (len(note["replacements"]), "ana@" in str(note)) == (3, False)


def test_a_labelled_passage_moves_with_its_text():
    text = "Dr Ana Ruiz saw her. Gout, says Ruiz. Well."
    passage = Document("n#21-37", text[21:37], (Span(0, 4, "problem"),), parent="n", offset=21)
    (note,) = redacted(Document("n", text, passages=(passage,)))
    assert [note["text"][a:b] for a, b, *_ in (*note["labelled"], *note["spans"])] == [
        "Gout, says [name-1].",
        "Gout",
    ]


def test_surrogates_are_consistent_within_a_patient_and_follow_the_key():
    notes = "Mrs Maria Okafor, MRN 4471902", "OKAFOR 4471902"
    first, second = texts(*notes, style="surrogates")
    _, _, surname, _, number = first.replace(",", "").split()
    assert second == f"{surname.upper()} {number}"
    assert (
        texts(*notes, style="surrogates")
        == [first, second]
        != texts(*notes, style="surrogates", key=b"other")
    )
