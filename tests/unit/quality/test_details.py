"""Details in votes, skill, time and agreement."""

from dataclasses import replace

import numpy as np
import pytest

from cqaal.corpus import Document, Findings
from cqaal.corpus.invented import invented_findings
from cqaal.quality.aggregation import merge_annotations
from cqaal.quality.detail_vote import Voter, with_voted_details
from cqaal.quality.time_model import TimeModel
from cqaal.quality.work import Work
from cqaal.quality.work_history import WorkHistory
from tests.support.findings import entity, relation

TEXT = "No fever on insulin infusion 5 units"
ABSENT, PRESENT = (
    entity(TEXT, "fever", "problem", "R50", assertion=a) for a in ("absent", "present")
)
DRIP, DRUG = entity(TEXT, "insulin infusion", "procedure"), entity(TEXT, "insulin", "drug")
DOSE = entity(TEXT, "5 units", "dose")
FULL = Findings.of([ABSENT, DRIP, DRUG, DOSE], [relation(DRUG, DOSE)])
SPARE = Findings.of([replace(PRESENT, codes=()), DRIP, DOSE])


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ((SPARE, FULL, FULL), FULL),
        ((SPARE, SPARE, FULL), SPARE),
        ((Findings(FULL.spans), Findings(FULL.spans), FULL), FULL),
    ],
)
def test_each_detail_is_voted_on_by_those_who_were_asked(answers, expected):
    note = Document("n", TEXT).with_opinions(dict(zip("abc", answers, strict=True)))
    assert merge_annotations([note])[0].answer == expected


def test_a_much_better_annotator_outvotes_two():
    assert (
        with_voted_details(FULL.spans, [Voter(SPARE, 1), Voter(SPARE, 1), Voter(FULL, 3)]) == FULL
    )


@pytest.mark.parametrize("trusted", [True, False])
def test_someone_who_ignores_negation_has_less_skill(trusted):
    def careless(answer):
        return answer.changed(lambda e: replace(e, attributes=e.attributes and PRESENT.attributes))

    notes = [
        note.with_opinions(
            {"ana": note.answer, "bo": note.answer, "cai": careless(note.answer)}
        ).with_answer(note.answer if trusted else None)
        for note in invented_findings(20, "en")
    ]
    ana, bo, cai = WorkHistory(notes, ()).skill.overall.mean
    assert ana == pytest.approx(bo)
    assert cai < ana - 0.05


def test_correcting_only_details_is_no_rubber_stamping():
    notes = [Document(str(n), TEXT).with_opinions({"ana": FULL, "bo": FULL}) for n in range(20)]
    for changed in (True, False):
        history = [Work(n.id, "ana", ()) for n in notes]
        history += [Work(n.id, "bo", FULL.spans, changed_details=changed) for n in notes]
        assert WorkHistory(notes, history).rubber_stamps.tolist() == [False, not changed]


def test_the_time_for_details_is_learned_and_foreseen():
    random = np.random.default_rng(0)
    characters, entities, details = random.uniform((100, 2, 0), (400, 12, 30), (200, 3)).T
    seconds = 10 + 0.3 * characters + 3 * entities + 8 * details
    model = TimeModel.fit(1, np.zeros(200, int), characters, entities, seconds, details)
    assert model.pace * model.seconds(characters, entities, details) == pytest.approx(seconds, 0.1)
    assert model.pace * model.seconds(characters, entities).mean() == pytest.approx(
        seconds.mean(), 0.1
    )
