"""The whole loop: the commands, the server, the worker and a real Label Studio."""

import httpx

from cqaal.corpus import Document, Span
from cqaal.demo.processes import wait_for
from cqaal.domain.activity import WorkerKind
from cqaal.planning.jobs import Policy
from cqaal.services.setup import set_options
from cqaal.settings import WEBHOOK_HEADER
from tests.support.projects import ANSWERS, NOTES, ungrouped, unlabelled

ALIASED = """<View>
  <Header value="$ward"/>
  <Labels name="ents" toName="note">
    <Label value="Medication" alias="DRUG"/><Label value="disease"/>
  </Labels>
  <Text name="note" value="$body"/>
</View>"""
CRLF = "Dx:\r\nasthma\r\nRx:\r\nsalbutamol"


def submitted(status):
    return sum(person.tally.submitted for person in status.people)


def backend_path(api, project):
    return f"api/ml/{api.get('api/ml/', project=project)[0]['id']}"


def label_next(bench, seconds=60):
    task = bench.next_task()
    return task, bench.submit(task, ANSWERS[task.text], seconds)


def test_notes_are_routed_labelled_learned_and_kept_through_a_restart(backend, label_studio):
    project, api = label_studio.new_project(), label_studio.api
    ana, bo = label_studio.new_user("ana"), label_studio.new_user("bo")
    links = backend.connect(project, ana, bo, terms="per_task = 2\ncapacity = 4")
    backend.import_notes(project, unlabelled(NOTES[:30]))
    backend.caught_up(project, lambda status: status.notes.queued == 8)
    ana_s, bo_s = backend.workbench(project, ana), backend.workbench(project, bo)

    first, annotation_id = label_next(ana_s)
    assert first.shown == ()
    skipped = bo_s.next_task()
    bo_s.submit(skipped, ANSWERS[skipped.text], 5, skip=True)
    label_next(bo_s)
    status = backend.caught_up(project, lambda status: submitted(status) == 2)
    assert (status.money.spent, status.published.notes) == (4, 2)
    assert api.get(f"{backend_path(api, project)}/versions")["versions"][0] == status.published.name

    # While the backend is down: three annotations, an edit, and a deleted view.
    backend.server.stop()
    for _ in range(3):
        label_next(ana_s)
    api.patch(f"api/annotations/{annotation_id}/", {"result": []})
    api.request("DELETE", f"api/dm/views/{status.people[1].member.view_id}/")
    backend.server.start()
    event = {"action": "ANNOTATION_CREATED", "project": {"id": project}}
    header = {WEBHOOK_HEADER: backend.settings.reveal("webhook_secret")}
    for _ in range(2):
        httpx.post(f"{backend.url}/webhook", json=event, headers=header).raise_for_status()
    status = backend.caught_up(project, lambda status: submitted(status) == 5)
    assert status.money.spent == 10
    exported = {note["text"]: note["annotations"] for note in backend.export(project)}
    assert exported[first.text] == {ana.email: []}
    assert len(exported) == 5

    report = backend.run("status").stdout
    assert links[ana.email] in report
    assert links[bo.email] not in report
    assert backend.workbench(project, bo).next_task().text != skipped.text
    assert "cross-validated on bought labels" in report
    assert "wait. The people who suit the waiting notes have full queues" in report
    served = ana_s.next_task()
    versions = [each["model_version"] for each in api.get("api/predictions/", task=served.id)]
    assert status.published.name in versions

    api.request("DELETE", f"api/tasks/{first.id}/")
    backend.caught_up(project, lambda status: status.to_decide.get("missing") == 1)
    (lost,) = [note["id"] for note in backend.export(project) if note["text"] == first.text]
    assert f"{lost}  {ana.email}" in backend.run("decide").stdout
    assert "missing from Label Studio (1)" in backend.run("doctor", check=False).stdout
    backend.run("erase", "--note", lost, "--yes")
    backend.caught_up(project, lambda status: submitted(status) == 4)
    assert first.text not in [note["text"] for note in backend.export(project)]
    log = backend.server.log.read_text()
    assert not any(secret in log for secret in (label_studio.admin.token, first.text[:30]))


