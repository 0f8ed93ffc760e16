import json
from io import BytesIO

from cqaal.corpus import Document, Span
from cqaal.corpus.formats import WRITE_FORMATS, read_corpus
from cqaal.labelstudio.label_config import config_for_labels
from cqaal.planning.jobs import Objective, Policy
from cqaal.planning.team import Annotator
from cqaal.services.gold import gold_set
from cqaal.store.repository import Repository
from cqaal.web.pages.audit_words import ACTIONS, COUNTED, DETAILS
from tests.support.pages import PASSWORD, Visitor, error_beside, page_paths, value_of, words
from tests.support.projects import ANA, BO, CAI, NOTES, LiveProject

SETUP = "/projects/1/setup"
RULES = {
    "strategy": "value",
    "objective": "corpus",
    "queue_length": "5",
    "abandon_after_hours": "24",
}


def test_a_wrong_entry_gets_a_message_beside_it_and_keeps_what_was_typed(live, manager):
    wrong = {"budget": "lots", "queue_length": "2.5", "target_f1": "101", "quality_floor": "nan"}
    page = manager.post(f"{SETUP}/rules", **RULES | wrong, currency="元")
    assert page.status_code == 422
    for field, typed in wrong.items():
        assert error_beside(page, field)
        assert value_of(page, field) == typed
    assert (error_beside(page, "currency"), value_of(page, "currency")) == (None, "元")
    assert live.status.project.options.currency == ""


def test_rules_are_saved_and_come_back_as_they_can_be_sent_again(live, manager):
    page = manager.post(f"{SETUP}/rules", **RULES, budget="1,1250", double_share="７")
    shown = {field: value_of(page, field) for field in ("budget", "double_share")}
    assert shown == {"budget": "1.1250", "double_share": "7"}
    options = live.status.project.options
    assert (options.budget, options.queue_length) == (1.125, 5)
    assert options.policy == Policy(objective=Objective.CORPUS, double_share=0.07)


def test_the_draft_floor_is_typed_and_logged_as_a_percentage(live, manager):
    assert value_of(manager.get("/projects/1/models"), "draft_floor") == "50"
    manager.post("/projects/1/models", pre_annotator="bigru-crf", draft_floor="55")
    assert live.status.project.options.draft_floor == 0.55
    assert "Pre-annotation floor: 55%" in words(manager.get("/projects/1/audit"))


def test_an_annotator_is_added_changed_and_removed(live, manager):
    terms = {"rate": "1,5", "basis": "task", "capacity": "0"}
    refused = manager.post(f"{SETUP}/team", name="nobody@example.org", **terms)
    assert "has no user" in error_beside(refused, "name")
    manager.post(f"{SETUP}/team", name=ANA, **terms)
    assert live.context.read(Repository.members)[ANA].annotator() == Annotator(
        ANA, per_task=1.5, capacity=0
    )
    live.assign()
    assert "/queue/1/" in manager.get(f"{SETUP}/team").text

    manager.post(f"{SETUP}/team/member?name={ANA}", rate="80", basis="hour", capacity="", away="y")
    member = live.context.read(Repository.members)[ANA]
    assert (member.annotator(), member.away) == (Annotator(ANA, hourly_rate=80), True)
    manager.post(f"{SETUP}/team/remove", name=ANA)
    assert live.context.read(Repository.members) == {}


def test_terms_and_guidelines_are_set(live, manager):
    unknown = manager.post(f"{SETUP}/terms", file=(BytesIO(b"fever,other"), "terms.csv"))
    assert "'other'" in error_beside(unknown, "file")
    page = manager.post(f"{SETUP}/terms", file=(BytesIO(b"fever,symptom"), "terms.csv"))
    assert "symptom The start 1" in words(page)
    manager.post(f"{SETUP}/guidelines", text="Mark <all>\r\nsymptoms.")
    assert live.ls_project.guidelines == "Mark <all>\nsymptoms."


def test_what_was_typed_outlasts_label_studio_being_down(live, manager):
    live.label_studio.is_down = True
    assert "<textarea" not in manager.get(f"{SETUP}/guidelines").text
    page = manager.post(f"{SETUP}/guidelines", text="An hour of writing.")
    assert "cannot be reached" in error_beside(page, "text")
    assert "An hour of writing." in page.text


def test_a_project_is_created_with_the_manager_s_own_labels(live, manager):
    refused = manager.post("/projects/create", title="Drugs", labels="own", own=" \r\n")
    assert error_beside(refused, "own")
    page = manager.post("/projects/create", title="Drugs", labels="own", own='药物\r\n\r\n"dose"')
    assert page.request.path == "/projects/2"
    assert live.services.store.projects()[1].label_names == ("药物", '"dose"')


def test_an_existing_project_is_connected(live, manager):
    other = live.label_studio.create_project("Older notes", config_for_labels(["drug"]))
    assert f"Older notes (#{other})" in words(manager.get("/projects"))
    assert error_beside(manager.post("/projects/connect", project="9"), "project")
    assert manager.post("/projects/connect", project=other).request.path == f"/projects/{other}"


