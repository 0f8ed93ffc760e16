"""Review's editor loses nothing."""

import pytest
from playwright.sync_api import expect

from cqaal.corpus import Document, Span
from cqaal.labelstudio.label_config import config_for_labels
from tests.support.browser import log_in
from tests.support.pages import PASSWORD
from tests.support.projects import ANA, BO, CAI, LiveProject

TEXT = "🤒 Chest pain,\r\nfever 𠮷 and cough. No cough at night."
PAIN, CHEST = Span(2, 12, "symptom"), Span(2, 7, "body")
FEVER, NIGHT_COUGH = Span(15, 20, "symptom"), Span(37, 42, "symptom")
HIGHLIGHTED = "name => Array.from(CSS.highlights.get(name) ?? [], String)"


@pytest.fixture
def review(site, new_page):
    def open_note(project, note_id):
        page = new_page(base_url=site)
        page.goto(f"/projects/{project.id}/review/{project.note(note_id).key}")
        log_in(page, "rui")
        return page

    return open_note


@pytest.fixture
def reviewer(live, review):
    live.add([Document("n", TEXT, annotations={ANA: (PAIN,), BO: (CHEST, FEVER)})])
    page = review(live, "n")
    press(page, and_see=["Chest pain"])
    return page


@pytest.fixture
def another(live):
    live.add([Document("next", "Fever.", annotations={ANA: (Span(0, 5, "symptom"),), BO: ()})])


def press(page, *keys, and_see):
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator(".answer mark")).to_have_text(and_see)


def select_cough_at_night(page):
    box = page.locator(".answer").evaluate(
        """({ lastChild }) => {
            const range = new Range(), at = lastChild.data.indexOf(" cough at");
            range.setStart(lastChild, at);
            range.setEnd(lastChild, at + 7);
            return range.getBoundingClientRect().toJSON();
        }"""
    )
    middle = box["top"] + box["height"] / 2
    page.mouse.move(box["left"] + 1, middle)
    page.mouse.down()
    page.mouse.move(box["right"] - 1, middle, steps=3)
    page.mouse.up()
    expect(page.locator("#words")).to_have_value("cough")


def test_a_note_is_settled_by_keyboard_alone(live, reviewer):
    press(reviewer, "b", and_see=["Chest", "fever"])
    press(reviewer, "j", "ArrowUp", and_see=["Chest pain", "fever"])
    keys = "/", *"COUGH", "Tab", "ArrowDown", "Enter", "1"
    press(reviewer, *keys, and_see=["Chest pain", "fever", "cough"])
    press(reviewer, "2", "Shift+Tab", "Delete", and_see=["Chest pain", "cough"])
    reviewer.keyboard.press("Control+Enter")
    expect(reviewer.locator("main")).to_contain_text("Nothing to review")
    assert live.note("n").spans == (PAIN, NIGHT_COUGH)


def test_words_selected_with_the_mouse_get_their_offsets_in_code_points(live, reviewer):
    select_cough_at_night(reviewer)
    reviewer.locator(".tools").get_by_role("button", name="symptom").click()
    reviewer.get_by_role("button", name="Save as the trusted answer").click()
    expect(reviewer.locator("main")).to_contain_text("Nothing to review")
    assert live.note("n").spans == (PAIN, NIGHT_COUGH)


def test_a_digit_does_not_label_a_selection_that_was_clicked_away(reviewer):
    select_cough_at_night(reviewer)
    reviewer.locator("h1").click()
    press(reviewer, "2", and_see=["Chest pain"])


def test_a_stray_key_is_undone_and_redone(reviewer):
    press(reviewer, "/", *"fever", "Enter", "2", and_see=["Chest pain", "fever"])
    press(reviewer, "b", and_see=["Chest", "fever"])
    press(reviewer, "Control+z", and_see=["Chest pain", "fever"])
    press(reviewer, "u", and_see=["Chest pain"])
    expect(reviewer.locator("#undo")).to_be_disabled()
    press(reviewer, "Control+Shift+z", and_see=["Chest pain", "fever"])


