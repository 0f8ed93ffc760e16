import pytest

from cqaal.corpus import Document
from cqaal.errors import NotFoundError
from cqaal.planning.team import Annotator
from cqaal.services.erasing import erase_notes, traces_of
from tests.support.projects import ANA, NOTES, all_notes, payments, unlabelled


@pytest.fixture
def done(live):
    live.hire(Annotator(ANA, per_task=2))
    live.set(queue_length=4)
    live.add(unlabelled(NOTES[:12]))
    live.assign()
    tasks = live.work(ANA, 3)
    live.catch_up()
    return tasks


def texts(live):
    ours = {each.text for each in all_notes(live.context)}
    return ours | {task.text for task in live.ls_project.tasks.values()}


def test_a_labelled_note_goes_with_the_models_that_learned_it_and_its_pay_stays(live, done):
    note, learned_it = live.note_of(done[0]), live.status.published.name
    assert traces_of(live.context, [note.id]).models == 1
    assert erase_notes(live.context, "maria", [note.id])
    assert not live.services.models.folder(live.id, learned_it).exists()
    live.catch_up()
    assert note.text not in texts(live)
    assert live.status.published.notes == 2
    assert [paid.amount for paid, *_ in payments(live.context)] == [2, 2, 2]
    assert (live.status.to_decide, live.audit_actions()[0]) == ({}, "erase")


def test_a_note_that_no_model_learned_goes_alone_whether_queued_or_not(live, done):
    queued, model = live.note_of(live.queue(ANA)[0]), live.status.published.name
    written = {task.text for task in live.ls_project.tasks.values()}
    waiting = next(note for note in NOTES if note.text not in written)
    erase_notes(live.context, "maria", [queued.id, waiting.id])
    assert live.status.published.name == model
    live.catch_up()
    assert not {queued.text, waiting.text} & texts(live)


def test_no_file_in_the_home_holds_an_erased_text(live):
    if live.settings.database_url:
        pytest.skip("only SQLite keeps its data in the home")
    live.hire(ANA)
    live.add([Document("secret", "Invented: Zebulon Quixote has a cough."), *unlabelled(NOTES[:3])])
    live.assign()
    live.work(ANA, 4)
    live.catch_up()
    erase_notes(live.context, "maria", ["secret"])
    files = [path for path in live.settings.home.rglob("*") if path.is_file()]
    assert [path.name for path in files if b"quixote" in path.read_bytes().lower()] == []


def test_the_worker_deletes_the_task_once_label_studio_is_back(live, done):
    live.label_studio.is_down = True
    assert not erase_notes(live.context, "maria", [live.note_of(done[0]).id])
    live.label_studio.is_down = False
    live.assign()
    assert done[0].text not in texts(live)


def test_a_restore_of_label_studio_does_not_bring_an_erased_note_back(live, done):
    backup = live.ls_project.backup()
    erase_notes(live.context, "maria", [live.note_of(done[0]).id])
    live.clock.advance(hours=1)
    live.assign()
    live.ls_project.restore(backup)
    live.assign()
    assert done[0].text not in texts(live)
    assert live.status.money.spent == 6


def test_one_unknown_id_erases_nothing(live, done):
    with pytest.raises(NotFoundError, match="no note 'typo'"):
        erase_notes(live.context, "maria", [live.note_of(done[0]).id, "typo"])
    assert done[0].text in texts(live)
