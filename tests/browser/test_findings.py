"""Every part of a finding, from its pre-annotation through review to the export."""

import re
from dataclasses import replace

from playwright.sync_api import expect

from cqaal.auth.accounts import Accounts
from cqaal.corpus import Document, Findings
from cqaal.corpus.formats import read_corpus
from cqaal.corpus.invented import invented_findings
from cqaal.domain.accounts import Access
from cqaal.labelstudio.label_config import parse_label_config, ready_config
from cqaal.labelstudio.results import read_visible
from tests.support import findings
from tests.support.browser import log_in
from tests.support.editor import MARKED, TEXT, open_queue, submit
from tests.support.pages import PASSWORD

CONFIG = ready_config("findings")
NOTE = (
    "Invented clinic note. Denies fever, cough or nausea. "
    "Started aspirin 100 mg and heparin 250 mg. Received insulin infusion for asthma, "
    "without incident."
)


def entity(words, label, assertion="present", *codes):
    attributes = {} if label == "dose" else {"assertion": assertion}
    return findings.entity(NOTE, words, label, *codes, **attributes)


FEVER, ASTHMA = (
    entity("fever", "problem", "absent"),
    entity("asthma", "problem", "present", "DEMO-04"),
)
ASPIRIN, HEPARIN, INSULIN = (entity(name, "drug") for name in ("aspirin", "heparin", "insulin"))
SMALL, LARGE = entity("100 mg", "dose"), entity("250 mg", "dose")
AGREED = [
    *(entity(words, "problem", "absent") for words in ("cough", "nausea")),
    *(ASPIRIN, HEPARIN, SMALL, LARGE, entity("insulin infusion", "procedure")),
]


def doses(*pairs):
    return [findings.relation(*pair) for pair in pairs]


PRE_MARKED = Findings.of(
    [*AGREED, FEVER, ASTHMA, INSULIN], doses((ASPIRIN, SMALL), (HEPARIN, LARGE))
)
CHANGED = [
    entity("fever", "problem", "past"),
    entity("asthma", "problem", "present", "J45"),
    entity("insulin", "test"),
]
CORRECTED = Findings.of([*AGREED, *CHANGED], doses((ASPIRIN, SMALL), (ASPIRIN, LARGE)))


SETTLED = Findings.of(
    [*AGREED, CHANGED[0], entity("asthma", "problem", "possible", "J45"), INSULIN],
    doses((ASPIRIN, SMALL), (HEPARIN, LARGE)),
)


def region(page, words):
    return page.locator(MARKED).get_by_text(words, exact=True)


def correct_in_the_editor(page):
    region(page, "fever").click()
    expect(page.locator("input[name=absent]")).to_be_checked()
    page.locator("input[name=past]").click()

    region(page, "asthma").click()
    old_code = page.get_by_test_id("textarea-region")
    expect(old_code).to_contain_text("DEMO-04")
    old_code.get_by_label("Delete Region").click()
    page.get_by_test_id("textarea-input").fill("J45")
    page.keyboard.press("Enter")

    region(page, "insulin").click()
    page.locator(".lsf-label", has_text="test").first.click()
    page.keyboard.press("Escape")

    page.locator("#Relations-draggable").click()
    drawn = page.locator(".lsf-relations__item")
    expect(drawn).to_have_count(2)
    drawn.last.hover()
    drawn.last.get_by_label("Delete Relation").click()
    region(page, "aspirin").click()
    page.get_by_label("Create Relation").click()
    region(page, "250 mg").click()
    expect(drawn).to_have_count(2)


def settle(page):
    """Three of the differences by keyboard, two by mouse, and one answer that neither gave."""
    expect(page.get_by_role("radiogroup")).to_have_count(5)
    expect(page.locator(".answer mark")).to_have_count(len(PRE_MARKED.entities))
    page.keyboard.press("a")
    page.keyboard.press("j")
    page.keyboard.press("ArrowDown")  # the nested entity, as B has it
    page.keyboard.press("j")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowUp")  # the assertion, as A has it
    page.keyboard.press("j")
    page.keyboard.press("ArrowDown")  # no relation from the first drug to the second dose
    codes = page.get_by_role("radiogroup", name="asthma")
    codes.get_by_text("DEMO-04").click()
    codes.get_by_text("J45").click()
    between = page.get_by_role("radiogroup", name=re.compile("heparin.*250 mg"))
    between.get_by_text("has-dose").click()
    page.locator(".answer mark", has_text="asthma").click()
    page.keyboard.press(".")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")


def test_a_clinician_corrects_each_part_and_a_reviewer_settles_each(
    backend, label_studio, new_page, tmp_path
):
    def exported():
        backend.run("export", "--project", project, "--out", tmp_path / "export.jsonl")
        return read_corpus(tmp_path / "export.jsonl")[-1]

    project = label_studio.new_project(CONFIG)
    ana = label_studio.new_user("ana")
    links = backend.connect(project, ana)
    taught = [replace(e, eligible=("cai@example.org",)) for e in invented_findings(80, "en")]
    backend.import_notes(project, [*taught, Document("n", NOTE)])
    backend.caught_up(project, lambda status: status.published and status.notes.queued == 1)

    page = new_page()
    open_queue(page, label_studio, ana, links[ana.email])
    expect(page.locator(TEXT)).to_have_text(NOTE)
    (shown,) = label_studio.tasks(project)[0]["predictions"][-1:]
    assert read_visible(shown["result"], NOTE, parse_label_config(CONFIG)) == PRE_MARKED
    correct_in_the_editor(page)
    page.screenshot(path=tmp_path / "1-corrected.png")
    submit(page)
    backend.caught_up(project, lambda status: status.notes.annotated == 1)
    assert exported().opinions == {ana.email: CORRECTED}

    second = Document("n", NOTE).with_opinions({"bo@example.org": PRE_MARKED})
    backend.import_notes(project, [second])
    Accounts(backend.services).add("rui", PASSWORD, Access.REVIEWER, actor="test")
    page = new_page(base_url=backend.url)
    page.goto(f"/projects/{project}/review")
    log_in(page, "rui")
    page.get_by_role("link", name="Start reviewing").click()
    settle(page)
    page.screenshot(path=tmp_path / "2-settled.png", full_page=True)
    with page.expect_navigation():
        page.keyboard.press("Control+Enter")
    assert exported().answer == SETTLED
