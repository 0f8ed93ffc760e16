import json
import logging
import time

import pytest
from werkzeug import Response

from cqaal.corpus import Span
from cqaal.errors import InputError
from cqaal.settings import Settings
from cqaal.sources.catalogue import Sources
from cqaal.sources.hugging_face import entities_in
from cqaal.sources.interface import Brief, SourceError, parse_label_map
from tests.support.commands import cqaal
from tests.support.corpus_files import json_lines, save
from tests.support.outside import completion, quoting
from tests.support.taggers import marked, save_tiny_bert

TEXT = "🤒 Chest  pain, then more chest pain. Painting {labels}."
BRIEF = Brief({"symptom": "Symptom"}, (), "Mark {every} symptom.", (marked("A [cough|symptom]"),))
QUOTES = [("chest pain", "SYMPTOM"), ("paint", "symptom"), ("fever", "symptom"), ("then", "time")]
ANSWER = json.dumps({"entities": [{"text": text, "label": label} for text, label in QUOTES]})


def ask(endpoint, text=TEXT, **settings):
    return Sources(Settings(llm_url=endpoint.url, **settings)).open("llm:m").mark(text, BRIEF)


@pytest.mark.parametrize("form", ["{}", "```json\n{}\n```", "<think>[a]</think>Here: {} Done {{."])
def test_quotes_are_placed_wherever_they_stand_and_invented_ones_dropped(endpoint, form):
    endpoint.answer = lambda _: completion(form.format(ANSWER))
    assert ask(endpoint, llm_key="k").spans == (Span(2, 13, "symptom"), Span(25, 35, "symptom"))
    ((headers, body),) = endpoint.requests
    system, *turns = (message["content"] for message in body["messages"])
    assert (headers["Authorization"], "Mark {every} symptom." in system) == ("Bearer k", True)
    assert turns == ["A cough", '{"entities": [{"text": "cough", "label": "symptom"}]}', TEXT]


def test_a_long_note_goes_in_passages(endpoint):
    endpoint.answer = lambda _: completion(ANSWER)
    text = "Has chest pain today. " * 300
    marks = ask(endpoint, text)
    assert [text[start:end] for start, end, _ in marks.spans] == ["chest pain"] * 300
    assert marks.tokens == 1000 * len(endpoint.requests) > 1000


@pytest.mark.parametrize(
    "answer",
    [
        *(
            completion(content)
            for content in ("I cannot help.", None, ANSWER[:40], "[1]", "[" * 9999)
        ),
        Response("{}"),
        Response(TEXT, 400),
        None,
    ],
)
def test_a_bad_or_late_answer_costs_only_that_note(endpoint, answer):
    endpoint.answer = lambda _: answer or time.sleep(0.5) or completion(ANSWER)
    marks = ask(endpoint, llm_timeout=5 if answer else 0.1)
    assert (marks.spans, bool(marks.failure), "pain" in marks.failure) == ((), True, False)


@pytest.mark.parametrize("status", [307, 401, 429, 503])
def test_an_outage_is_an_error_that_quotes_nothing_and_no_redirect_is_followed(
    endpoint, status, caplog
):
    caplog.set_level(logging.DEBUG)
    endpoint.answer = lambda text: Response(text, status, {"Location": f"{endpoint.url}/other"})
    with pytest.raises(SourceError, match=f"answered {status}$"):
        ask(endpoint)
    assert len(endpoint.requests) == (3 if status >= 429 else 1)
    assert "pain" not in caplog.text


def test_a_rate_limit_is_waited_out(endpoint):
    answers = iter([Response(status=429, headers={"Retry-After": "0"}), completion(ANSWER)])
    endpoint.answer = lambda _: next(answers)
    assert len(ask(endpoint).spans) == 2


@pytest.mark.parametrize(
    "tags", ["B-a I-a B-a O B-b", "B-a E-a S-a O S-b", "I-a I-a B-a O I-b", "a L-a U-a O b"]
)
def test_every_tag_scheme_gives_the_same_entities(tags):
    assert list(entities_in(tags.split())) == [(0, 2, "a"), (2, 3, "a"), (4, 5, "b")]


def test_what_cannot_work_is_refused_by_name(tmp_path):
    sources, bert = Sources(Settings()), save_tiny_bert(tmp_path, "")
    causes = {"llm:m": "CQAAL_LLM_URL", f"hf:{bert}": "not a token classifier", "m": "hf:NAME"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            sources.check(name, BRIEF)
    with pytest.raises(InputError, match="THEIRS=OURS"):
        parse_label_map("PER:name")
    assert parse_label_map(" PER＝姓名，\nLOC = place,") == (("PER", "姓名"), ("LOC", "place"))


def test_tag_marks_its_output_and_evaluate_shows_it_no_scored_patient(
    endpoint, tmp_path, monkeypatch
):
    monkeypatch.setenv("CQAAL_LLM_URL", endpoint.url)
    endpoint.answer = lambda text: quoting(text, [(0, 5, "x")]) if "5" in text else completion("")
    notes = [
        {"text": f"Cough {n}", "spans": [[0, 5, "x"]], "group": f"p{n % 3}"} for n in (4, 5, 6, 7)
    ]
    scored, shown = (
        save(tmp_path, {f"{n}.jsonl": json_lines(*part)})
        for n, part in enumerate((notes[:2], notes))
    )
    result = cqaal("evaluate", scored, "--model", "llm:m", "--examples", shown, "--json")
    assert json.loads(result.stdout)["all"]["recall"] == 50
    assert {"Cough 6", "Cough 7"} & endpoint.seen == {"Cough 6"}
    result = cqaal("tag", scored, "--model", "llm:m", "--labels", "x")
    failed, tagged = map(json.loads, result.stdout.splitlines())
    assert ("spans" in failed, tagged["predicted_by"]) == (False, "llm:m")
    assert "notes left unmarked" in result.stderr
