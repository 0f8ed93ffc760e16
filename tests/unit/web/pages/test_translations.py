import re

import pytest
from babel.messages.pofile import read_po

from cqaal.corpus.formats import WRITE_FORMATS
from cqaal.web.pages.causes import cause
from cqaal.web.pages.language import CATALOGS
from cqaal.web.pages.words import FORMAT_TITLES, WORDS
from tests.support.messages import causes, causes_in, marked_messages
from tests.support.pages import error_beside, words

FOR_A_TERMINAL = re.compile(r"(?<![\w-])--[a-z]|`cqaal ")


def placeholders(message):
    found = re.findall(r"%\(\w+\)s|\{\d\}", message if isinstance(message, str) else message[-1])
    return set(found)


def catalog(name):
    with (CATALOGS / name).open("rb") as stream:
        return {message.id: message.string for message in read_po(stream) if message.id}


def test_every_word_of_the_pages_has_its_chinese():
    chinese = catalog("zh.po")
    assert chinese.keys() == marked_messages()
    for english, text in chinese.items():
        assert all(text) if isinstance(text, tuple) else text, english
        assert placeholders(text) == placeholders(english), english
        assert not FOR_A_TERMINAL.search(f"{english} {text}")


def test_every_error_and_warning_has_its_chinese_and_names_no_flag():
    chinese, reworded = catalog("causes/zh.po"), catalog("causes/en.po")
    assert chinese.keys() == causes() >= reworded.keys()
    for english, text in chinese.items():
        assert re.search("[\u3000-\u9fff：（]", text), english
        assert placeholders(text) <= placeholders(english), english
        assert not FOR_A_TERMINAL.search(f"{reworded.get(english, english)} {text}"), english


def test_a_new_error_is_noticed_wherever_it_is_raised():
    source = 'raise InputError(f"{path} has {n} odd rows")\nraise ValueError("for programmers")'
    assert list(causes_in(source)) == ["{0} has {1} odd rows"]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_cause_keeps_what_the_user_wrote(language):
    said = cause("--encoding: 'is not a known encoding {0}' is not a known encoding", language)
    assert "'is not a known encoding {0}'" in said
    assert "--" not in said
    assert cause("Another program's words", language) == "Another program's words"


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
