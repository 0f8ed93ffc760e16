import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from cqaal.corpus import Document
from cqaal.domain import fitting
from cqaal.domain.activity import WorkerKind
from cqaal.labelstudio.label_config import ready_config
from cqaal.services import setup
from cqaal.services.pre_annotation import predict_later
from cqaal.settings import PROJECT_HEADER, WEBHOOK_HEADER
from cqaal.store import model_registry
from cqaal.web import create_app
from cqaal.web.protocol import predicting
from cqaal.worker.loop import Worker
from tests.support.projects import ANA, NOTES

LOGIN = ("cqaal", "invented-secret")
CLINICAL = ready_config("clinical")
ROUTES = [("POST", "/setup"), ("POST", "/predict"), ("POST", "/webhook"), ("GET", "/versions")]


class Caller:
    """Calls the protocol as Label Studio does."""

    def __init__(self, live):
        self.client = create_app(live.settings, live.services).test_client()
        self.project = f"{live.id}.{int(live.ls_project.created.timestamp())}"

    def post(self, path, **body):
        return self.client.post(path, json={"project": self.project, **body}, auth=LOGIN)

    def version(self):
        return self.post("/setup", schema=CLINICAL).json["model_version"]

    def predict(self, *texts, config=CLINICAL, key="text", **body):
        tasks = [{"id": number, "data": {key: text}} for number, text in enumerate(texts, 1)]
        return self.post("/predict", **{"tasks": tasks, "label_config": config, **body})


def marked(result):
    values = [region["value"] for region in result["result"]]
    return [(value["start"], value["end"], *value["labels"]) for value in values]


@pytest.fixture
def caller(live):
    return Caller(live)


@pytest.fixture
def with_terms(live):
    setup.set_terms(live.context, "test", {"asthma": "disease", "salbutamol": "treatment"})
    live.catch_up()


def test_a_changed_floor_reaches_a_note_that_was_already_served(caller, live, with_terms):
    before = caller.version()  # Label Studio asks again only for a version that it has not seen
    live.set(draft_floor=0.9)
    assert (
        caller.predict("asthma").json["results"][0]["model_version"] == caller.version() != before
    )


def test_only_health_is_open(caller, live):
    assert caller.client.get("/health").json == {"status": "UP"}
    header = {WEBHOOK_HEADER: live.settings.reveal("webhook_secret")}
    for method, path in ROUTES:
        for credentials in ({}, {"auth": ("cqaal", "wröng")}, {"auth": ("other", LOGIN[1])}):
            assert caller.client.open(path, method=method, **credentials).status_code == 401
        # Every Label Studio user can read the webhook's header, so it opens nothing else.
        reply = caller.client.open(path, method=method, headers=header, json={"project": 1})
        assert reply.status_code == (200 if path == "/webhook" else 401)


def test_predictions_come_in_order_under_the_version_of_setup(caller, live, with_terms):
    results = caller.predict("Dx:\r\nasthma\r\nRx:\r\nsalbutamol", "", "🤒 asthma").json["results"]
    assert list(map(marked, results)) == [
        [(5, 11, "disease"), (18, 28, "treatment")],
        [],
        [(2, 8, "disease")],
    ]
    assert {each["model_version"] for each in results} == {caller.version()}
    versions = caller.client.get("/versions", auth=LOGIN).json
    assert versions == {"versions": [live.status.published.name]}


def test_the_label_config_s_own_names_and_only_its_labels_are_used(caller, with_terms, caplog):
    config = """<View><Labels name="ents" toName="note"><Label value="treatment" alias="DRUG"/>
        </Labels><Text name="note" value="$body"/></View>"""
    (result,) = caller.predict("asthma, salbutamol", config=config, key="body").json["results"]
    assert marked(result) == [(8, 18, "DRUG")]
    assert [(each["from_name"], each["to_name"]) for each in result["result"]] == [("ents", "note")]
    assert [record.label for record in caplog.records if hasattr(record, "label")] == ["disease"]


def test_a_config_without_labels_over_a_text_is_a_readable_set_up_error(caller):
    reply = caller.post("/setup", schema='<View><Text name="text" value="$text"/></View>')
    assert reply.status_code == 400
    assert "<Labels" in reply.json["error"]


def test_with_no_model_empty_predictions_carry_a_placeholder_version(caller):
    (result,) = caller.predict("asthma").json["results"]
    assert (result["result"], result["model_version"]) == ([], "untrained")


def test_a_project_of_another_label_studio_gets_nothing_of_ours(caller, live, with_terms):
    caller.project = f"{live.id}.12345"
    assert caller.version() == "untrained"
    assert marked(caller.predict("asthma").json["results"][0]) == []


def test_a_drawn_span_brings_its_other_mentions_but_not_on_an_evaluation_note(
    caller, live, with_terms
):
    text = "Cough and asthma. Still a cough."
    value = {"start": 0, "end": 5, "labels": ["symptom"]}
    params = {"context": {"result": [{"to_name": "text", "value": value}]}}
    (result,) = caller.predict(text, params=params).json["results"]
    assert marked(result) == [(10, 16, "disease"), (26, 31, "symptom")]
    live.add([Document("e", text)], evaluation=True)
    assert marked(caller.predict(text, params=params).json["results"][0]) == []


