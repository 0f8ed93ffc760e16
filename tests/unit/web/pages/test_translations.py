import re
from pathlib import Path

from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.pofile import read_po

import cqaal
from cqaal.corpus.formats import WRITE_FORMATS
from cqaal.web.pages.language import CATALOGS, LANGUAGES
from cqaal.web.pages.words import FORMAT_TITLES, WORDS
from tests.support.pages import error_beside, words


def placeholders(message):
    return set(re.findall(r"%\(\w+\)s", message if isinstance(message, str) else message[-1]))


def test_every_catalog_has_exactly_the_messages_in_use():
    found = extract_from_dir(
        Path(cqaal.__file__).parent,
        method_map=[("**.py", "python"), ("**.html", "jinja2")],
        options_map={"**.html": {"silent": "false"}},
        keywords={**DEFAULT_KEYWORDS, "_l": None},
    )
    used = {message for _, _, message, *_ in found}
    for language in LANGUAGES.keys() - {"en"}:
        with (CATALOGS / f"{language}.po").open("rb") as stream:
            catalog = [message for message in read_po(stream) if message.id]
        assert {message.id for message in catalog} == used
        for message in catalog:
            assert all(message.string) if message.pluralizable else message.string, message.id
            assert placeholders(message.string) == placeholders(message.id), message.id


def test_everything_that_the_pages_name_has_a_word():
    for kind, named in WORDS.items():
        assert named.keys() == set(kind)
    assert tuple(FORMAT_TITLES) == WRITE_FORMATS


def test_the_browser_s_language_is_used_until_the_reader_picks_one(started, manager):
    chinese = {"Accept-Language": "fr, zh-CN;q=0.8, en;q=0.5"}
    page = manager.get("/projects/1/assignments", headers=chinese)
    assert '<html lang="zh-Hans">' in page.text
    assert "还没有模型" in words(page)  # the reason for each assignment
    manager.get("/projects/1?lang=en")
    assert "Overview" in words(manager.get("/projects/1", headers=chinese))
    manager.get("/projects/1?lang=zh")
    refused = manager.post("/projects/create", title="x", labels="own")
    assert error_beside(refused, "own") == "此项必填。"
    assert "字符" in error_beside(refused, "title")
