"""What only a browser shows of the pages: accessibility, layout and forms."""

from dataclasses import replace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Dialog, expect

from cqaal.corpus import Document, Findings
from tests.support.browser import LAPTOP, PHONE, log_in
from tests.support.findings import entity, relation, run_findings_project
from tests.support.pages import PASSWORD, leave_decisions, page_paths, run_project
from tests.support.projects import ANA, BO


def faults_of(page):
    violations = Axe().run(page).response["violations"]
    faults = [(each["id"], each["nodes"][0]["html"]) for each in violations]
    too_wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    return faults + ["scrolls sideways"] * too_wide


@pytest.mark.parametrize(
    ("full", "language", "viewport"), [(True, "en", LAPTOP), (False, "zh", PHONE)]
)
def test_every_page_is_accessible_and_fits(live, site, new_page, full, language, viewport):
    if full:
        run_project(live, language)
        leave_decisions(live)
    page = new_page(viewport=viewport, locale=language, base_url=site)
    complaints = []
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and complaints.append(line.text))
    page.goto("/login")
    faults = {"login": faults_of(page)}
    log_in(page, "maria")
    for name, path in page_paths(live).items():
        assert page.goto(path).status == (404 if name == "missing" else 200)
        faults[name] = faults_of(page)
    assert {name: found for name, found in faults.items() if found} == {}
    assert complaints == []


def test_a_form_keeps_its_text_through_an_ended_login(live, site, new_page):
    page = new_page(base_url=site)
    page.goto(f"/projects/{live.id}/setup/guidelines")
    log_in(page, "maria")
    page.get_by_role("textbox", name="Guidelines").fill("An hour of writing.")
    page.context.clear_cookies()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("Your login has ended")
    assert faults_of(page) == []
    page.get_by_label("Password of maria").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("Saved.")
    assert live.ls_project.guidelines == "An hour of writing."


def test_a_file_is_previewed_imported_and_undone_only_after_a_question(live, site, new_page):
    page = new_page(base_url=site, viewport=PHONE, locale="zh")
    page.goto(f"/projects/{live.id}/setup/notes")
    log_in(page, "maria")
    table = "甲,乙\n1,患者头痛三天\n2,无发热\n".encode("gb18030")
    page.set_input_files("#file", {"name": "病历.csv", "mimeType": "text/csv", "buffer": table})
    page.locator("main .button.main").click()
    page.select_option("#text_column", "乙")
    page.locator("main .button.main").click()
    expect(page.locator(".sample").first).to_contain_text("患者头痛三天")
    assert faults_of(page) == []
    page.locator("[name=import]").click()

    for answer, left in ((Dialog.dismiss, 2), (Dialog.accept, 0)):
        page.once("dialog", lambda dialog, answer=answer: answer(dialog))
        page.locator("main .risky").click()
        expect(page.locator("main .risky")).to_have_count(left // 2)
        assert live.status.notes.total == left


def test_the_pages_of_findings_are_accessible_and_a_reviewer_nests_and_relates(
    live, site, new_page, tmp_path
):
    project = run_findings_project(live, "zh")
    text = "予肝素静脉滴注5mg，无头痛"
    drip, dose = entity(text, "肝素静脉滴注", "procedure"), entity(text, "5mg", "dose")
    pain = entity(text, "头痛", "test", "R51", assertion="absent")
    opinions = {ANA: Findings.of([drip, dose, pain]), BO: Findings.of([replace(pain, codes=())])}
    project.add([Document("n", text).with_opinions(opinions)])
    page = new_page(locale="zh", base_url=site)
    page.goto("/login")
    log_in(page, "maria")
    for path in ("models", "team", "setup/labels", f"review/{project.note('n').key}"):
        page.goto(f"/projects/{project.id}/{path}")
        expect(page.locator("main")).to_contain_text("code" if "setup" in path else "编码")
        page.screenshot(path=tmp_path / f"{path[:4]}.png", full_page=True)
        assert faults_of(page) == []

    page.locator(".answer mark", has_text="头痛").click()
    for key in ("1", "o", "/"):  # a new label keeps the entity's details
        page.keyboard.press(key)
    page.keyboard.insert_text("肝素")
    for key in ("Enter", "2", ".", "Tab", *"B01", "Tab", "Tab", "ArrowDown", "Tab", "Enter"):
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press("Control+Enter")
    drug = entity(text, "肝素", "drug", "B01")
    settled = Findings.of(
        [drip, drug, dose, replace(pain, label="problem")], [relation(drug, dose)]
    )
    assert project.note("n").findings == settled
