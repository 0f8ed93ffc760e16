import re
from dataclasses import astuple
from datetime import timedelta
from io import BytesIO

import pytest
from openpyxl import load_workbook

from cqaal.corpus import Document, Findings, Span, score_spans
from cqaal.domain.assignments import OPEN_STATES, State
from cqaal.domain.notes import NoteStage
from cqaal.domain.versions import ModelVersion, Scoring
from cqaal.planning.team import Annotator
from cqaal.quality.pairwise import Marking, PairwiseAgreement
from cqaal.reports.assignments import list_assignments
from cqaal.reports.notes import list_notes
from cqaal.reports.overview import read_overview
from cqaal.services import setup
from cqaal.services.overrides import withdraw
from cqaal.services.team_report import refresh_team_report
from cqaal.store.notes import NoteFilter
from cqaal.store.reports import AssignmentFilter
from cqaal.web.pages.charts import chart
from tests.support.pages import words
from tests.support.projects import ANA, BO, CAI, NOTES, ungrouped, unlabelled

TEXT = "chest pain and fever with dry cough"
PAIN, FEVER, COUGH = Span(0, 10, "symptom"), Span(15, 20, "symptom"), Span(26, 35, "symptom")
LABELS = ("symptom", "disease")


def compared(answers, trusted=None, asked=LABELS):
    comparison = PairwiseAgreement(LABELS)
    given = {name: Marking(Findings(spans), set(asked)) for name, spans in answers.items()}
    comparison.add(7, TEXT, given, trusted and Marking(Findings(trusted), set(LABELS)))
    return comparison


def test_agreement_is_entity_f1_and_cohen_s_kappa():
    (pair,) = compared({ANA: (PAIN, FEVER, COUGH), BO: (PAIN, Span(30, 35, "symptom"))}).pairs()
    assert pair.f1 == pytest.approx(100 * 2 * 1 / (3 + 2))
    assert pair.kappa == pytest.approx((4 / 7 - 16 / 49) / (1 - 16 / 49))  # BIOBOBI and BIOOOOB


def test_agreement_on_nothing_has_no_figure():
    (pair,) = compared({ANA: (), BO: ()}).pairs()
    assert (pair.notes, pair.f1, pair.kappa) == (1, None, None)


def test_confusions_tell_misses_additions_types_and_edges_apart():
    marked = (Span(6, 10, "symptom"), Span(11, 14, "disease"), Span(15, 20, "disease"))
    found = compared({ANA: marked}, trusted=(PAIN, FEVER, COUGH)).confusions(10)
    assert {(each.expected, each.marked): each.count for each in found} == {
        ("symptom", "symptom"): 1,
        (None, "disease"): 1,
        ("symptom", "disease"): 1,
        ("symptom", None): 1,
    }


def test_nobody_has_missed_a_label_that_they_were_not_asked_for():
    trusted = (PAIN, Span(15, 20, "disease"))
    assert compared({ANA: (PAIN,)}, trusted, asked=["symptom"]).confusions(10) == ()


def test_assignments_are_filtered_and_paged(started):
    def listed(page=1, **wanted):
        return list_assignments(started.context, AssignmentFilter(**wanted), page).page

    started.set(queue_length=100)
    started.assign()
    keys = [each.key for each in started.open_assignments()]
    pages = [listed(number, states=OPEN_STATES) for number in (1, 2, 3)]
    assert [each.key for page in pages[:2] for each in page.rows] == keys
    assert (pages[2].number, pages[2].last, pages[2].total) == (2, 2, 30)

    withdraw(started.context, "maria", started.open_assignments()[0].note_key)
    assert [each.key for each in listed(withdrawn=True).rows] == keys[:1]
    assert listed(states=(State.RELEASED,)).total == listed(note_id=NOTES[0].id).total == 1
    assert listed(round=1, annotator=BO).total == 3


def test_the_finish_follows_the_pace_and_comes_sooner_on_a_budget(started):
    assert read_overview(started.context).finish is None
    for name in (ANA, BO):
        started.work(name, 3)  # a minute each, at 60 an hour
    started.assign()
    started.clock.advance(days=2)
    for budget, days in ((None, 24 / 3), (12, 6 / 3)):
        started.set(budget=budget)
        finish = read_overview(started.context).finish
        assert (finish.day - started.clock()) / timedelta(days=1) == pytest.approx(days, abs=0.01)
        assert finish.by_budget == (budget is not None)


def test_the_overview_names_the_idle_and_the_worker_s_trouble(started, app, manager):
    started.clock.advance(hours=20)
    started.work(ANA)
    setup.set_member(started.context, "maria", Annotator(CAI, 60), away=True)
    started.assign()
    started.clock.advance(hours=5)
    overview = read_overview(started.context)
    assert overview.inactive == {BO: None}
    assert astuple(overview.money) == pytest.approx(astuple(started.status.money))

    manager = manager.logged_in_as("maria")
    assert "The worker has not reported" in words(manager.get("/projects/1"))
    started.label_studio.is_down = True
    with pytest.raises(Exception, match="cannot be reached"):
        started.assign()
    assert "The cause: Label Studio cannot be reached" in words(manager.get("/projects/1"))


