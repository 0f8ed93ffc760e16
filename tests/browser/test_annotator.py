"""A clinician's day, in a real browser."""

from playwright.sync_api import expect

from cqaal.corpus import Document
from cqaal.domain.refusals import Obstacle
from cqaal.reports.status import personal_links
from cqaal.services.in_hand import assignments_in_hand
from cqaal.services.setup import set_terms
from tests.support.editor import MARKED, TEXT, mark, open_queue, submit

TERMS = {"wheeze": "disease"}  # wrong on purpose
WORDS = ("Monday", "Tuesday", "Friday")


def note(word, owner):
    return Document(
        f"{word}-{owner}", f"Has wheeze and takes zorvex since {word}.", eligible=(owner,)
    )


def correct(page):
    """Give the pre-marked span its right label, and add the one that is missing."""
    page.locator(MARKED).click()
    page.locator(".lsf-label", has_text="symptom").first.click()
    page.keyboard.press("Escape")
    mark(page, "zorvex", "treatment")
    expect(page.locator(MARKED)).to_have_text(["wheeze", "zorvex"])


def test_an_annotator_corrects_a_note_and_the_model_learns_it(
    backend, label_studio, new_page, tmp_path
):
    project = label_studio.new_project()
    ana, bo = label_studio.new_user("ana"), label_studio.new_user("bo")
    backend.connect(project, ana, bo)
    set_terms(backend.services.context(project), "test", TERMS)
    others = [Document(f"bo-{n}", f"Not for Ana, {n}.", eligible=(bo.email,)) for n in range(3)]
    backend.import_notes(project, [*others, *(note(word, ana.email) for word in WORDS)])
    backend.caught_up(project, lambda status: status.published and status.notes.queued == 6)
    data = [task["data"] for task in label_studio.tasks(project)]
    data.sort(key=lambda each: each["cqaal_rank"])
    queue = [each["text"] for each in data if each["cqaal_assignee"] == ana.email]
    assert len(queue) == 3

    page = new_page()
    open_queue(page, label_studio, ana, f"{label_studio.url}/projects/{project}/data")
    expect(page.get_by_text("Open your own link")).to_be_visible()
    expect(page.get_by_text("Not for Ana")).to_have_count(0)

    context = backend.services.context(project)
    own_page = personal_links(context)[ana.email]
    head = next(e for e in context.read(lambda r: r.assignments.open()) if e.annotator == ana.email)
    assert assignments_in_hand(context, [head.key]) == {}
    page.goto(own_page)
    page.get_by_role("link", name="Start labelling").click()
    expect(page.locator(TEXT)).to_have_text(queue[0])
    expect(page.get_by_text(f"Queue of {ana.email}")).to_be_visible()
    expect(page.locator(MARKED)).to_have_text(["wheeze"])
    assert assignments_in_hand(context, [head.key]) == {head.key: Obstacle.IN_HAND}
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
    page.goto(own_page)
    expect(page.locator("main")).to_contain_text("Nothing is waiting for you.")
    right = {ana.email: [[4, 10, "symptom"], [21, 27, "treatment"]]}
    assert [each["annotations"] for each in backend.export(project)] == [right] * 3
