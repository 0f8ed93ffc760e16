import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cqaal.corpus import Findings
from cqaal.corpus.documents import Document
from cqaal.corpus.spans import Span, without_overlaps
from cqaal.domain.disputes import align
from cqaal.reports.review import review_case, review_list
from cqaal.services.review import adjudicate
from tests.support.pages import Visitor, refused, value_of, words
from tests.support.projects import ANA, BO, CAI

TEXT = "🤒 Chest pain,\r\nfever and cough."
PAIN, FEVER, COUGH = Span(2, 12, "symptom"), Span(15, 20, "symptom"), Span(25, 30, "symptom")
CHEST = Span(2, 7, "body")

annotation = st.lists(
    st.builds(lambda at, size: Span(at, at + size, "x"), st.integers(0, 30), st.integers(1, 6))
).map(without_overlaps)


def as_sent(spans):
    return json.dumps({"entities": [span._asdict() for span in spans]})


@pytest.fixture
def disputed(live):
    """The keys of a note on which people differ much, and of one on which they differ little."""
    live.add(
        [
            Document("little", f"{TEXT} ", annotations={ANA: (PAIN, FEVER), BO: (PAIN,)}),
            Document("much", TEXT, annotations={ANA: (CHEST,), BO: (PAIN, FEVER), CAI: (PAIN,)}),
            Document("agreed", f"{TEXT}  ", annotations={ANA: (PAIN,), BO: (PAIN,)}),
        ]
    )
    return live.note("much").key, live.note("little").key


@given(st.lists(annotation, min_size=1, max_size=4))
def test_places_lie_apart_and_give_back_every_annotation(opinions):
    places = align([*map(Findings, opinions)])
    assert all(one.end <= other.start for one, other in pairwise(places))
    for position, spans in enumerate(opinions):
        chosen = [
            reading
            for place in places
            for reading, who in place.readings.items()
            if position in who
        ]
        assert tuple(mention[:3] for mention in sum(chosen, ())) == spans


def test_the_worst_note_comes_first_and_starts_from_the_majority(live, disputed):
    assert tuple(note.key for note in review_list(live.context, None, 1).page.rows) == disputed
    much, little = (review_case(live.context, key) for key in disputed)
    assert much.first_answer.spans == (PAIN,)
    assert (much.next_key, little.next_key) == disputed[::-1]


def test_an_answer_must_fit_the_note_and_the_labels(live, disputed):
    case = review_case(live.context, disputed[0])
    for spans in ([PAIN, PAIN], [Span(25, 99, "body")], [Span(2, 7, "x")], [Span(13, 15, "body")]):
        with refused("BAD_SPANS"):
            adjudicate(live.context, "rui", case.note.key, Findings(spans), case.stamp)
    adjudicate(
        live.context, "rui", case.note.key, Findings((COUGH, Span(1, 8, "body"))), case.stamp
    )
    assert live.note("much").spans == (CHEST, COUGH)
    assert live.note("much").review_reason is None


def test_a_reviewer_settles_note_after_note_without_names_or_prices(live, disputed, app):
    live.set(currency="EUR", budget=100)
    reviewer = Visitor(app).logged_in_as("rui")
    page = reviewer.get(f"/projects/1/review/{disputed[0]}")
    for answer in ([PAIN, COUGH], []):
        assert ANA not in page.text
        assert "EUR" not in page.text
        stamp = value_of(page, "stamp")
        page = reviewer.post(page.request.path, answer=as_sent(answer), stamp=stamp)
    assert "Nothing to review" in words(page)
    assert (live.note("much").spans, live.note("little").spans) == ((PAIN, COUGH), ())


def test_the_slower_of_two_reviewers_keeps_their_answer_and_overwrites_nothing(
    live, disputed, manager
):
    path = f"/projects/1/review/{disputed[0]}"
    stamp = value_of(manager.get(path), "stamp")
    adjudicate(live.context, "rui", disputed[0], Findings((FEVER,)), stamp)

    page = manager.post(path, answer=as_sent([COUGH]), stamp=stamp)
    assert "rui changed this note" in words(page)
    assert [each["start"] for each in json.loads(value_of(page, "answer"))["entities"]] == [25]
    assert live.note("much").spans == (FEVER,)
    for malformed in ("{", "[[1, 2]]", as_sent([Span(1.5, 2, "body")])):
        assert manager.post(path, answer=malformed, stamp=stamp).status_code == 400


def test_a_flag_is_settled_even_if_label_studio_s_clock_is_ahead(started):
    task = started.queue(ANA)[0]
    started.clock.advance(minutes=5)
    started.ls_project.submit(task.id, ANA, flagged=True)
    started.assign()
    started.clock.advance(minutes=-5)
    case = review_case(started.context, task.note_key)
    assert case.note.review_reason == "flagged"
    adjudicate(started.context, "rui", task.note_key, Findings(), case.stamp)
    assert review_list(started.context, None, 1).page.total == 0
