import pytest

from cqaal.corpus import Span
from cqaal.domain.notes import Note
from cqaal.labelstudio.label_config import parse_label_config, ready_config
from cqaal.labelstudio.results import read_visible
from cqaal.labelstudio.state import TaskSpec
from cqaal.labelstudio.tasks import new_task, queue_keys, read_task
from cqaal.labelstudio.views import is_intact, queue_view

CONFIG = parse_label_config(ready_config("clinical"))
TEXT = "🤒 dry cough\r\n"
COUGH = Span(6, 11, "symptom")
TIMES = dict.fromkeys(("created_at", "updated_at"), "2030-01-01T10:00:00.000000Z")


def region(start, end, *labels, to_name="text"):
    value = {"start": start, "end": end, "text": "not to be trusted", "labels": list(labels)}
    return {"from_name": "label", "to_name": to_name, "type": "labels", "value": value}


def read(predictions=(), **fields):
    annotation = {
        "id": 1,
        "completed_by": 2,
        "was_cancelled": False,
        "result": [region(*COUGH)],
        "lead_time": 7.5,
        **TIMES,
        **fields,
    }
    task = {
        "id": 1,
        **TIMES,
        "data": {"text": TEXT},
        "annotations": [annotation],
        "predictions": predictions,
    }
    return read_task(task, CONFIG)


def test_a_selection_is_sliced_from_the_text_and_trimmed():
    assert read_visible([region(5, 13, "symptom")], TEXT, CONFIG).spans == (COUGH,)


@pytest.mark.parametrize(
    "bad",
    [
        region(6, 99, "symptom"),
        region(11, 6, "symptom"),
        region(-1, 4, "symptom"),
        region("2", 5, "symptom"),
        region(2, 5, "colour"),
        region(2, 5),
        region(11, 13, "symptom"),
        region(2, 5, "symptom", to_name="title"),
        {"type": "relation"},
        None,
    ],
)
def test_a_region_that_nobody_could_see_is_not_learned(bad):
    assert read_visible([bad, region(*COUGH)], TEXT, CONFIG).spans == (COUGH,)


def test_a_skip_carries_no_spans():
    state = read(was_cancelled=True)
    assert (state.answers[0].findings.spans, state.submissions, state.skips) == ((), 0, 1)


def test_a_converted_prediction_is_nobody_s_answer():
    state = read(parent_prediction=5, lead_time=None)
    assert (state.answers, state.submissions) == ((), 1)


def test_a_negative_time_is_no_time():
    assert read(lead_time=-3).answers[0].seconds is None


def test_the_flag_control_is_read():
    flag = {"from_name": "flag", "to_name": "text", "value": {"choices": ["Flag for review"]}}
    assert [read(result=each).answers[0].flagged for each in ([flag], [])] == [True, False]


def test_what_was_shown_is_the_named_prediction_or_else_the_last_before_the_answer():
    predictions = [
        {
            "id": hour,
            "created_at": f"2030-01-01T{hour:02}:00:00.5Z",
            "result": [region(2, end, "body")],
        }
        for hour, end in ((8, 3), (9, 4), (11, 5))
    ]
    assert read(predictions, parent_prediction=8).answers[0].shown == (Span(2, 3, "body"),)
    assert read(predictions).answers[0].shown == (Span(2, 4, "body"),)


def test_ranks_sort_as_text_and_a_placement_reads_back():
    ranks = [queue_keys(TaskSpec("ana", rank))["cqaal_rank"] for rank in (2, 10, 100)]
    assert ranks == sorted(ranks)
    note = Note(id="n1", text=TEXT, extra={"private": 1})
    note.key = 7
    task = new_task(note, TaskSpec("ana", 10), CONFIG)
    state = read_task({"id": 1, "annotations": [], **TIMES, **task}, CONFIG)
    assert (state.note_key, state.text, state.assignee, state.rank) == (7, TEXT, "ana", 10)
    assert state.data == {}


def test_a_view_that_was_sorted_or_points_at_someone_else_is_broken():
    view = queue_view("ana")
    assert is_intact({"data": {**view, "hiddenColumns": {}}}, "ana")
    assert not is_intact({"data": {**view, "selected": None}}, "ana")
    assert not is_intact({"data": {**view, "ordering": ["tasks:id"]}}, "ana")
    assert not is_intact({"data": {**view, "filters": queue_view("bo")["filters"]}}, "ana")
