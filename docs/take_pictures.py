"""Retake the guide's pictures from the demo, whose notes are invented and annotators simulated.

    python docs/take_pictures.py

It needs the `dev` extra and Chromium, and takes a few minutes.
"""

import csv
import io
import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import FilePayload, Locator, Page, sync_playwright

from cqaal.corpus.invented import invented_findings, invented_notes
from cqaal.demo.corpus import DemoNotes
from cqaal.demo.stage import Stage, staged
from cqaal.demo.story import run_campaign

IMAGES = Path(__file__).parent / "images"
WIDTH = 1180


def main() -> None:
    notes = DemoNotes.of(invented_findings(400, "en"))
    with staged(notes, "Demo", print) as stage, sync_playwright() as playwright:
        run_campaign(stage, "en", print)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        manager_pages(page, stage)
        annotator_page(page, stage)


def manager_pages(page: Page, stage: Stage) -> None:
    page.goto(f"{stage.backend.url}/login")
    page.get_by_label("Name").fill(stage.manager.email)
    page.get_by_label("Password").fill(stage.manager.password)
    page.get_by_role("button", name="Log in").click()
    menu = page.get_by_role("navigation", name="Main")

    menu.get_by_role("link", name="Overview").click()
    save(page, "overview", 930)
    menu.get_by_role("link", name="Assignments").click()
    page.locator("tbody tr", has_text="best value").get_by_role("link").first.click()
    save(page, "assignment", 700)
    menu.get_by_role("link", name="Team").click()
    save(page, "team", 980)
    menu.get_by_role("link", name="Review").click()
    page.get_by_role("link", name="Start reviewing").click()
    save(page, "review", 980)
    menu.get_by_role("link", name="Models").click()
    page.get_by_text("Examples: ").first.click()
    save(page, "models", 700, page.locator(".card", has_text="errs"))
    menu.get_by_role("link", name="Set-up").click()
    page.get_by_role("link", name="Import", exact=True).click()
    page.get_by_label("File", exact=True).set_input_files(spreadsheet())
    page.get_by_role("button", name="Upload and preview").click()
    page.get_by_text("Nothing is stored yet").wait_for()
    save(page, "preview", 760)


def spreadsheet() -> FilePayload:
    notes = [(f"N{n}", f"P{n // 3}", e.text) for n, e in enumerate(invented_notes(60, "en"), 1)]
    csv.writer(table := io.StringIO()).writerows([("Note ID", "Patient ID", "Text"), *notes])
    return {"name": "ward-7.csv", "mimeType": "text/csv", "buffer": table.getvalue().encode()}


def annotator_page(page: Page, stage: Stage) -> None:
    queued = {person.name: person.queued for person in stage.settled().people}
    login, link = max(stage.links(), key=lambda pair: queued[pair[0].email])
    page.goto(f"{stage.label_studio.url}/user/login/")
    page.fill("#email", login.email)
    page.fill("#password", login.password)
    page.click("button[type=submit]")
    page.goto(link)
    page.get_by_role("link", name="Start labelling").click()
    page.locator(".htx-highlight").first.click(timeout=120_000)
    save(page, "labelling", 640)


def save(page: Page, name: str, height: int, part: Locator | None = None) -> None:
    path = IMAGES / f"{name}.png"
    page.wait_for_load_state()
    page.set_viewport_size({"width": WIDTH, "height": height})
    (part or page).screenshot(path=path, animations="disabled")
    with Image.open(path) as picture:
        picture.convert("RGB").quantize(256).save(path, optimize=True)


if __name__ == "__main__":
    main()