def test_each_entity_under_the_floor_is_left_out(live, users_model, monkeypatch):
    caller, note = Caller(live), NOTES[40]
    text, term = f"{note.text} zyx", (len(note.text) + 1, len(note.text) + 4, "treatment")
    setup.set_terms(live.context, "test", {"zyx": "treatment"})
    task = live.ls_project.add_task(text)
    live.catch_up()
    pushed = {}
    monkeypatch.setattr(
        live.ls_project,
        "push_predictions",
        lambda _, pre_annotations: pushed.update(pre_annotations),
    )
    for floor, shown in (1, []), (0.905, [*note.spans]), (0.5, [*note.spans, term]):
        live.set(draft_floor=floor)
        assert marked(caller.predict(text).json["results"][0]) == shown
        predict_later(live.context, [task])
        live.fit()
        assert list(pushed[task][1].spans) == shown


def test_a_slow_model_holds_up_nothing_and_no_empty_prediction_is_given(
    live, users_model, monkeypatch
):
    may_finish, load = threading.Event(), model_registry.load_tagger
    monkeypatch.setattr(
        model_registry, "load_tagger", lambda path: may_finish.wait() and load(path)
    )
    caller = Caller(live)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(predicting, "LOADING_SECONDS", 0)
            assert caller.client.get("/health").status_code == 200
            assert caller.version().startswith("model-")
            assert caller.predict(NOTES[40].text).status_code == 503
    finally:
        may_finish.set()
    (result,) = caller.predict(NOTES[40].text).json["results"]
    assert marked(result) == list(NOTES[40].spans)
    assert result["model_version"] == caller.version()


def test_webhooks_of_every_shape_are_acknowledged_or_name_what_they_lack(caller, live):
    live.services.job_queue.take(WorkerKind.QUEUES)
    project = {"id": live.id}
    assert caller.post("/webhook", action="NEVER_HEARD_OF", project=project).status_code == 200
    assert caller.post("/webhook", action="START_TRAINING", project={"id": 77}).status_code == 200
    assert not live.status.project.retrain_requested
    assert caller.post("/webhook", action="START_TRAINING", project=project).status_code == 200
    assert live.status.project.retrain_requested
    assert live.services.job_queue.take(WorkerKind.QUEUES) == [live.id, 77]
    reply = caller.post("/webhook", action="ANNOTATION_CREATED", project=None)
    assert reply.status_code == 400
    assert "`project`" in reply.json["error"]


def test_a_webhook_with_no_payload_names_its_project_in_a_header(caller, live):
    event, header = {"action": "ANNOTATION_CREATED"}, {PROJECT_HEADER: "77"}
    assert caller.client.post("/webhook", json=event, headers=header, auth=LOGIN).status_code == 200
    assert 77 in live.services.job_queue.take(WorkerKind.QUEUES)


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"tasks": None}, "`tasks`"),
        ({"tasks": [3]}, "`tasks`"),
        ({"tasks": [{"data": {"body": "secret"}}]}, "`data.text`"),
        ({"label_config": None}, "`label_config`"),
        ({"label_config": "<View"}, "not valid XML"),
        ({"project": "x"}, "`project`"),
    ],
)
def test_a_malformed_request_names_the_field(caller, body, named):
    reply = caller.predict("secret", **body)
    assert reply.status_code == 400
    assert named in reply.json["error"]
    assert "secret" not in reply.text


def test_webhooks_during_a_fit_are_answered_and_one_more_fit_covers_them_all(
    caller, live, fits, monkeypatch
):
    queues, training, _ = (Worker(live.services, kind, timer_seconds=1e6) for kind in WorkerKind)
    tasks = [live.ls_project.add_task(note.text) for note in NOTES[:6]]
    live.add(NOTES[6:12])
    live.set(draft_floor=0)
    queues.run_once()
    training.run_once()
    old = caller.version()

    def submit(index):
        live.ls_project.submit(tasks[index], ANA, NOTES[index].spans)
        assert caller.post("/webhook", action="ANNOTATION_CREATED").status_code == 200
        assert queues.run_once()

    fitting_now, may_finish, quick = threading.Event(), threading.Event(), fitting.train

    def slow(*arguments, **options):
        fitting_now.set()
        may_finish.wait()
        return quick(*arguments, **options)

    monkeypatch.setattr(fitting, "train", slow)
    submit(0)
    with ThreadPoolExecutor() as pool:
        pool.submit(training.run_once)
        try:
            assert fitting_now.wait(60)
            for index in range(1, 6):
                submit(index)
            (result,) = caller.predict(NOTES[20].text).json["results"]
            assert (result["model_version"], bool(result["result"])) == (old, True)
        finally:
            may_finish.set()
    assert [training.run_once(), training.run_once()] == [True, False]
    assert [len(examples) for examples, _ in fits] == [6, 7, 12]
