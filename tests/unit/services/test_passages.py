from dataclasses import replace

import pytest

from cqaal.corpus import Findings, Span
from cqaal.corpus.formats import read_corpus, write_corpus
from cqaal.corpus.passages import put_together, range_of
from cqaal.domain.notes import Role
from cqaal.planning.jobs import Objective, Policy, Purpose
from cqaal.reports.review import review_case
from cqaal.services import cycles, setup
from cqaal.services.erasing import erase_notes
from cqaal.services.export import export_documents
from cqaal.services.gold import draw_gold
from cqaal.services.importing import ImportChoices
from cqaal.services.importing.as_drafts import import_drafts
from cqaal.services.pre_annotation import prepared_for
from cqaal.services.review import adjudicate
from tests.support.long_notes import PASTED, hidden, long_notes, true_spans
from tests.support.projects import ANA, BO, LiveProject

NOTES = long_notes(6)
TEXTS = {note.text for note in NOTES}


def work(live, name=ANA, rounds=1):
    done = []
    for _ in range(rounds):
        live.assign()
        for task in live.queue(name):
            live.ls_project.submit(task.id, name, true_spans(NOTES, task.text), seconds=20)
            done.append(task.text)
    live.assign()
    return done


@pytest.fixture
def begun(live):
    live.hire(ANA)
    live.add(hidden(NOTES))
    work(live)
    return live


def test_passages_go_back_into_their_notes_and_pasted_text_is_paid_for_once(live):
    live.hire(ANA)
    live.set(queue_length=40)
    live.add(hidden(NOTES))
    done = work(live, rounds=4)
    assert not live.queue(ANA)
    assert done.count(PASTED) == 1
    assert TEXTS.isdisjoint(done)
    exported = list(map(put_together, export_documents(live.context)))
    assert [(e.id, e.annotations) for e in exported] == [(n.id, {ANA: n.spans}) for n in NOTES]
    assert sum(each.seconds[ANA] for each in exported) == 20 * len(done)
    assert (live.status.notes.annotated, live.status.passages.labelled) == (6, len(done))


@pytest.mark.parametrize("merged", [False, True])
def test_an_export_goes_into_another_project_which_buys_only_the_rest(begun, tmp_path, merged):
    write_corpus(export_documents(begun.context, merged=merged), "jsonl", tmp_path / "n.jsonl")
    other = LiveProject(begun.settings, begun.label_studio)
    other.hire(BO)
    file = read_corpus(tmp_path / "n.jsonl")
    assert other.add(file).annotations == sum(len(note.passages) for note in file)
    assert other.add(file).annotations == 0
    ranges = [[*map(range_of, note.passages)] for note in export_documents(other.context)]
    assert ranges == [[*map(range_of, note.passages)] for note in file]
    bought = work(other, BO)
    assert bought
    assert {each.text for note in file for each in note.passages}.isdisjoint(bought)


def test_a_trusted_note_calibrates_by_the_passage_and_is_learned_once(live, fits):
    live.hire(ANA)
    live.add([*NOTES[:3], *hidden(NOTES[3:])])
    live.catch_up()
    (check,) = [each for each in live.open_assignments() if each.purpose is Purpose.CALIBRATION]
    assert live.ls_project.tasks[check.task_id].text not in TEXTS
    assert sum(len(each.spans) for each in fits[0][0]) == sum(len(n.spans) for n in NOTES[:3])
    assert live.status.published.scored_notes == 3
    work(live)
    assert [each.spans for each in export_documents(live.context)[:3]] == [
        n.spans for n in NOTES[:3]
    ]


def test_an_answer_that_comes_later_reaches_the_passages_and_ends_their_jobs(begun):
    begun.add(NOTES)
    begun.catch_up()
    assert all(each.purpose is Purpose.CALIBRATION for each in begun.open_assignments())
    assert [each.spans for each in export_documents(begun.context)] == [n.spans for n in NOTES]


