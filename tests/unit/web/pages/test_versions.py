"""Models: what is running, where a version errs, and which versions can be restored."""

import re

import pytest

from cqaal.corpus import Document, Span
from cqaal.domain import fitting
from cqaal.errors import InputError
from tests.support.pages import Visitor, words
from tests.support.projects import NOTES, ungrouped

MODELS = "/projects/1/models"


def learn(live, count):
    known = live.status.notes.trusted
    live.add(ungrouped(NOTES[known : known + count]))
    live.fit()
    return live.status.latest.name


def buttons(manager, name):
    row = re.search(f"{name}.*?</tr>", manager.get(MODELS).text.partition("<tbody>")[2], re.DOTALL)
    return [each.strip() for each in re.findall(r"<button[^>]*>([^<]*)", row[0])]


def test_yesterday_s_version_can_be_restored_after_a_busy_morning(live, app):
    earlier, yesterday = learn(live, 3), learn(live, 3)
    live.clock.advance(days=1)
    for _ in range(7):
        learn(live, 3)
    manager = Visitor(app).logged_in_as("maria")
    assert earlier not in manager.get(MODELS).text
    assert "Files removed" in words(manager.get(f"{MODELS}?all=1"))
    assert buttons(manager, yesterday) == ["Roll back", "Download"]
    manager.post(f"{MODELS}/use", version=yesterday, back="yes")
    assert live.status.project.published == yesterday


def test_use_on_a_stale_page_freezes_nothing_and_later_versions_offer_use(live, manager):
    first, second = learn(live, 3), learn(live, 3)
    manager.post(f"{MODELS}/use", version=first, back="yes")
    assert buttons(manager, second) == ["Use", "Download"]
    learn(live, 3)  # after the page was shown
    manager.post(f"{MODELS}/use", version=second)
    assert learn(live, 3) == live.status.project.published


def test_the_page_says_that_a_fit_is_running_and_why_it_failed(live, manager, monkeypatch):
    seen = []

    def failing(*_, **__):
        seen.append(words(manager.get(MODELS)))
        raise InputError("an invented cause")

    monkeypatch.setattr(fitting, "train", failing)
    monkeypatch.setattr("cqaal.services.activity._SECONDS_BETWEEN_REPORTS", 0)
    with pytest.raises(InputError):
        learn(live, 3)
    assert "A new version is being trained" in seen[0]
    assert "The cause: an invented cause" in words(manager.get(MODELS))


def test_the_page_shows_by_label_where_the_model_errs(live, manager):
    unknown = Document("odd", "Zorvex was given.", (Span(0, 6, "treatment"),))
    padding = "Nothing remarkable happened overnight. " * 2
    long = Document("long", f"{padding}Quilbex. {padding}", (Span(78, 85, "treatment"),))
    live.add([unknown, long, *ungrouped(NOTES[100:103])], evaluation=True)
    learn(live, 20)
    examples = words(manager.get(MODELS)).partition("Examples: treatment")[2]
    assert "odd Zorvex was given." in examples
    sentence = "Nothing remarkable happened overnight."
    assert f"long … {sentence} Quilbex . Nothing remarkable happened …" in examples