def test_the_team_page_warns_of_someone_who_accepts_everything(live, manager):
    live.hire(ANA, BO)
    live.set(paused=True)
    live.add(NOTES[:12])
    for note in NOTES[:12]:
        shown = note.spans[1:]
        for name, spans in ((ANA, note.spans), (BO, shown)):
            task_id = live.ls_project.add_task(
                note.text, note_key=live.note(note.id).key, assignee=name
            )
            live.ls_project.submit(task_id, name, spans, shown=shown)
    live.assign()
    refresh_team_report(live.context)
    page = words(manager.get("/projects/1/team"))
    assert f"{BO} seems to accept every pre-annotation" in page
    assert f"{ANA} seems" not in page
    assert ": missed" in page


def test_the_spreadsheet_has_raw_and_capped_time_at_each_job_s_own_rate(live, manager):
    def rows(**period):
        workbook = load_workbook(BytesIO(manager.fetch("/projects/1/team/hours", **period).data))
        return [list(sheet.iter_rows(min_row=2)) for sheet in workbook]

    live.hire(Annotator(ANA, hourly_rate=36))
    live.add([Document(name, f"Fever, day {n}.") for n, name in enumerate(("=1+1", "@a\x0b"))])
    live.assign()
    first, second = sorted(live.queue(ANA), key=lambda task: task.text)
    live.ls_project.submit(first.id, ANA, seconds=100)
    live.clock.advance(days=1)
    live.hire(Annotator(ANA, hourly_rate=72))
    live.ls_project.submit(second.id, ANA, seconds=36_000)
    live.assign()
    manager = manager.logged_in_as("maria")

    (total, *_), jobs = rows()
    capped = jobs[1][5].value
    assert capped < 1000
    assert [[cell.value for cell in job[4:9]] for job in jobs] == [
        [100, 100, 36, None, 1],
        [36_000, capped, 72, None, pytest.approx(capped / 50, abs=0.005)],
    ]
    assert total[4].value == pytest.approx(live.status.money.spent, abs=0.005)
    assert [(job[1].value, job[1].data_type) for job in jobs] == [("=1+1", "s"), ("@a_x000B_", "s")]
    assert len(rows(first="2030-01-02", last="2030-01-02")[1]) == 1
    manager.client.set_cookie("cqaal_zone", "America/Lima")
    assert rows(first="2030-01-02")[1] == []


def test_a_long_learning_curve_is_thinned_and_keeps_its_ends(live):
    def version(number, spent, scoring=Scoring.EVALUATION, **fields):
        same = {"created": live.clock(), "fingerprint": "", "pre_annotator": "bigru-crf"}
        fields = {"scores": score_spans([], []), **fields}
        return ModelVersion(name=f"v{number}", spent=spent, scoring=scoring, **same, **fields)

    with live.context.writing() as repo:
        repo.add(version(0, 0, Scoring.CROSS_VALIDATION))
        repo.add(*(version(number, 1 + number // 2) for number in range(1, 20)))
        repo.add(version(20, 20, rejected=True), version(21, 21, scores=None))
        assert [each.name for each in repo.reports.learning_curve(4)] == ["v1", "v7", "v13", "v19"]


@pytest.mark.parametrize(
    "curve",
    [[(0, 0)], [(0, 100)], [(0.004, 50), (0.03, 50)], [(n * 1e6, n) for n in range(40)]],
)
def test_any_curve_fits_its_chart(curve):
    drawn = chart(curve, goal=90)
    assert drawn.dots[-1][2:] == curve[-1]
    assert all(0 <= at <= 100 for dot in drawn.dots for at in (dot.x, dot.y, drawn.goal))
    assert (drawn.up[0].at, drawn.up[-1].at) == (100, 0)


def test_each_count_is_the_same_on_every_page_and_in_the_status(live, manager):
    def counts(path):
        page = words(manager.get(f"/projects/1{path}"))
        return re.search(r"Notes by state (.*? All \d+)", page)[1]

    live.hire(ANA, BO, CAI)
    live.add([*ungrouped(NOTES[:20]), *unlabelled(NOTES[20:90])])
    live.catch_up()
    assert "Tasks done 0" in words(manager.get("/projects/1"))
    done = sum(len(live.work(name, 4)) for name in (ANA, BO, CAI))
    live.assign()

    queued, notes = sum(len(live.queue(name)) for name in (ANA, BO, CAI)), live.status.notes
    overview = words(manager.get("/projects/1"))
    assert f"Tasks done {done} " in overview
    assert f"Tasks in queues: {queued} " in overview
    assert (done, live.status.work.done, live.status.work.queued) == (12, 12, queued)
    assert sum(person.queued for person in live.status.people) == queued
    (shown,) = {counts(path) for path in ("", "/export", "/setup/notes")}
    listed = [list_notes(live.context, NoteFilter(stage=each), 1).total for each in NoteStage]
    assert listed == [getattr(notes, each) for each in NoteStage]
    assert [*map(int, re.findall(r"\d+", shown))] == [*listed, 90]