def test_a_reviewed_passage_is_shown_in_context_and_changes_its_notes_answer(live):
    live.hire(ANA)
    live.add([NOTES[0], *hidden(NOTES[1:])])
    live.assign()
    (check,) = [each for each in live.open_assignments() if each.purpose is Purpose.CALIBRATION]
    work(live)
    case = review_case(live.context, check.note_key)
    assert all(each.strip("… ").split("\n")[-1] in NOTES[0].text for each in case.around)
    assert any(case.around)
    adjudicate(live.context, "maria", check.note_key, Findings((Span(0, 3, "exam"),)), case.stamp)
    start, end = case.note.start, case.note.start + len(case.note.text)
    rest = [span for span in NOTES[0].spans if not start <= span.start < end]
    assert export_documents(live.context)[0].spans == tuple(
        sorted([*rest, (start, start + 3, "exam")])
    )


def test_gold_notes_are_whole_and_set_aside_only_their_own_passages(live):
    live.hire(ANA, BO)
    live.set(paused=True)
    live.add([replace(note, group=None) for note in hidden(NOTES)])
    live.assign()
    draw_gold(live.context, "maria", 2, ANA, BO)
    live.set(paused=False)
    live.assign()
    assert {task.text for task in live.queue(ANA)[:2]} <= TEXTS
    with live.context.reading() as repo:
        gold = {note.key for note in repo.notes.with_role(Role.GOLD)}
        assert {note.parent_key for note in repo.notes.with_role(Role.RELATED)} == gold
    assert (live.status.notes.gold, live.status.notes.set_aside) == (2, 0)


def test_erasing_a_passage_erases_its_note_and_every_task_of_it(begun):
    passage = next(
        e for n in export_documents(begun.context) for e in n.passages if e.text != PASTED
    )
    text = next(note.text for note in NOTES if note.id == passage.parent)
    begun.fit()
    erase_notes(begun.context, "maria", [passage.id])
    begun.catch_up()
    with begun.context.reading() as repo:
        ids = {note.id.partition("#")[0] for batch in repo.notes.batches() for note in batch}
    assert ids == {note.id for note in NOTES} - {passage.parent}
    others = "".join(TEXTS - {text})
    assert all(task.text in others for task in begun.ls_project.tasks.values())
    assert begun.status.published


@pytest.mark.parametrize(
    "change", [{"passages": False}, {"policy": Policy(objective=Objective.CORPUS)}]
)
def test_untouched_notes_are_whole_again_when_the_manager_switches(live, change):
    live.set(paused=True)
    live.hire(ANA)
    live.add(hidden(NOTES))
    live.assign()
    assert live.status.passages.cut_notes == 6
    live.set(paused=False, **change)
    live.assign()
    assert {task.text for task in live.queue(ANA)} == TEXTS


def test_a_project_whose_config_has_no_context_keeps_whole_notes_until_asked(live):
    labels = '<Labels name="l" toName="t"><Label value="x"/></Labels>'
    config = f'<View>{labels}<Text name="t" value="$text"/></View>'
    own = LiveProject(live.settings, live.label_studio, config)
    own.hire(ANA)
    own.set(queue_length=2)
    own.add(hidden(NOTES))
    assert set(work(own)) <= TEXTS
    setup.set_passages(own.context, "maria", passages=True)
    assert own.ls_project.shows_context
    work(own)
    assert TEXTS.isdisjoint(work(own))
    assert own.status.passages.cut_notes == 2


def test_a_large_pool_is_cut_as_it_is_needed(live, monkeypatch):
    monkeypatch.setattr(cycles, "SHORTLIST", 100)
    live.add(hidden(long_notes(120)))
    live.assign()
    assert 0 < live.status.passages.cut_notes < 120
    live.fit()
    assert live.status.passages.cut_notes == live.status.notes.waiting == 120


@pytest.mark.parametrize("cut_first", [False, True])
def test_a_files_drafts_mark_the_passages(live, cut_first):
    if cut_first:
        live.add(hidden(NOTES))
        live.assign()
    import_drafts(live.context, "maria", NOTES, ImportChoices("drafts.jsonl"))
    live.hire(ANA)
    live.assign()
    texts = [task.text for task in live.queue(ANA)]
    made = prepared_for(live.context, texts).pre_annotations
    assert [made[text].spans for text in texts] == [true_spans(NOTES, text) for text in texts]


def test_a_skipped_passage_goes_to_a_colleague_in_the_next_round(live):
    live.hire(ANA, BO)
    live.set(queue_length=2)
    live.add(hidden(NOTES))
    live.assign()
    skipped = live.queue(ANA)[0]
    live.ls_project.submit(skipped.id, ANA, skipped=True)
    work(live, BO)
    assert live.queue(BO)[0].text == skipped.text
