"""A project's beginning and end, and what a newcomer types on the way."""

from io import BytesIO

import pytest

from tests.support.pages import PASSWORD, Visitor, error_beside, value_of, words
from tests.support.projects import ANA, BO, NOTES, ungrouped, unlabelled

SETUP = "/projects/1/setup"
RULES = {"strategy": "value", "objective": "model", "queue_length": 5, "abandon_after_hours": 24}


def test_an_archived_project_hands_out_nothing_and_keeps_everything(started, manager):
    started.work(ANA)
    started.assign()
    manager.post(f"{SETUP}/archive", archived="yes")
    started.assign()
    assert started.queue(BO) == []
    assert "Archived" in words(manager.get("/projects"))
    assert manager.fetch("/projects/1/export", format="jsonl").data.count(b"\n") == 1

    manager.post(f"{SETUP}/archive", archived="no")
    started.assign()
    assert len(started.queue(BO)) == 3


def test_a_project_is_removed_only_by_its_title(started, manager):
    assert error_beside(manager.post(f"{SETUP}/archive/remove", title="Other"), "title")
    assert started.status.notes.total == 30
    manager.post(f"{SETUP}/archive/remove", title="Invented notes")
    assert started.services.store.projects() == []
    assert manager.get("/projects/1").status_code == 404


def test_a_project_deleted_in_label_studio_says_so_and_its_worker_rests(started, manager):
    started.work(ANA)
    started.assign()
    del started.label_studio.ls_projects[started.id]
    started.catch_up()
    assert not any(each.error for each in started.status.activities.values())
    assert "Deleted in Label Studio" in words(manager.get("/projects"))
    assert manager.fetch("/projects/1/export", format="jsonl").data.count(b"\n") == 1


def test_a_second_project_cannot_take_a_title_that_is_in_use(manager):
    page = manager.post("/projects/create", title=" invented NOTES", labels="clinical")
    assert "this title already" in error_beside(page, "title")


def test_labels_may_be_typed_with_commas(live, manager):
    manager.post(
        "/projects/create", title="Drugs", labels="own", own="Drug, Dose, Route\n途径、频次"
    )
    assert live.services.store.projects()[1].label_names == (
        "Drug",
        "Dose",
        "Route",
        "途径",
        "频次",
    )


@pytest.mark.parametrize(
    ("typed", "budget", "currency"),
    [("2,000", 2000, ""), ("2000 EUR", 2000, "EUR"), ("5000元", 5000, "元"), ("1,5", 1.5, "")],
)
def test_a_budget_is_read_as_people_write_it(live, manager, typed, budget, currency):
    manager.post(f"{SETUP}/rules", **RULES, budget=typed)
    options = live.status.project.options
    assert (options.budget, options.currency) == (budget, currency)


@pytest.mark.parametrize(
    "table", ["Term,Entity type\n哮喘,disease\n", "名称,标签\n哮喘,疾病\n", "哮喘,疾病\n"]
)
def test_a_term_list_may_have_everyday_headings_and_chinese_labels(live, manager, table):
    page = manager.post(f"{SETUP}/terms", file=(BytesIO(table.encode()), "terms.csv"))
    assert "The term list is replaced." in words(page)
    assert live.context.read(lambda repo: repo.terms.counts()) == {"disease": 1}


def test_the_ready_labels_are_shown_in_chinese(manager):
    assert "疾病" in words(manager.get(f"{SETUP}/labels?lang=zh"))


def test_a_name_is_shown_as_typed_and_a_manager_resets_its_password(app, manager):
    fields = {"access": "reviewer", "password": "a forgotten one", "again": "a forgotten one"}
    assert "Maria Gómez" in words(manager.post("/accounts", name="Maria Gómez", **fields))
    manager.post("/accounts/password?name=maria gómez", password=PASSWORD, again=PASSWORD)
    theirs = Visitor(app).logged_in_as("MARIA GÓMEZ")
    assert "Maria Gómez" in words(theirs.get("/projects/1/review"))
    assert manager.get("/accounts/password?name=maria").status_code == 404


def test_the_gold_page_keeps_its_counts_and_says_how_many_notes_there_are(live, manager):
    live.set(paused=True)
    live.hire(ANA, BO)
    live.add([*ungrouped(NOTES[:4]), *unlabelled(NOTES[4:11])])
    page = manager.post(f"{SETUP}/gold/price", count=9, first=ANA, second=BO)
    assert "7" in error_beside(page, "count")
    assert "Calibration notes 4" in words(manager.get(f"{SETUP}/gold"))


def test_guidelines_that_somebody_changed_meanwhile_are_not_overwritten(live, manager):
    path = f"{SETUP}/guidelines"
    stamp = value_of(manager.get(path), "stamp")
    live.ls_project.guidelines = "A colleague's."
    page = manager.post(path, text="Mine.", stamp=stamp)
    assert live.ls_project.guidelines == "A colleague's."
    assert "A colleague's." in words(page)
    manager.post(path, text="Mine.", stamp=value_of(page, "stamp"))
    assert live.ls_project.guidelines == "Mine."
