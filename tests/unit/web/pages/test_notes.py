"""The Notes page, and a clinician's own."""

import re
from urllib.parse import urlsplit

from cqaal.corpus import Document, Span
from cqaal.planning.team import Annotator
from cqaal.reports.status import personal_links
from cqaal.services import setup
from tests.support.pages import Visitor, error_beside, value_of, words
from tests.support.projects import ANA, BO, CAI

COUGH = (Span(4, 9, "symptom"),)


def found(manager, **query):
    page = manager.get("/projects/1/notes", query_string=query)
    return sorted(re.findall(r'href="/projects/1/notes/\d+">([^<]*)', page.text))


def test_notes_are_found_by_words_id_patient_and_state(live, manager):
    live.add(
        [
            Document("a-1", "Dry cough, 50% better.", COUGH, group="p7"),
            Document("b_2", "Fièvre. 患者头痛三天", group="p8"),
            Document("c3", "COUGH at night"),
        ]
    )
    assert found(manager) == ["a-1", "b_2", "c3"]
    for typed, ids in {
        "cough": ["a-1", "c3"],
        "头痛": ["b_2"],
        "%": ["a-1"],
        "b_2": ["b_2"],
        "p7": ["a-1"],
        "absent": [],
    }.items():
        assert found(manager, words=typed) == ids, typed
    assert found(manager, words="cough", state="trusted") == ["a-1"]


def test_a_note_s_page_has_its_history_annotations_and_cost(started, manager):
    (task,) = started.work(ANA)
    started.assign()
    page = words(manager.get(f"/projects/1/notes/{task.note_key}"))
    assert "Annotations 1 Cost 1.00" in page
    assert re.search(f"History .* imported .*{ANA}.*{ANA}", page, re.IGNORECASE)


def test_a_skipped_note_can_be_given_to_anyone(live, manager):
    live.hire(ANA)
    live.add([Document("n", "Dry cough")])
    live.assign()
    live.ls_project.submit(live.queue(ANA)[0].id, ANA, skipped=True)
    live.assign()
    live.set(paused=True)
    live.hire(ANA, BO)
    path = f"/projects/1/notes/{live.note('n').key}"
    for name in (BO, ANA):
        assert f"The note now goes to {name}." in words(manager.post(path, annotator=name))
        live.assign()
        assert [task.text for task in live.queue(name)] == ["Dry cough"]
    assert "not in the team" in words(manager.post(path, annotator=CAI))


def test_giving_a_note_keeps_to_the_budget(live, manager):
    live.hire(Annotator(ANA, per_task=6), budget=5)
    live.add([Document("n", "Dry cough")])
    page = manager.post(f"/projects/1/notes/{live.note('n').key}", annotator=ANA)
    assert "budget" in error_beside(page, "annotator")


def test_a_settled_note_is_found_and_reopened(live, app, manager):
    live.add([Document("n", "Dry cough", annotations={ANA: COUGH, BO: ()})])
    path, reviewer = f"/projects/1/review/{live.note('n').key}", Visitor(app).logged_in_as("rui")
    for answer in ('[{"start": 4, "end": 9, "label": "symptom"}]', "[]"):
        stamp = value_of(reviewer.get(path), "stamp")
        reviewer.post(path, answer=f'{{"entities": {answer}}}', stamp=stamp)
        assert path in reviewer.get("/projects/1/review?kind=settled").text
    assert live.note("n").spans == ()
    assert found(manager, state="settled") == ["n"]
    assert "Reopen in Review" in words(manager.get(path.replace("review", "notes")))


def test_a_clinician_s_one_link_outlasts_a_rebuilt_queue_and_a_new_address(started, app):
    def leads_to():
        return int(re.search(r"tab=(\d+)", stranger.get(path).text)[1])

    path, stranger = urlsplit(personal_links(started.context)[ANA]).path, Visitor(app)
    (task,) = started.work(ANA)
    started.assign()
    page = words(stranger.get(path))
    assert f"Queue of {ANA}" in page
    assert "Waiting for you 2 Done so far 1" in page
    assert BO not in page
    assert task.text[:30] not in page

    old = leads_to()
    del started.ls_project.views[ANA]
    started.label_studio.change_email(ANA, "anna@example.org")
    started.assign()
    assert leads_to() == started.ls_project.views["anna@example.org"] != old

    started.set(paused=True)
    started.work("anna@example.org", 9)
    started.assign()
    assert "Nothing is waiting for you." in words(stranger.get(path))
    setup.remove_member(started.context, "maria", "anna@example.org")
    assert stranger.get(path).status_code == 404
