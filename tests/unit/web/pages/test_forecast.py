"""What a manager is told before money is spent, and what is kept for gold and review."""

import re

import pytest

from cqaal.planning.jobs import WaitReason
from cqaal.planning.team import Annotator
from cqaal.services import setup
from cqaal.services.gold import draw_gold
from tests.support.long_notes import hidden, long_notes
from tests.support.pages import Visitor, value_of, words
from tests.support.projects import ANA, BO, NOTES, ungrouped, unlabelled


def spend_all(live):
    live.assign()
    while any([live.work(ANA, 9), live.work(BO, 9)]):
        live.assign()


def test_the_forecast_follows_a_budget_that_is_only_tried(live, manager):
    live.set(paused=True)
    live.hire(ANA, BO, budget=30)
    live.add([*long_notes(40)[:9], *hidden(long_notes(40)[9:])])
    live.assign()
    path = f"/projects/{live.id}/setup/forecast"
    few, more = (
        int(re.search(r"Passages (\d+) From", words(manager.post(path, budget=budget)))[1])
        for budget in (30, 90)
    )
    assert 2 * few < more < 4 * few
    assert live.status.money.budget == 30
    assert re.search(r"F1 to expect \d+ 90% interval", words(manager.post(path, budget=30, f1=1)))
    assert "Write a plain number" in words(manager.post(path, budget="lots"))


def test_money_for_gold_is_kept_until_it_is_drawn_at_the_price_shown(live, manager):
    live.hire(ANA, BO, budget=24)
    live.add(unlabelled(NOTES))
    spend_all(live)
    status = live.status
    assert status.project.waiting_reason == WaitReason.SET_ASIDE
    assert status.money.left >= status.money.set_aside - 1 > 3
    form = {"count": 2, "first": ANA, "second": BO}
    page = words(manager.post(f"/projects/{live.id}/setup/gold/price", **form))
    assert live.status.notes.gold == 0
    manager.post(f"/projects/{live.id}/setup/gold/draw", **form)
    assert f"should cost {live.status.money.committed:.2f}" in page
    live.assign()
    assert live.status.money.set_aside == 0


def test_a_paid_reviewer_gets_no_notes_and_is_paid_for_her_time_in_review(live, app, manager):
    live.hire(ANA, BO, budget=100)
    fields = {"reviewer-name": "rui", "reviewer-rate": 120, "reviewer-basis": "hour"}
    manager.post(f"/projects/{live.id}/setup/team/reviewer", **fields)
    live.add(unlabelled(ungrouped(NOTES)))
    draw_gold(live.context, "maria", 2, ANA, BO)
    live.assign()
    keys = [each.note_key for each in live.open_assignments()[:4:2]]
    assert {each.annotator for each in live.open_assignments()} == {ANA, BO}
    live.work(ANA, 2), live.work(BO, 2)
    live.assign()
    kept, rui = live.status.money.set_aside, Visitor(app).logged_in_as("rui")
    pages = {key: rui.get(f"/projects/{live.id}/review/{key}") for key in keys}
    live.clock.advance(minutes=1)
    for key, page in pages.items():  # they were open side by side
        form = {name: value_of(page, name) for name in ("stamp", "opened", "answer")}
        assert "is saved" in words(rui.post(f"/projects/{live.id}/review/{key}", **form))
    (tally,) = [each.tally for each in live.status.people if each.name == "rui"]
    assert (tally.submitted, tally.amount) == (2, pytest.approx(2, abs=0.05))
    live.assign()
    assert live.status.money.set_aside == pytest.approx(kept - 2, abs=0.5)
    assert "rui" not in {name for _, by in live.labels().values() for name in by}


def test_an_annotator_who_becomes_a_reviewer_gives_her_queue_back(started):
    setup.set_reviewer(started.context, "maria", Annotator(ANA, hourly_rate=90))
    started.assign()
    assert not started.queue(ANA)


def test_giving_a_note_to_someone_shows_its_price_first(started, manager):
    first = started.open_assignments()[0]
    path = f"/projects/{started.id}/assignments/{first.key}"
    assert re.search(r"@example.org \(\d\.\d\d\)", words(manager.get(path)))
    started.work(first.annotator)
    started.assign()
    assert re.search(r"Ask for a second opinion \(about \d\.\d\d", words(manager.get(path)))