def test_labels_are_exported_in_every_format(live, manager, tmp_path):
    assert "no such notes" in words(manager.fetch("/projects/1/export", format="jsonl"))
    live.add([Document("n", NOTES[0].text, annotations={ANA: NOTES[0].spans})])
    for name in WRITE_FORMATS:
        response = manager.fetch("/projects/1/export", format=name, merged="y")
        path = tmp_path / response.headers["Content-Disposition"].partition("filename=")[2]
        path.write_bytes(response.data)
        (note,) = read_corpus(path)
        spans = note.best_spans or note.annotations[ANA]
        mentions = [note.text[start:end] for start, end, _ in spans]
        assert mentions == [NOTES[0].text[start:end] for start, end, _ in NOTES[0].spans], name
    unmerged = json.loads(manager.fetch("/projects/1/export", format="jsonl").data)
    assert unmerged.keys() == {"id", "text", "annotations"}


def test_a_refused_button_leads_back_with_the_reason(started, manager):
    job = started.open_assignments()[0]
    started.ls_project.drafts.add(job.task_id)
    path = f"/projects/1/assignments/{job.key}"
    page = manager.client.post(
        f"/projects/1/notes/{job.note_key}/withdraw",
        data={"csrf_token": manager.token},
        headers={"Referer": f"http://localhost{path}"},
        follow_redirects=True,
    )
    assert page.request.path == path
    assert "has saved a draft" in words(page)


def test_each_button_acts_and_the_audit_log_has_words_for_it(started, manager):
    def press(path, **fields):
        page = manager.post(f"/projects/1/{path}", **fields)
        assert page.status_code == 200
        (entry, *_) = started.context.read(lambda repo: repo.reports.audit(1)).rows
        assert entry.actor == "maria"
        assert entry.action in ACTIONS
        assert entry.detail.keys() <= {*DETAILS, *["count"] * (entry.action in COUNTED)}
        return entry.action

    first, second, _ = [job for job in started.open_assignments() if job.annotator == ANA]
    assert press("setup/gold/draw", count="1", first=BO, second=CAI) == "draw-gold"
    started.assign()
    started.work(ANA, 2)
    started.work(BO, 4)
    started.catch_up()
    (gold,) = started.context.read(gold_set).labelling
    stamp = value_of(manager.get(f"/projects/1/review/{gold.key}"), "stamp")
    for path, fields, action in (
        (f"review/{gold.key}", {"answer": '{"entities": []}', "stamp": stamp}, "settle"),
        ("setup/gold/split", {"share": "100"}, "split-gold"),
        (f"assignments/{first.key}/second-opinion", {}, "second-opinion"),
        ("assignments/pause", {}, "set-options"),
        (f"review/{second.note_key}/second-opinion", {}, "second-opinion"),
        ("assignments/resume", {}, "set-options"),
        (f"notes/{first.note_key}/withdraw", {}, "withdraw"),
        (f"notes/{first.note_key}/release", {}, "release"),
        ("models", {"pre_annotator": "rdcnn-crf"}, "set-options"),
        ("models/retrain", {}, "retrain"),
        ("models/download", {"version": started.status.latest.name}, "download-model"),
    ):
        assert press(path, **fields) == action, path


def test_a_manager_adds_and_removes_a_reviewer(app, manager):
    fields = {"access": "reviewer", "password": PASSWORD, "again": PASSWORD}
    assert error_beside(manager.post("/accounts", name="Rui", **fields), "name")
    manager.post("/accounts", name="lin", **fields)
    lin = Visitor(app).logged_in_as("lin")
    assert lin.get("/").location == "/projects/1/review"
    manager.post("/accounts/remove", name="lin")
    assert lin.get("/").location == "/login"


def test_users_text_stays_text_on_every_page(live, manager):
    markup = "\"'><x-injected>{{ 7 * 7 }}%(a)s"
    name = f"{markup}@example.org"
    live.label_studio.change_email(CAI, name)
    odd = LiveProject(live.settings, live.label_studio, config_for_labels([markup]))
    odd.ls_project.title, odd.ls_project.guidelines = markup, f"</textarea>{markup}"
    odd.hire(name, BO)
    odd.set(currency=markup, bert=markup)
    spans = (Span(0, len(markup), markup),)
    odd.add(
        [
            Document(markup, f"{markup} one", annotations={name: spans, BO: ()}),
            Document(f"{markup} 2", f"{markup} two", spans=spans),
            Document(f"{markup} 3", f"{markup} three"),
        ]
    )
    odd.catch_up()
    pages = {page: manager.get(path).text for page, path in page_paths(odd).items()}
    assert not [page for page, text in pages.items() if "<x-injected" in text]
    assert {page for page, text in pages.items() if "&lt;x-injected&gt;{{ 7" not in text} == {
        "accounts",
        "password",
        "reset",
        "missing",
    }
