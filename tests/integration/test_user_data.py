"""What users keep in a real Label Studio stays as they put it. The worker runs in this process."""

from datetime import UTC, datetime

import pytest

from cqaal.corpus import Document, Span
from cqaal.corpus.formats import read_corpus
from cqaal.demo.workbench import Workbench
from cqaal.errors import InputError
from cqaal.planning.jobs import Policy
from cqaal.planning.team import Annotator, Team
from cqaal.reports.status import read_status
from cqaal.services import setup
from cqaal.services.cycles import run_assignment_cycle
from cqaal.services.decisions import follow_text_field
from cqaal.services.export import export_documents
from cqaal.services.importing import import_notes
from cqaal.services.wiring import build_services
from cqaal.settings import Settings

COUGH = (Span(0, 5, "symptom"),)


def config(text="text", shown=(), label="symptom"):
    others = "".join(f'<Text name="{key}" value="${key}"/>' for key in shown)
    return f"""<View>{others}<Text name="text" value="${text}"/>
      <Labels name="label" toName="text"><Label value="{label}"/><Label value="drug"/></Labels>
    </View>"""


@pytest.fixture(scope="module")
def people(label_studio):
    return label_studio.new_user("ana"), label_studio.new_user("bo")


class Project:
    def __init__(self, studio, home, label_config, tasks, team):
        self.studio, self.id = studio, studio.new_project(label_config)
        self.path = f"api/projects/{self.id}/"
        if tasks:
            studio.api.post(f"{self.path}import", tasks)
        self.context = setup.connect(build_services(Settings(home=home, **studio.env)), self.id, "")
        terms = tuple(Annotator(login.email, per_task=2) for login in team)
        setup.set_team(self.context, "test", Team(terms))

    def assign(self):
        with self.context.writing() as repo:
            repo.project.attached = True  # no backend listens
        run_assignment_cycle(self.context, {})
        return read_status(self.context)

    def data(self):
        return [task["data"] for task in self.studio.tasks(self.id)]

    def work(self, login):
        with self.context.reading() as repo:
            view_id = repo.members()[login.email].view_id
        bench = Workbench(self.studio.api_of(login), self.id, view_id)
        task = bench.next_task()
        return task and bench.submit(task, COUGH, 10)

    def labels(self):
        documents = export_documents(self.context)
        answers = (s for d in documents for s in (d.spans or (), *d.annotations.values()))
        return sorted(span.label for spans in answers for span in spans)


@pytest.fixture
def connect(label_studio, people, tmp_path):
    def connect(label_config, tasks=(), team=people[:1]):
        return Project(label_studio, tmp_path, label_config, list(tasks), team)

    return connect


def test_switching_the_text_field_touches_no_field_and_the_manager_is_asked(connect, people):
    tasks = [{"text": f"Cough of Invented {n}", "text_deid": f"Cough of [{n}]"} for n in range(14)]
    project = connect(config(), tasks)
    project.assign()
    with project.context.writing() as repo:  # as if the tasks were older than one sync's overlap
        repo.project.synced_to = datetime.now(UTC)
    for _ in range(5):
        project.work(people[0])
    project.studio.api.patch(project.path, {"label_config": config("text_deid")})
    status = project.assign()
    assert [{key: each.get(key) for key in tasks[0]} for each in project.data()] == tasks
    assert status.to_decide == {"text_field": 1}

    follow_text_field(project.context, "maria", "text_deid")
    status = project.assign()
    assert [{key: each.get(key) for key in tasks[0]} for each in project.data()] == tasks
    assert status.people[0].queued > 0
    assert project.work(people[0])


def test_guidelines_go_beside_a_link_a_table_and_an_image(connect):
    rich = '<a href="/invented">Guide</a><table><tbody><tr><td>1</td></tr></tbody></table>'
    rich += '<img src="/invented.png">'
    project = connect(config())
    api = project.studio.api
    before = api.patch(project.path, {"expert_instruction": rich})["expert_instruction"]
    for text in ("First draft", "Mark <every> dose.\nNothing else."):
        setup.set_guidelines(project.context, "maria", text)
    after = api.get(project.path)["expert_instruction"]
    assert after.startswith(before)
    assert "First draft" not in after
    assert project.context.ls_project().overview.guidelines == text


def test_a_task_s_own_rank_and_assignee_are_kept(connect, people):
    tasks = [{"text": f"Cough {n}", "rank": n, "assignee": "Dr Invented"} for n in range(3)]
    project = connect(config(), tasks)
    project.assign()
    assert project.work(people[0])
    project.assign()
    assert [{key: each[key] for key in tasks[0]} for each in project.data()] == tasks


def test_odd_values_in_a_shown_field_hold_up_no_note(connect):
    project = connect(config(shown=["ward"]))
    wards = [None, "3B", 4, ["a"], {"b": 1}, True]
    notes = [Document(f"n{n}", f"Cough {n}", extra={"ward": w}) for n, w in enumerate(wards)]
    import_notes(project.context, "test", notes)
    project.assign()
    assert len(project.data()) == len(wards)


def test_a_nested_text_field_is_refused_by_name(connect):
    with pytest.raises(InputError, match=r"\$note\.text"):
        connect(config("note.text"))


def test_a_second_opinion_shows_the_fields_that_the_first_person_saw(connect, people):
    project = connect(config(shown=["ward"]), [{"text": "Cough", "ward": "3B"}], people)
    setup.set_options(project.context, "test", policy=Policy(double_share=1.0))
    project.assign()
    assert any(map(project.work, people))
    project.assign()
    assert [each["ward"] for each in project.data()] == ["3B", "3B"]


def test_a_patient_column_is_shown_where_the_config_asks_for_it(connect, tmp_path):
    project = connect(config(shown=["patient_id"]))
    (tmp_path / "notes.csv").write_text("id,patient_id,text\nn1,P7,Cough\n")
    import_notes(project.context, "test", read_corpus(tmp_path / "notes.csv"))
    project.assign()
    assert [each["patient_id"] for each in project.data()] == ["P7"]


def test_an_annotation_saved_while_its_label_was_away_keeps_its_entities(connect, people):
    project = connect(config(), [{"text": "Cough"}])
    project.assign()
    api, path = project.studio.api, f"api/annotations/{project.work(people[0])}/"
    project.assign()
    result = api.get(path)["result"]
    api.patch(path, {"result": []})  # Label Studio keeps a label that is in use in the config
    api.patch(project.path, {"label_config": config(label="finding")})
    api.patch(path, {"result": result})
    project.assign()
    assert project.labels() == ["symptom"]


def test_the_rename_labels_action_reaches_trusted_answers(connect, people):
    project = connect(config(), [{"text": "Cough"}])
    project.assign()
    project.work(people[0])
    import_notes(project.context, "test", [Document("trusted", "Fever", COUGH)])
    project.assign()
    project.studio.rename_label(project.id, "symptom", "finding")
    project.assign()
    assert project.labels() == ["finding", "finding"]
