"""Outside models as sources of pre-annotations, and as members of the team."""

from dataclasses import replace

import pytest
from werkzeug import Response

from cqaal.corpus import Findings, Holdout
from cqaal.domain.conflicts import OnConflict
from cqaal.errors import InputError
from cqaal.planning.team import Annotator
from cqaal.services import setup
from cqaal.services.erasing import erase_notes
from cqaal.services.gold import draw_gold
from cqaal.services.importing import ImportChoices
from cqaal.services.importing.as_drafts import import_drafts
from cqaal.services.outside.choosing import set_sources
from cqaal.services.pre_annotation import predict_missing, prepared_for
from cqaal.sources.interface import SourceError
from tests.support.outside import TOKENS, completion, quoting
from tests.support.pages import Visitor, pages_of, refused, words
from tests.support.projects import ANA, ANSWERS, BO, NOTES, ungrouped, unlabelled

MODEL = "llm:Big"


def shown(live, text):
    ready = prepared_for(live.context, [text])
    made = ready.pre_annotations | predict_missing(live.context, ready, [text])
    return ready.display.shown(text, made[text]).spans


def work(live, rounds):
    for _ in range(rounds):
        live.catch_up()
        live.work(ANA, 10)
    live.catch_up()
    live.catch_up()


def test_a_good_source_marks_the_first_task_and_never_sees_a_held_out_note(with_llm, endpoint):
    live = with_llm
    set_sources(live.context, "maria", [MODEL], ())
    live.add(ungrouped(NOTES[:10]), evaluation=True)
    live.add(unlabelled(NOTES[10:60]))
    live.hire(ANA)
    live.catch_up()
    text = live.queue(ANA)[0].text
    assert set(shown(live, text)) >= set(ANSWERS[text]) != set()
    work(live, 1)
    (report,) = live.status.project.source_reports
    assert (report.is_judged, report.lead > 10) == (True, True)
    assert endpoint.seen.isdisjoint(note.text for note in NOTES[:10])
    assert all(answer is None for answer, _ in list(live.labels().values())[10:])
    page = words(Visitor(pages_of(live)).logged_in_as("maria").get("/projects/1/models"))
    assert f"{MODEL} Shown" in page
    assert f"sent to {endpoint.url}" in page


def test_a_poor_source_gives_way_and_is_asked_no_more(with_llm, endpoint):
    live = with_llm
    endpoint.answer = lambda text: quoting(text, [(0, 8, "body")])
    set_sources(live.context, "maria", [MODEL], ())
    live.add(unlabelled(NOTES[:60]))
    live.hire(ANA)
    live.catch_up()
    first = prepared_for(live.context, ()).version
    assert shown(live, live.queue(ANA)[0].text) == ((0, 8, "body"),)
    work(live, 2)
    asked, texts = len(endpoint.requests), [task.text for task in live.queue(ANA)]
    assert not any((0, 8, "body") in shown(live, text) for text in texts)
    assert ("+" in first, prepared_for(live.context, ()).version) == (
        True,
        live.status.published.name,
    )
    work(live, 1)
    assert len(endpoint.requests) == asked


@pytest.mark.parametrize("answer", [Response(status=503), completion("No.")])
def test_a_failing_source_holds_up_no_task_and_no_fit(with_llm, endpoint, answer):
    live = with_llm
    endpoint.answer = lambda _: answer
    set_sources(live.context, "maria", [MODEL], ())
    live.add([*NOTES[:4], *unlabelled(NOTES[4:30])])
    live.hire(ANA)
    live.catch_up()
    assert any(shown(live, task.text) for task in live.queue(ANA))
    assert live.status.project.source_reports[0].error


def test_drafts_from_a_file_pre_mark_are_no_answers_and_go_with_their_note(live):
    live.hire(ANA)
    drafts = [note.with_untrusted(Findings(note.spans[:1]), "theirs") for note in NOTES[:3]]
    record = import_drafts(live.context, "maria", [*drafts, NOTES[3]], ImportChoices("a.jsonl"))
    assert record.result.drafts == 4
    live.catch_up()
    assert live.labels() == {}
    assert [shown(live, note.text) for note in NOTES[2:4]] == [NOTES[2].spans[:1], NOTES[3].spans]
    keys = [live.note(note.id).key for note in NOTES[:4]]
    erase_notes(live.context, "maria", [NOTES[0].id])
    assert len(live.context.read(lambda repo: repo.drafts.of_notes(keys))) == 3
    live.add(
        [replace(unlabelled(NOTES)[1], role=Holdout.EVALUATION)], on_conflict=OnConflict.REPLACE
    )
    assert shown(live, NOTES[1].text) == ()


@pytest.fixture
def staffed(with_llm):
    with_llm.add(ungrouped(NOTES[:16]))
    with_llm.add([replace(note, role=Holdout.EVALUATION) for note in unlabelled(NOTES[16:19])])
    with_llm.add(unlabelled(NOTES[19:]))
    with_llm.hire(ANA, Annotator(MODEL, per_million_tokens=20))
    return with_llm


def jobs(live, name, purpose):
    own = live.context.read(lambda repo: repo.assignments.of_annotator(name))
    return [each for each in own if (each.purpose, each.state) == (purpose, "done")]


def test_a_model_proves_itself_and_then_works_within_its_share_for_its_price(staffed, endpoint):
    work(staffed, 4)
    checks, labelled = (len(jobs(staffed, MODEL, purpose)) for purpose in ("calibration", "label"))
    assert checks >= 10
    assert 0 < labelled <= 0.2 * (labelled + len(jobs(staffed, ANA, "label")))
    (model,) = (person for person in staffed.status.people if person.name == MODEL)
    assert model.tally.amount == pytest.approx((checks + labelled) * TOKENS * 20 / 1e6)
    assert endpoint.seen.isdisjoint(note.text for note in NOTES[16:19])
    assert (MODEL in staffed.ls_project.views, staffed.status.is_caught_up) == (False, True)
    with refused("UNAVAILABLE"):
        draw_gold(staffed.context, "maria", 1, ANA, MODEL)
    visitor = Visitor(pages_of(staffed)).logged_in_as("maria")
    for path in ("team", "setup/team", f"assignments/{jobs(staffed, MODEL, 'calibration')[0].key}"):
        assert MODEL in words(visitor.get(f"/projects/1/{path}"))

    staffed.ls_project.guidelines = "Mark less."
    endpoint.answer = lambda text: quoting(text, ANSWERS[text][:1])
    work(staffed, 3)
    assert (len(jobs(staffed, MODEL, "calibration")), jobs(staffed, MODEL, "label")) == (10, [])


def test_a_model_that_is_down_is_reported_and_people_go_on(staffed, endpoint):
    endpoint.answer = lambda _: Response(status=503)
    staffed.assign()
    with pytest.raises(SourceError, match=MODEL):
        staffed.fit()
    assert staffed.status.published
    assert staffed.queue(ANA)


@pytest.mark.parametrize("terms", [Annotator(MODEL, 60), Annotator(BO, per_million_tokens=1)])
def test_only_people_are_paid_by_the_hour_and_only_models_by_the_token(with_llm, terms):
    with pytest.raises(InputError, match="paid by the"):
        setup.set_member(with_llm.context, "maria", terms)