def test_leaving_edits_behind_takes_a_yes(live, another, reviewer, site, new_page):
    page = new_page(base_url=site)
    page.goto(reviewer.url)
    live.hire(ANA, BO, CAI)
    log_in(page, "maria")
    asked, here = [], page.url
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    press(page, "b", and_see=["Chest", "fever"])
    for leave in ("Skip", "Ask for a second opinion"):
        with page.expect_event("dialog"):
            page.locator(".button", has_text=leave).click(no_wait_after=True)
        press(page, and_see=["Chest", "fever"])
    assert (asked, page.url) == (["beforeunload"] * 2, here)
    assert not live.note("n").wants_second_opinion

    press(page, "u", "n", and_see=["Fever"])
    assert len(asked) == 2


def test_edits_survive_an_expired_login(live, reviewer):
    press(reviewer, "b", and_see=["Chest", "fever"])
    live.clock.advance(hours=13)
    reviewer.keyboard.press("Control+Enter")
    password = reviewer.get_by_label("Password of rui")
    password.fill("a wrong one")
    password.press("Enter")
    expect(reviewer.locator("dialog .error")).not_to_be_empty()
    password.fill(PASSWORD)
    password.press("Enter")
    expect(reviewer.locator("main")).to_contain_text("Nothing to review")
    assert live.note("n").spans == (CHEST, FEVER)


def test_a_held_ctrl_enter_saves_only_the_note_that_was_seen(live, another, reviewer):
    reviewer.keyboard.down("Control")
    with reviewer.expect_navigation():
        reviewer.keyboard.down("Enter")
    press(reviewer, and_see=["Fever"])
    for _ in range(3):
        reviewer.keyboard.down("Enter")  # which repeats, since it never came up
    assert reviewer.locator("#review").get_attribute("aria-busy") is None
    assert (live.note("n").spans, live.note("next").spans) == ((PAIN,), None)


def test_the_search_shows_whole_words_across_line_ends_and_escape_leaves_it(live, review):
    text = "A painful day, in pain.\n" + "Nothing new.\n" * 150 + "Back\r\n  pain. 头\n痛"
    live.add([Document("long", text, annotations={ANA: (Span(2, 9, "symptom"),), BO: ()})])
    page = review(live, "long")
    press(page, "/", *"pain", and_see=["painful"])
    expect(page.locator("#matches")).to_have_text("1 / 2")
    assert page.evaluate(HIGHLIGHTED, "match") == ["pain", "pain"]
    page.keyboard.press("ArrowDown")
    top = page.evaluate("[...CSS.highlights.get('chosen')][0].getBoundingClientRect().top")
    assert 0 < top < page.viewport_size["height"] < page.evaluate("scrollY")

    page.keyboard.type("x")
    expect(page.locator("#matches")).to_have_text("No match")
    page.keyboard.press("Escape")
    expect(page.locator("#words")).not_to_be_focused()
    for typed in ("back pain", "头痛"):
        page.keyboard.press("/")
        page.keyboard.insert_text(typed)
        page.keyboard.press("Enter")
        page.keyboard.press("2")
    with page.expect_navigation():
        page.keyboard.press("Control+Enter")
    marked = [text[start:end] for start, end, _ in live.note("long").spans]
    assert marked == ["painful", "Back\r\n  pain", "头\n痛"]


def test_labels_past_the_ninth_have_keys(live, review):
    labels = [f"label-{number}" for number in range(1, 25)]
    project = LiveProject(live.settings, live.label_studio, config_for_labels(labels))
    project.add([Document("n", "Fever", annotations={ANA: (Span(0, 5, labels[0]),), BO: ()})])
    page = review(project, "n")
    page.locator(".answer mark").click()
    for key, label in (("0", labels[9]), ("q", labels[10]), ("Shift+W", labels[23])):
        page.keyboard.press(key)
        expect(page.locator(".answer mark")).to_have_attribute("data-label", label)
