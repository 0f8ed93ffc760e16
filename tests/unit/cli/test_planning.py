import json

import pytest
from typer.testing import CliRunner

from cqaal.cli import app
from cqaal.corpus.formats import write_corpus
from cqaal.errors import InputError
from cqaal.planning.strategies import STRATEGIES
from tests.support.planning import learner, notes_with

TEAM = """currency = "EUR"
[[annotator]]
name = "Ana@example.org"
hourly_rate = 60
[[annotator]]
name = "博"
per_task = 1.5
"""


@pytest.fixture
def plan(tmp_path):
    def run(notes, *options):
        corpus, team = tmp_path / "notes.jsonl", tmp_path / "team.toml"
        team.write_text(TEAM, encoding="utf-8")
        if isinstance(notes, dict):
            corpus.write_text(json.dumps(notes))
        else:
            write_corpus(notes, "jsonl", corpus)
        result = CliRunner().invoke(app, list(map(str, ["plan", corpus, "--team", team, *options])))
        if result.exception:
            raise result.exception
        return [json.loads(line) for line in result.stdout_bytes.splitlines()], result.stderr

    return run


def test_plan_prints_one_line_a_job_within_the_spend_and_says_why_the_rest_wait(plan):
    jobs, summary = plan(notes_with(6, 40), "--spend", "12,5")
    assert {tuple(job) for job in jobs} == {
        ("id", "annotator", "purpose", "estimated_cost", "reason")
    }
    assert {job["annotator"] for job in jobs} == {"Ana@example.org", "博"}
    assert {job["purpose"] for job in jobs} == {"label", "calibration"}
    assert 11 < sum(job["estimated_cost"] for job in jobs) <= 12.5
    assert not any("Cold start" in job["reason"] for job in jobs)
    assert "EUR" in summary
    assert "The money is spent or committed." in summary


def test_plan_uses_a_saved_model_where_it_would_have_started_cold(plan, tmp_path):
    learner().save(tmp_path / "model")
    cold, _ = plan(notes_with(0, 30), "--spend", 5)
    guided, _ = plan(notes_with(0, 30), "--spend", 5, "--model", tmp_path / "model")
    assert {job["reason"].startswith("Cold start") for job in cold} == {True}
    assert {job["reason"].startswith("The model is unsure") for job in guided} == {True}


def test_plan_gives_out_no_held_out_note_nor_one_of_its_patient(tmp_path):
    lines = [
        {"id": "e", "text": "Fever.", "group": "p1", "role": "evaluation", "spans": []},
        {"id": "relative", "text": "Cough.", "group": "p1"},
        {"id": "g", "text": "Rash.", "role": "gold"},
        {"id": "free", "text": "Wheeze.", "group": "p2"},
    ]
    assert planned_ids(tmp_path, lines, TEAM) == {"free"}


def test_what_held_out_notes_cost_still_counts_against_the_budget(tmp_path):
    lines = [{"text": "Fever.", "role": "evaluation", "annotations": {"bo": []}}]
    lines += [{"text": f"Cough for {days} days."} for days in range(2, 8)]
    team = 'budget = 3\n[[annotator]]\nname = "bo"\nper_task = 1\n'
    assert len(planned_ids(tmp_path, lines, team)) == 2


def planned_ids(folder, lines, team):
    (folder / "n.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (folder / "team.toml").write_text(team, encoding="utf-8")
    arguments = ["plan", folder / "n.jsonl", "--team", folder / "team.toml", "--spend", 50]
    printed = CliRunner().invoke(app, list(map(str, arguments))).stdout_bytes
    return {json.loads(line)["id"] for line in printed.splitlines()}


def test_plan_matches_names_whatever_their_case(plan):
    jobs, _ = plan({"text": "fever", "eligible": ["ana@EXAMPLE.org"]}, "--spend", 5)
    assert [job["annotator"] for job in jobs] == ["Ana@example.org"]


@pytest.mark.parametrize(
    ("option", "message"),
    [(("--strategy", "x"), "use value, cqaal"), (("--minimum-share", "0.6"), "2 people cannot")],
)
def test_plan_refuses_impossible_options(plan, option, message):
    with pytest.raises(InputError, match=message):
        plan(notes_with(0, 3), "--spend", 5, *option)


def test_the_help_names_every_strategy():
    words = CliRunner().invoke(app, ["plan", "--help"]).output.replace(",", " ").replace(".", " ")
    assert set(STRATEGIES) <= set(words.split())


def test_merge_prints_the_labelled_notes_with_their_best_spans_and_other_keys(tmp_path):
    fever = [[0, 5, "symptom"]]
    lines = [
        {"id": "1", "text": "fever", "annotations": {"a": fever, "b": fever, "c": []}, "ward": 3},
        {"id": "2", "text": "unlabelled"},
        {"id": "3", "text": "fever gone", "spans": []},
    ]
    (tmp_path / "n.jsonl").write_text("\n".join(map(json.dumps, lines)))
    printed = CliRunner().invoke(app, ["merge", str(tmp_path / "n.jsonl")]).stdout_bytes
    merged = lines[0] | {"spans": fever, "unsettled": True}
    assert list(map(json.loads, printed.splitlines())) == [merged, lines[2]]


def test_merge_changes_a_lone_annotation_only_when_asked_to_proofread(tmp_path):
    text, fever = "Has a fever.", [[6, 11, "symptom"]]
    lines = [{"text": text, "annotations": {name: fever}} for name in "ab" * 6]
    lines.append({"text": text, "annotations": {"c": []}})
    (tmp_path / "n.jsonl").write_text("\n".join(map(json.dumps, lines)))
    for flags, spans in ([], []), (["--proofread"], fever):
        printed = CliRunner().invoke(app, ["merge", str(tmp_path / "n.jsonl"), *flags]).stdout_bytes
        last = json.loads(printed.splitlines()[-1])
        assert (last["spans"], last["annotations"]) == (spans, {"c": []})


def test_evaluation_notes_teach_proofreading_nothing(tmp_path):
    text, fever = "Has a fever.", [[6, 11, "symptom"]]
    lines = [
        {"text": text, "annotations": {name: fever}, "role": "evaluation"} for name in "ab" * 6
    ]
    lines.append({"text": f"{text} Again.", "annotations": {"c": []}})
    (tmp_path / "n.jsonl").write_text("\n".join(map(json.dumps, lines)))
    printed = CliRunner().invoke(app, ["merge", str(tmp_path / "n.jsonl"), "--proofread"]).stdout
    assert json.loads(printed.splitlines()[-1])["spans"] == []
