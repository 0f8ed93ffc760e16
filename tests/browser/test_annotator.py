"""A clinician's day, in a real browser."""

from playwright.sync_api import expect

from cqaal.corpus import Document
from cqaal.services.setup import set_terms

TEXT, MARKED = ".lsf-htx-richtext", ".htx-highlight"
TERMS = {"wheeze": "disease"}  # wrong on purpose
WORDS = ("Monday", "Tuesday", "Friday")

_BOX_OF_A_WORD = """([selector, word]) => {
    const text = document.querySelector(selector);
    const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const at = walker.currentNode.data.indexOf(word);
        if (at < 0) continue;
        const range = document.createRange();
        range.setStart(walker.currentNode, at);
        range.setEnd(walker.currentNode, at + word.length);
        return range.getBoundingClientRect().toJSON();
    }
}"""


def note(word, owner):
    return Document(
        f"{word}-{owner}", f"Has wheeze and takes zorvex since {word}.", eligible=(owner,)
    )


def mark(page, word, label):
    page.locator(".lsf-label", has_text=label).first.click()
    box = page.evaluate(_BOX_OF_A_WORD, [TEXT, word])
    middle = box["top"] + box["height"] / 2
    page.mouse.move(box["left"] + 1, middle)
    page.mouse.down()
    page.mouse.move(box["right"] - 1, middle, steps=5)
    page.mouse.up()


def correct(page):
    """Give the pre-marked span its right label, and add the one that is missing."""
    page.locator(MARKED).click()
    page.locator(".lsf-label", has_text="symptom").first.click()
    page.keyboard.press("Escape")
    mark(page, "zorvex", "treatment")
    expect(page.locator(MARKED)).to_have_text(["wheeze", "zorvex"])


def submit(page):
    with page.expect_response(lambda response: "next_task" in response.url):
        page.get_by_test_id("bottombar-submit-button").click()


def test_an_annotator_corrects_a_note_and_the_model_learns_it(
    backend, label_studio, new_page, tmp_path
):
    project = label_studio.new_project()
    ana, bo = label_studio.new_user("ana"), label_studio.new_user("bo")
    links = backend.connect(project, ana, bo)
    set_terms(backend.services.context(project), "test", TERMS)
    others = [Document(f"bo-{n}", f"Not for Ana, {n}.", eligible=(bo.email,)) for n in range(3)]
    backend.import_notes(project, [*others, *(note(word, ana.email) for word in WORDS)])
    backend.caught_up(project, lambda status: status.published and status.notes.queued == 6)
    data = [task["data"] for task in label_studio.tasks(project)]
    data.sort(key=lambda each: each["cqaal_rank"])
    queue = [each["text"] for each in data if each["cqaal_assignee"] == ana.email]
    assert len(queue) == 3

    expect.set_options(timeout=60_000)
    page = new_page()
    page.goto(f"{label_studio.url}/user/login/")
    page.fill("#email", ana.email)
    page.fill("#password", ana.password)
    page.click("button[type=submit]")
    page.goto(links[ana.email])
    expect(page.locator(TEXT)).to_have_text(queue[0])
    expect(page.locator(MARKED)).to_have_text(["wheeze"])
    page.screenshot(path=tmp_path / "1-pre-annotated.png")

    correct(page)
    page.screenshot(path=tmp_path / "2-corrected.png")
    submit(page)
    expect(page.locator(TEXT)).to_have_text(queue[1])
    backend.caught_up(project, lambda status: status.published.notes == 1)

    if page.locator(MARKED).count() == 1:  # it was served before the fit had ended
        correct(page)
    submit(page)
    expect(page.locator(TEXT)).to_have_text(queue[2])
    expect(page.locator(MARKED)).to_have_text(["wheeze", "zorvex"])
    page.screenshot(path=tmp_path / "3-learned.png")
    submit(page)
    expect(page.get_by_text("No More Tasks Left in Queue")).to_be_visible()
    backend.caught_up(project, lambda status: status.notes.annotated == 3)
    right = {ana.email: [[4, 10, "symptom"], [21, 27, "treatment"]]}
    assert [each["annotations"] for each in backend.export(project)] == [right] * 3
