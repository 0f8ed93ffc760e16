"""The demo on real clinical notes, with simulated annotators."""

import pytest

from cqaal.corpus.formats import read_corpus
from cqaal.demo.corpus import DemoNotes
from cqaal.demo.simulation import simulate_rounds
from cqaal.demo.stage import staged
from cqaal.home import home_folder
from tests.support.label_studio import RunningStudio


def test_three_rounds_share_the_work_add_up_and_raise_the_f1(data):
    notes = DemoNotes.of(read_corpus(data / "ccks2017" / "train.jsonl"))
    with staged(notes, "Demo", print) as stage:
        rounds = list(simulate_rounds(stage, 3))
        studio = RunningStudio(stage.label_studio.url, stage.manager)
        tasks = studio.tasks(stage.context.project_id)
        emails = {user["id"]: user["email"] for user in studio.api.get("api/users/")}

    rates = {person.terms.name: person.terms.hourly_rate for person in stage.team}
    work = [
        (emails[each["completed_by"]], each["lead_time"])
        for task in tasks
        for each in task["annotations"]
    ]
    assert len({name for name, _ in work}) >= 2
    assert sum(sum(each.labelled.values()) for each in rounds) == len(work)
    owed = sum(rates[name] * seconds / 3600 for name, seconds in work)
    assert rounds[-1].spent == pytest.approx(owed, abs=0.01)
    assert rounds[-1].f1 > rounds[0].f1
    drafts = [[each["result"] for each in task["predictions"]] for task in tasks[:20]]
    assert sum(map(any, drafts)) >= 15  # a visitor's first notes come marked
    held_out = {note.text for note in notes.evaluation}
    assert not held_out & {task["data"]["text"] for task in tasks}
    assert list(home_folder().glob("demo-*")) == []
