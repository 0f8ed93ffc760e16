"""A request for more predictions than Label Studio would wait for."""

import pytest

from cqaal.labelstudio.label_config import ready_config
from cqaal.services.pre_annotation import push_wanted_predictions
from cqaal.web import create_app
from tests.support.projects import NOTES


@pytest.mark.slow
def test_twenty_thousand_notes_are_predicted_outside_the_request_and_resume(live):
    texts = [f"Invented note {number}: cough." for number in range(20_000)]
    tasks = [{"id": live.ls_project.add_task(text), "data": {"text": text}} for text in texts]
    live.add(NOTES[:5])
    live.catch_up()
    reply = (
        create_app(live.settings, live.services)
        .test_client()
        .post(
            "/predict",
            json={"project": live.id, "tasks": tasks, "label_config": ready_config("clinical")},
            auth=("cqaal", "invented-secret"),
        )
    )
    assert (reply.json, live.ls_project.predictions) == ({"results": []}, [])

    def crash_half_way(done, total):
        if done >= total / 2:
            raise MemoryError

    with pytest.raises(MemoryError):
        push_wanted_predictions(live.context, crash_half_way)
    live.restart()
    progress = []
    push_wanted_predictions(live.context, lambda *figures: progress.append(figures))
    assert (progress[0], progress[-1]) == ((0, 10_000), (9_500, 10_000))
    version = live.status.published.name
    assert live.ls_project.predictions == [(task["id"], version) for task in tasks]
