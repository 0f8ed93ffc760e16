"""A clinician labels passages of a long note, in a real browser."""

from playwright.sync_api import expect

from cqaal.corpus import Document
from cqaal.services.setup import set_options, set_passages
from tests.support.editor import MARKED, TEXT, mark, open_queue, submit

CONFIG = """<View>
  <Labels name="label" toName="text"><Label value="treatment"/></Labels>
  <Text name="text" value="$text"/>
</View>"""
DAY = (
    "Day {0}:\r\nShe slept 😴 for {0} hours, took zorvex at breakfast and walked to the end of the "
    "ward and back with a nurse, and then asked once more when she might be allowed home.\r\n\r\n"
)
NOTE = "".join(map(DAY.format, range(1, 61)))


def test_passages_are_labelled_in_context_and_exported_at_the_notes_offsets(
    backend, label_studio, new_page, tmp_path
):
    assert len(NOTE) > 10_000
    project, ana = label_studio.new_project(CONFIG), label_studio.new_user("ana")
    links = backend.connect(project, ana)
    context = backend.services.context(project)
    set_passages(context, "test", passages=True)
    set_options(context, "test", queue_length=3)
    backend.import_notes(project, [Document("long", NOTE)])
    backend.caught_up(project, lambda status: status.people[0].queued == 3)
    queue = sorted((t["data"] for t in label_studio.tasks(project)), key=lambda d: d["cqaal_rank"])

    page = new_page()
    open_queue(page, label_studio, ana, links[ana.email])
    for number, data in enumerate(queue[:2]):
        expect(page.locator(TEXT)).to_contain_text(data["text"].split("\r\n")[1])
        expect(page.get_by_role("heading").filter(has_text="allowed home").first).to_be_visible()
        if not page.locator(MARKED).count():  # the model may have learned it by now
            mark(page, "zorvex", "treatment")
        expect(page.locator(MARKED)).to_have_text(["zorvex"])
        page.screenshot(path=tmp_path / f"passage-{number}.png")
        submit(page)
    backend.caught_up(project, lambda status: status.passages.labelled == 2)

    (line,) = backend.export(project)
    starts = sorted((NOTE.index(data["text"]), len(data["text"])) for data in queue[:2])
    assert (line["id"], line["text"], line.get("spans")) == ("long", NOTE, None)
    assert line["labelled"] == [[start, start + length] for start, length in starts]
    drugs = [NOTE.index("zorvex", start) for start, _ in starts]
    assert line["annotations"] == {ana.email: [[at, at + 6, "treatment"] for at in drugs]}
