"""What only a browser shows of the pages: accessibility, layout, and Review's script."""

import threading
from dataclasses import replace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from werkzeug.serving import make_server

from cqaal.corpus import Document, Findings, Span
from tests.support.browser import LAPTOP, PHONE, log_in
from tests.support.findings import entity, relation, run_findings_project
from tests.support.pages import leave_decisions, page_paths, pages_of, run_project
from tests.support.projects import ANA, BO

TEXT = "🤒 Chest pain,\r\nfever 𠮷 and cough. No cough at night."
PAIN, CHEST = Span(2, 12, "symptom"), Span(2, 7, "body")
FEVER, NIGHT_COUGH = Span(15, 20, "symptom"), Span(37, 42, "symptom")


@pytest.fixture
def site(live):
    server = make_server("127.0.0.1", 0, pages_of(live), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()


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


@pytest.fixture
def reviewer(live, site, new_page):
    live.add([Document("n", TEXT, annotations={ANA: (PAIN,), BO: (CHEST, FEVER)})])
    page = new_page(base_url=site)
    page.goto(f"/projects/{live.id}/review/{live.note('n').key}")
    log_in(page, "rui")
    expect(page.locator(".answer mark")).to_have_text(["Chest pain"])
    return page


def test_a_note_is_settled_by_keyboard_alone(live, reviewer):
    def press(*keys, and_see):
        for key in keys:
            reviewer.keyboard.press(key)
        expect(reviewer.locator(".answer mark")).to_have_text(and_see)

    press("b", and_see=["Chest", "fever"])
    press("j", "ArrowUp", and_see=["Chest pain", "fever"])
    press("/", *"COUGH", "Tab", "ArrowDown", "Enter", "1", and_see=["Chest pain", "fever", "cough"])
    press("2", "Shift+Tab", "Delete", and_see=["Chest pain", "cough"])
    reviewer.keyboard.press("Control+Enter")
    expect(reviewer.locator("main")).to_contain_text("Nothing to review")
    assert live.note("n").spans == (PAIN, NIGHT_COUGH)


def test_words_selected_with_the_mouse_get_their_offsets_in_code_points(live, reviewer):
    box = reviewer.locator(".answer").evaluate(
        """({ lastChild }) => {
            const range = new Range(), at = lastChild.data.indexOf(" cough at");
            range.setStart(lastChild, at);
            range.setEnd(lastChild, at + 7);
            return range.getBoundingClientRect().toJSON();
        }"""
    )
    middle = box["top"] + box["height"] / 2
    reviewer.mouse.move(box["left"] + 1, middle)
    reviewer.mouse.down()
    reviewer.mouse.move(box["right"] - 1, middle, steps=3)
    reviewer.mouse.up()
    reviewer.locator(".tools").get_by_role("button", name="symptom").click()
    reviewer.get_by_role("button", name="Save as the trusted answer").click()
    expect(reviewer.locator("main")).to_contain_text("Nothing to review")
    assert live.note("n").spans == (PAIN, NIGHT_COUGH)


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
