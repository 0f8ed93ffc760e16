from dataclasses import replace

from cqaal.corpus import Document
from cqaal.domain.notes import ReviewReason, Role
from cqaal.reports.review import review_case, review_list
from cqaal.services.gold import draw_gold, gold_set, split_gold
from cqaal.services.review import adjudicate
from tests.support.pages import refused
from tests.support.projects import ANA, BO, CAI, NOTES


def hire_paused(live, notes):
    live.hire(ANA, BO, CAI)
    live.set(paused=True)
    live.add(notes)


def test_a_gold_set_is_drawn_labelled_twice_settled_and_split(live):
    hire_paused(live, [replace(note, spans=None) for note in NOTES[:40]])
    draw_gold(live.context, "maria", 8, ANA, BO)
    live.assign()
    assert [task.text for task in live.queue(ANA)] == [task.text for task in live.queue(BO)]
    assert len(live.work(ANA, 10)) == len(live.work(BO, 10)) == 8
    live.catch_up()
    assert live.status.latest is None  # nothing was learned from them
    with refused("TOO_FEW_SETTLED"):
        split_gold(live.context, "maria", 0.5)

    notes = review_list(live.context, ReviewReason.GOLD, 1).page.rows
    for note in notes[:7]:
        case = review_case(live.context, note.key)
        adjudicate(live.context, "rui", note.key, case.first_answer, case.stamp)
    calibration, evaluation = split_gold(live.context, "maria", 0.5)

    assert calibration + evaluation == 7
    assert (live.status.notes.evaluation, live.status.notes.gold) == (evaluation, 1)
    roles = {(live.note(note.id).group, live.note(note.id).role) for note in NOTES[:40]}
    held_out = {group for group, role in roles if role is Role.EVALUATION}
    assert held_out
    assert not {(group, Role.POOL) for group in held_out} & roles


def test_the_sample_is_varied(live):
    alike = [Document(f"bp{n}", f"BP {100 + n}/80, no edema") for n in range(50)]
    hire_paused(live, [*alike, *(Document(note.id, note.text) for note in NOTES[:5])])
    draw_gold(live.context, "maria", 5, ANA, BO)
    assert sum(note.id.startswith("bp") for note in live.context.read(gold_set).labelling) <= 2


def test_patients_with_labelled_notes_are_drawn_last(live):
    texts = [note.text for note in NOTES]
    hire_paused(
        live,
        [
            Document("labelled", texts[0], spans=(), group="seen"),
            *(Document(f"seen{n}", texts[n], group="seen") for n in range(1, 9)),
            Document("fresh", "Cough.", group="new"),
            Document("barred", texts[9], eligible=(ANA,)),
        ],
    )
    with refused("TOO_FEW_NOTES"):
        draw_gold(live.context, "maria", 10, ANA, BO)
    draw_gold(live.context, "maria", 1, ANA, BO)
    assert [note.id for note in live.context.read(gold_set).labelling] == ["fresh"]
    assert live.note("labelled").role is Role.POOL


def test_a_draw_that_cannot_be_staffed_or_paid_changes_nothing(live):
    hire_paused(live, [replace(note, spans=None) for note in NOTES[:6]])
    live.set(budget=1)
    for second, obstacle in ((ANA, "SAME_PERSON"), ("nobody", "UNAVAILABLE"), (BO, "OVER_BUDGET")):
        with refused(obstacle):
            draw_gold(live.context, "maria", 3, ANA, second)
    assert live.status.notes.waiting == 6