def test_a_second_opinion_reaches_the_other_person_and_never_returns(backend, label_studio):
    project = label_studio.new_project()
    logins = [label_studio.new_user("ana"), label_studio.new_user("bo")]
    backend.connect(project, *logins)
    backend.import_notes(project, unlabelled(NOTES[6:7]))
    status = backend.caught_up(project, lambda status: status.notes.queued == 1)
    logins.sort(key=lambda login: -next(p.queued for p in status.people if p.name == login.email))
    first, second = (backend.workbench(project, login) for login in logins)
    set_options(backend.services.context(project), "test", policy=Policy(double_share=1.0))

    label_next(first)
    backend.caught_up(project, lambda status: submitted(status) == 1)
    assert first.next_task() is None
    task, _ = label_next(second)
    assert (task.text, task.shown) == (NOTES[6].text, ())
    backend.caught_up(project, lambda status: submitted(status) == 2)
    assert (first.next_task(), second.next_task()) == (None, None)
    assert backend.export(project)[0]["annotations"].keys() == {login.email for login in logins}


def test_a_project_with_its_own_names_tasks_and_line_ends_is_attached(backend, label_studio):
    project, api = label_studio.new_project(ALIASED), label_studio.api
    text = f"{CRLF} 🤒"
    api.post(f"api/projects/{project}/import", [{"body": text, "ward": "3B"}])
    ana = label_studio.new_user("ana")
    terms = backend.folder / "terms.csv"
    terms.write_text("term,label\nasthma,disease\nsalbutamol,Medication\n")
    backend.run("connect", "--project", project, "--terms", terms)
    backend.import_notes(project, [Document("n2", CRLF, extra={"ward": "4A", "bed": "7"})])
    backend.caught_up(project, lambda status: status.published and status.notes.waiting == 2)
    backend.connect(project, ana)
    backend.caught_up(project, lambda status: status.notes.queued == 2)

    bench = backend.workbench(project, ana)
    spans = (Span(5, 11, "disease"), Span(18, 28, "DRUG"))
    for _ in range(2):
        task = bench.next_task()
        assert task.shown == spans
        bench.submit(task, task.shown, 10)
    backend.caught_up(project, lambda status: submitted(status) == 2)
    exported = {note["text"]: note["annotations"][ana.email] for note in backend.export(project)}
    assert exported == {each: [list(span) for span in spans] for each in (text, CRLF)}
    data = [task["data"] for task in label_studio.tasks(project)]
    assert [(each["body"], each["ward"]) for each in data] == [(text, "3B"), (CRLF, "4A")]
    assert "bed" not in data[1]
    assert len(api.get("api/ml/", project=project)) == 1
    assert [each["send_payload"] for each in api.get("api/webhooks/", project=project)] == [False]


def test_label_studio_s_own_actions_train_and_predict_in_bulk(backend, label_studio):
    project, api = label_studio.new_project(), label_studio.api
    backend.connect(project, label_studio.new_user("ana"), terms="per_task = 1\ncapacity = 0")
    backend.import_notes(project, ungrouped(NOTES[:10]))
    first = backend.caught_up(project, lambda status: status.published).published.name
    api.request("POST", f"{backend_path(api, project)}/train", {})
    version = backend.caught_up(project, lambda s: s.published.name != first).published.name

    count = 1100  # more than one request is answered with
    tasks = [{"text": f"Invented note {number}: cough."} for number in range(count)]
    api.post(f"api/projects/{project}/import", tasks)
    backend.caught_up(project, lambda status: status.notes.waiting == count)
    everything = {"selectedItems": {"all": True, "excluded": []}}
    api.post("api/dm/actions", everything, id="retrieve_tasks_predictions", project=project)
    wait_for(
        lambda: api.get(f"api/projects/{project}/")["total_predictions_number"] >= count,
        "the predictions",
    )
    stored = [task["predictions"] for task in label_studio.tasks(project)]
    assert {tuple(each["model_version"] for each in task) for task in stored} == {(version,)}

    # Raw predictions, turned into annotations in somebody's name, are nobody's labels.
    some = {"selectedItems": {"all": False, "included": [stored[0][0]["task"]]}}
    some["model_version"] = version
    api.post("api/dm/actions", some, id="predictions_to_annotations", project=project)

    def has_seen_it():
        with backend.services.context(project).reading() as repo:
            return repo.tasks.totals() == (count, 1)

    wait_for(has_seen_it, "the sync")
    status = backend.status(project)
    assert (submitted(status), status.activities[WorkerKind.QUEUES].error) == (0, None)
